#!/usr/bin/env python3
"""Measure what needs no GPU: the compile cache's gain, and how time and memory grow with the
candidates.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# From conditions that are settled early, to one that nothing can settle before its last parameter.
LARGE_SPACES = [
    ["A == B", "(C + D) % 10 == 0", "G == H"],
    ["A + B + C + D + E + F + G + H <= 12"],
    ["(A + 10 * B + 100 * C + 7 * D + 71 * E + 313 * F + 37 * G + 541 * H) % 1000 == 0"],
]


def plan_seconds(programs: Path, cache: str) -> float:
    command = [
        str(programs / "launchtune"),
        "plan",
        str(ROOT / "configs/workloads.yaml"),
        "--arch",
        "sm_90",
        "--json",
    ]
    start = time.perf_counter()
    subprocess.run(
        command, env=os.environ | {"LAUNCHTUNE_CACHE_DIR": cache}, capture_output=True, check=True
    )
    return time.perf_counter() - start


def cost(programs: Path, case: str, candidates: int) -> tuple[float, float]:
    """The median milliseconds and peak megabytes of one benchmark, in a process of its own."""
    options = [
        f"--benchmark_filter=^{case}/{candidates}/",
        "--benchmark_repetitions=5",
        "--benchmark_format=json",
    ]
    output = subprocess.run(
        [programs / "host_benchmark", *options], capture_output=True, check=True
    ).stdout
    median = next(
        each for each in json.loads(output)["benchmarks"] if each["name"].endswith("median")
    )
    return median["real_time"], median["peak_mb"]


def large_space_cost(programs: Path, conditions: list[str]) -> tuple[int, float, float]:
    """The legal points, seconds and peak megabytes of a budgeted plan of a product of 10^8."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(
            "__global__ void k(int* out) { *out = A + B + C + D + E + F + G + H; }"
        )
        parameters = {name: list(range(10)) for name in "ABCDEFGH"}
        kernel = {
            "name": "k",
            "source": "k.cu",
            "grid": [1],
            "baseline": {"block": 32, "parameters": dict.fromkeys(parameters, 0)},
            "sweep": {
                "block": 32,
                "maxrregcount": "none",
                "parameters": parameters,
                "where": conditions,
                "budget": 100,
            },
            "args": [{"name": "out", "type": "int", "count": 1, "access": "write"}],
        }
        Path(folder, "k.yaml").write_text(json.dumps({"kernels": [kernel]}))
        command = [
            str(programs / "launchtune"),
            "plan",
            f"{folder}/k.yaml",
            "--arch",
            "sm_90",
            "--no-cache",
            "-q",
            "--json",
        ]
        start = time.perf_counter()
        with Path(folder, "plan.json").open("w") as plan:
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=plan).pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            raise SystemExit("The plan failed.")
        points = json.loads(Path(folder, "plan.json").read_text())["sweeps"][0]["search"]["space"]
        return points, seconds, usage.ru_maxrss / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=ROOT / "build/bin", help="where the programs are"
    )
    programs = parser.parse_args().bin

    with tempfile.TemporaryDirectory() as cache:
        cold = plan_seconds(programs, cache)
        warm = statistics.median(plan_seconds(programs, cache) for _ in range(5))
    print(f"plan: {cold:.2f} s cold, {warm:.3f} s warm, {warm / cold:.1%}")

    for case in ("plan", "sweep_and_save", "load"):
        (small_ms, small_mb), (large_ms, large_mb) = (
            cost(programs, case, 10_000),
            cost(programs, case, 100_000),
        )
        print(
            f"{case}, 10,000 to 100,000 candidates: {small_ms:.0f} to {large_ms:.0f} ms "
            f"({large_ms / small_ms:.1f}x),"
            f" {small_mb:.0f} to {large_mb:.0f} MB ({large_mb / small_mb:.1f}x)"
        )

    for conditions in LARGE_SPACES:
        points, seconds, megabytes = large_space_cost(programs, conditions)
        print(
            f"{points:,} of 10^8 where {' and '.join(conditions)}: {seconds:.1f} s, "
            f"{megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()

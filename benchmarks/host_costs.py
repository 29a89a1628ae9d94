#!/usr/bin/env python3
"""Measure what needs no GPU: the compile cache's gain, and how time and memory grow with the candidates."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def cost(command: list[str | Path], cache: Path, output: Path) -> tuple[float, float]:
    """Wall seconds and peak resident megabytes of one process."""
    with output.open("w") as file:
        start = time.perf_counter()
        process = subprocess.Popen(command, env=os.environ | {"LAUNCHTUNE_CACHE_DIR": str(cache)}, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where the programs are")
    programs = parser.parse_args().bin

    with tempfile.TemporaryDirectory() as name:
        cache, output = Path(name, "cache"), Path(name, "output")
        plan = [programs / "launchtune", "plan", ROOT / "configs/workloads.yaml", "--arch", "sm_90", "--json", "-q"]
        cold = cost(plan, cache, output)[0]
        warm = statistics.median(cost(plan, cache, output)[0] for _ in range(5))
        print(f"plan: {cold:.2f} s cold, {warm:.3f} s warm, {warm / cold:.1%}")

        for case in ("plan", "sweep_and_save", "load"):
            costs = []
            for size in (10_000, 100_000):
                benchmark = [programs / "host_benchmark", f"--benchmark_filter=^{case}/{size}/", "--benchmark_format=json"]
                cost(benchmark, cache, output)  # fills the cache, so that no compiler's memory counts below
                megabytes = cost([*benchmark, "--benchmark_repetitions=3"], cache, output)[1]
                results = json.loads(output.read_text())["benchmarks"]
                costs.append((next(each["real_time"] for each in results if each["name"].endswith("median")), megabytes))
            (small_ms, small_mb), (large_ms, large_mb) = costs
            print(
                f"{case}, 10,000 to 100,000 candidates: {small_ms:.0f} to {large_ms:.0f} ms ({large_ms / small_ms:.1f}x),"
                f" {small_mb:.0f} to {large_mb:.0f} MB ({large_mb / small_mb:.1f}x)"
            )


if __name__ == "__main__":
    main()

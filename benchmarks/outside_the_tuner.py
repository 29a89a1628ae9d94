#!/usr/bin/env python3
"""Measures, on a GPU, whether a sweep's times hold where memory and the cache are otherwise.

`axpy` is swept ten times, with 0 to 30 MB allocated first and, in every other run, after another
kernel's sweep. Then a copy under `cache: dirty` is held against a program that times it itself.
"""

import argparse
import ctypes
import itertools
import json
import pathlib
import subprocess
import tempfile
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[1]
Json = dict[str, Any]
Key = tuple[int, int | None]


class Ballast:
    """GPU memory that this process holds, and that a worker's buffers so cannot have."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.address = ctypes.c_uint64()
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        if code := getattr(self.driver, name)(*arguments):
            raise SystemExit(f"{name} failed with CUDA error {code}")

    def hold(self, megabytes: int) -> None:
        if self.address.value:
            self.call("cuMemFree_v2", self.address)
        self.address = ctypes.c_uint64()
        if megabytes:
            self.call("cuMemAlloc_v2", ctypes.byref(self.address), ctypes.c_size_t(megabytes << 20))


def sweep_of(program: pathlib.Path, kernel: str, config: pathlib.Path, *options: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "run", config, "--kernel", kernel, "--counters=off", "-o", folder]
        subprocess.run([*map(str, command), *options], capture_output=True, check=True)
        stored = json.loads((pathlib.Path(folder) / "run.json").read_text())
    return next(each for each in stored["sweeps"] if each["kernel"] == kernel)


def key(row: Json) -> Key:
    return row["block"][0], row["maxrregcount"]


def show_placements(program: pathlib.Path, count: int) -> None:
    ballast = Ballast()
    runs: list[dict[Key, Json]] = []
    picks: list[Key] = []
    for i in range(count):
        ballast.hold(round(30 * i / (count - 1)))
        first = ["--kernel=chain"] * (i % 2)
        sweep = sweep_of(program, "axpy", ROOT / "configs/workloads.yaml", *first)
        runs.append({key(row): row for row in sweep["configurations"] if row["status"] == "ok"})
        picks.append(key(sweep["configurations"][sweep["verdict"]["best"]]))

    def overlaps(row: Key) -> list[bool]:
        times = [run[row]["time_us"] for run in runs]
        return [
            max(a["low"], b["low"]) <= min(a["high"], b["high"])
            for a, b in itertools.combinations(times, 2)
        ]

    for pick in sorted({*picks, (256, None), (320, None)}, key=str):
        medians = [run[pick]["time_us"]["median"] for run in runs]
        print(
            f"block {pick[0]}: picked {picks.count(pick)} times, in "
            f"{sum(run[pick]['rank'] == 1 for run in runs)} of {count} top ties, "
            f"{min(medians):.2f} to {max(medians):.2f} us, "
            f"{sum(overlaps(pick))} of {len(overlaps(pick))} pairs of intervals overlap"
        )
    every = [each for row in runs[0] if row[1] is None for each in overlaps(row)]
    print(f"all blocks: {sum(every)} of {len(every)} pairs overlap")


def show_dirty_cache(program: pathlib.Path) -> None:
    case = ROOT / "benchmarks/cold_writes"
    with tempfile.TemporaryDirectory() as folder:
        steady = pathlib.Path(folder) / "steady"
        subprocess.run(
            ["nvcc", "-O2", "-arch=native", case / "steady.cu", "-o", steady], check=True
        )
        print(subprocess.check_output([steady], text=True), end="")
    sweep = sweep_of(program, "copy", case / "k.yaml")
    time = sweep["configurations"][sweep["baseline"]]["time_us"]
    print(f"launchtune, dirty: {time['median']:.2f} us ({time['low']:.2f} to {time['high']:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build/bin/launchtune")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    show_dirty_cache(options.program)
    show_placements(options.program, options.runs)


if __name__ == "__main__":
    main()

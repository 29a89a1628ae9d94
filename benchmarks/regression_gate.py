#!/usr/bin/env python3
"""Measures, on a GPU, how often `launchtune compare` cries wolf and how often it misses a slowdown.

Every bench is a process of its own. Each slow try gives one kernel more work: it scales the
problem, and the stored problem is then relabelled so that the two runs pair up. The kernel itself
is really slower, by the printed amount.
"""

import argparse
import json
import pathlib
import statistics
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
# For each kernel: its text in configs/workloads.yaml, and the same with enough more work to take
# about 5% longer on an H100.
MORE_WORK = {
    "chain": ("problem: {n: 1048576}", "problem: {n: 1122304}"),
    "axpy": ("problem: {n: 4194304}", "problem: {n: 4292608}"),
    "rows": ("problem: {n: 524288,", "problem: {n: 537600,"),
    "stencil": ("problem: {w: 4096, h: 4096}", "problem: {w: 4096, h: 4304}"),
    "flux": ("problem: {n: 2097152}", "problem: {n: 2207744}"),
}


class Gate:
    def __init__(self, program: str, folder: pathlib.Path, options: list[str]) -> None:
        self.program = program
        self.folder = folder
        self.options = options
        self.config = (
            (ROOT / "configs/workloads.yaml")
            .read_text()
            .replace("../kernels", str(ROOT / "kernels"))
        )
        self.seconds: list[float] = []

    def bench(self, name: str, config: str) -> pathlib.Path:
        (self.folder / "suite.yaml").write_text(config)
        start = time.perf_counter()
        subprocess.run(
            [self.program, "bench", "suite.yaml", "--no-cache", "--out", name, *self.options],
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        self.seconds.append(time.perf_counter() - start)
        return self.folder / name / "run.json"

    def compare(self, base: pathlib.Path, new: pathlib.Path) -> dict[str, tuple[str, float]]:
        done = subprocess.run(
            [self.program, "compare", str(base), str(new), "--format", "json"],
            capture_output=True,
            check=False,
        )
        return {
            each["kernel"]: (each["result"], each["ratio"])
            for each in json.loads(done.stdout)["kernels"]
        }


def relabel(run: pathlib.Path, like: pathlib.Path) -> None:
    stored = json.loads(run.read_text())
    for sweep, model in zip(stored["sweeps"], json.loads(like.read_text())["sweeps"]):
        sweep["problem"] = model["problem"]
    run.write_text(json.dumps(stored))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/bin/launchtune"))
    parser.add_argument("--pairs", type=int, default=20, help="comparisons of unchanged code")
    parser.add_argument("--tries", type=int, default=5, help="slowed benches of each kernel")
    parser.add_argument("--keep", type=pathlib.Path, help="a folder for the runs")
    parser.add_argument("options", nargs="*", help="for bench, after --")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or pathlib.Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        gate = Gate(arguments.program, folder, arguments.options)
        same = [gate.bench(f"same-{i:02}", gate.config) for i in range(arguments.pairs + 1)]
        print(
            f"bench: {statistics.median(gate.seconds):.2f} s, from {min(gate.seconds):.2f} to "
            f"{max(gate.seconds):.2f}"
        )
        for name, pairs in [
            ("neighbours", list(zip(same, same[1:]))),
            ("all pairs", [(a, b) for a in same for b in same if a != b]),
        ]:
            results = [gate.compare(*pair) for pair in pairs]
            passed = sum(all(result != "slower" for result, _ in each.values()) for each in results)
            worst = {
                kernel: f"{max(each[kernel][1] for each in results) - 1:+.1%}"
                for kernel in MORE_WORK
            }
            print(f"unchanged, {name}: {passed} of {len(pairs)} pass; the largest rises: {worst}")
        for kernel, (old, new) in MORE_WORK.items():
            found = []
            for i in range(arguments.tries):
                slow = gate.bench(f"slow-{kernel}-{i}", gate.config.replace(old, new))
                relabel(slow, same[0])
                found.append(gate.compare(same[i % len(same)], slow)[kernel])
            print(
                f"{kernel} slowed: fails in {sum(result == 'slower' for result, _ in found)} of "
                f"{len(found)}, at",
                " ".join(f"{ratio - 1:+.1%}" for _, ratio in found),
            )


if __name__ == "__main__":
    main()

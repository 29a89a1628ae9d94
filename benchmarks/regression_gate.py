#!/usr/bin/env python3
"""Measures, on a GPU, how often `bench --against` cries wolf and how often it misses a slowdown.

Every bench is a process of its own, of the five workloads. For a false alarm, each kernel gets
another constant and a neighbour in its file, so that its code and its address differ and its work
does not. For a miss, it gets 1% more elements. To test across machines, make the base on one with
`--same 0 --more 0`, and give the other the same --base.
"""

import argparse
import json
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[1]
# For each kernel, a piece of its source, and the same with another constant.
CONSTANTS = {
    "chain": ("0.01f * k", "0.01{}f * k"),
    "axpy": ("fmaf(a, x[i], y[i])", "fmaf(0.5{}f, x[i], y[i])"),
    "rows": ("acc, 0.5f", "acc, 0.5{}f"),
    "stencil": ("1.f / (", "1.0{}f / ("),
    "flux": ("0.5 * (own_speed", "0.5{} * (own_speed"),
}
NEIGHBOUR = """
__global__ void neighbour(float* p) {{
#pragma unroll
  for (int i = 0; i < {}; ++i) p[i] = p[i + 1] * i;
}}
"""
THRESHOLD = "--threshold=0.5%"
Results = dict[str, tuple[str, float]]


def write_suite(folder: pathlib.Path, edit: int, percent: int) -> None:
    """The buffers are always whole. The launch covers `percent` in 101 of them."""
    for kernel, (old, new) in CONSTANTS.items():
        source = (ROOT / f"kernels/{kernel}.cu").read_text().replace(old, new.format(edit + 1))
        (folder / f"{kernel}.cu").write_text(NEIGHBOUR.format(1 + 7 * edit) + source)

    def shrunk(found: re.Match[str]) -> str:
        aligned = " // 32 * 32" if found[2] == "n" else ""  # for the planes of `flux`
        return f"{found[1]}{found[2]} * {percent} // 101{aligned}"

    config = (ROOT / "configs/workloads.yaml").read_text().replace("../kernels/", "")
    config = re.sub(r"(threads: \[(?:w, )?|value: )([nh])\b", shrunk, config)
    (folder / "suite.yaml").write_text(config)


class Gate:
    def __init__(self, program: pathlib.Path, folder: pathlib.Path, base: pathlib.Path) -> None:
        self.program = program
        self.folder = folder
        self.base = base
        self.seconds: list[float] = []

    def call(self, *arguments: str | pathlib.Path) -> str:
        done = subprocess.run(
            [self.program, *arguments], cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode > 1:
            raise SystemExit(done.stderr)
        return done.stdout

    def make_base(self) -> None:
        write_suite(self.folder, 0, 100)
        self.call("bench", "suite.yaml", "--out", self.base)

    def night(self, edit: int, percent: int) -> Results:
        write_suite(self.folder, edit, percent)
        start = time.perf_counter()
        self.call(
            "bench", "suite.yaml", "--no-cache", "-o", "new", "--force", "--against", self.base
        )
        self.seconds.append(time.perf_counter() - start)

        verdict = self.call(
            "compare", self.base, "new", THRESHOLD, "--allow=outputs", "--format=json"
        )
        kernels = json.loads(verdict)["kernels"]
        if not all(each.get("paired") for each in kernels):
            raise SystemExit(f"not every kernel was paired:\n{verdict}")
        return {each["kernel"]: (each["result"], each["ratio"]) for each in kernels}


def show(title: str, nights: list[Results]) -> None:
    for kernel in CONSTANTS if nights else []:
        failures = sum(night[kernel][0] == "slower" for night in nights)
        shifts = [night[kernel][1] - 1 for night in nights]
        print(
            f"{title}, {kernel}: fails {failures} of {len(nights)}, "
            f"at {min(shifts):+.2%} to {max(shifts):+.2%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build/bin/launchtune")
    parser.add_argument("--base", type=pathlib.Path, help="its folder; it is made if it is missing")
    parser.add_argument("--same", type=int, default=40, help="benches with the same work")
    parser.add_argument("--more", type=int, default=10, help="benches with 1%% more work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        gate = Gate(options.program.resolve(), folder, (options.base or folder / "base").resolve())
        if not gate.base.exists():
            gate.make_base()
        show("the same work", [gate.night(1 + i, 100) for i in range(options.same)])
        show("1% more work", [gate.night(1 + i, 101) for i in range(options.more)])
    if gate.seconds:
        print(
            f"a paired bench: {statistics.median(gate.seconds):.2f} s, "
            f"from {min(gate.seconds):.2f} to {max(gate.seconds):.2f}"
        )


if __name__ == "__main__":
    main()

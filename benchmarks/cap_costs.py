#!/usr/bin/env python3
"""Compare the CPU time of compiling twelve register caps as `maxnreg` and as `maxrregcount`.

The kernel is kernels/chain.cu, in a file that also sorts with Thrust, as a program's files do.
Each figure is that of a whole `launchtune plan` with no cache. It needs no GPU.
"""

import argparse
import json
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CAPS = "[none, 24, 32, 40, 48, 56, 64, 80, 96, 128, 168, 255]"
HOST_CODE = """
#include <thrust/device_vector.h>
#include <thrust/sort.h>
void order(thrust::device_vector<float>& values) { thrust::sort(values.begin(), values.end()); }
"""
CONFIG = """
kernels:
  - name: chain
    source: k.cu
    threads: [1024]
    baseline: {{block: 256}}
    sweep: {{block: 256, {axis}: {caps}}}
    args:
      - {{name: out, type: float, count: 1024, access: write}}
      - {{name: in, type: float, count: 1024, access: read}}
      - {{name: n, type: int, value: 1024}}
      - {{name: rounds, type: int, value: 16}}
"""


def cpu_seconds(command: list[str | Path], folder: Path) -> tuple[float, str]:
    """With those of all that it starts. Also returns what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launchtune", type=Path, default=ROOT / "build/bin/launchtune")
    parser.add_argument("--nvcc", default=shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc")
    parser.add_argument("--arch", default="sm_90")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.cu").write_text((ROOT / "kernels/chain.cu").read_text() + HOST_CODE)
        once, _ = cpu_seconds([options.nvcc, "-cubin", f"-arch={options.arch}", "k.cu"], folder)
        print(f"{'nvcc, once':<14}{once:6.1f} s")

        seconds = {}
        for axis in ("maxrregcount", "maxnreg"):
            (folder / "k.yaml").write_text(CONFIG.format(axis=axis, caps=CAPS))
            plan = ["plan", "k.yaml", "--arch", options.arch, "--no-cache", "--json"]
            seconds[axis], printed = cpu_seconds([options.launchtune.resolve(), *plan], folder)
            rows = json.loads(printed)["sweeps"][0]["configurations"]
            print(f"{axis:<14}{seconds[axis]:6.1f} s, registers", *(r["registers"] for r in rows))
        print(f"maxnreg takes {seconds['maxnreg'] / seconds['maxrregcount']:.0%}")


if __name__ == "__main__":
    main()

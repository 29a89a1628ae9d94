#!/usr/bin/env python3
"""Compare the busiest unit that launchtune names for ten kernels with Nsight Compute's.

Nsight Compute's is the highest entry of the two breakdowns in its Speed Of Light section. It needs
a GPU whose counters may be read, nvcc and ncu. It leaves the clocks alone.
"""

import argparse
import csv
import json
import re
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent / "kernels.cu"
COUNT = 1 << 24
BREAKDOWNS = ",".join(
    f"breakdown:{name}_throughput.avg.pct_of_peak_sustained_elapsed"
    for name in ("sm_", "gpu__compute_memory")
)
# The first pattern that a metric's name matches gives launchtune's name for its unit.
UNITS = {
    "dram|fbpa": "DRAM",
    "^lts|^ltc|^lrc": "L2",
    "^l1tex|_lsu|mio": "L1 and shared memory",
    "fp64": "the FP64 pipe",
    "tensor": "the tensor pipe",
    "_fma": "the FMA pipe",
    "_alu": "the ALU pipe",
    "_xu": "the special-function pipe",
    "issue_active|inst_executed[.]": "instruction issue",
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def ask_nsight(folder: Path) -> dict[str, tuple[float, str]]:
    """For each kernel, the highest percentage and its metric."""
    program, log = folder / "kernels", folder / "ncu.csv"
    output_of("nvcc", "-arch=native", SOURCE, "-o", program)
    options = ["--clock-control", "none", "--csv", "--metrics", BREAKDOWNS]
    output_of("ncu", *options, "--log-file", log, program)
    highest: dict[str, tuple[float, str]] = {}
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line[:1] == '"'):
        reading = float(row["Metric Value"]), row["Metric Name"]
        highest[row["Kernel Name"]] = max(highest.get(row["Kernel Name"], reading), reading)
    return highest


def ask_launchtune(launchtune: Path, folder: Path, names: list[str]) -> list[tuple[str, str]]:
    """For each kernel, the unit and its percentage, as the report words them."""
    each = {
        "source": str(SOURCE),
        "threads": [COUNT],
        "baseline": {"block": 256},
        "sweep": {"block": 256, "maxrregcount": "none"},
        "measure": {"ladder": "off"},
        "args": [
            {"name": "out", "type": "float", "count": COUNT, "access": "write"},
            {"name": "in", "type": "float", "count": COUNT, "access": "read", "fill": 1},
        ],
    }
    config = folder / "kernels.yaml"
    config.write_text(json.dumps({"kernels": [{"name": name, **each} for name in names]}))
    report = output_of(launchtune, "run", config, "--quiet", "--out", folder / "run")
    return re.findall(r"Its busiest unit is (.+?), at (\d+)%", " ".join(report.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launchtune", type=Path, default=Path("build/bin/launchtune"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        theirs = ask_nsight(Path(folder))
        ours = ask_launchtune(arguments.launchtune, Path(folder), list(theirs))
    agreed = 0
    for (name, (percent, metric)), (unit, share) in zip(theirs.items(), ours, strict=True):
        same = unit == next((UNITS[key] for key in UNITS if re.search(key, metric)), None)
        agreed += same
        print(f"{name}: {unit} {share}%; {metric} {percent:.0f}%{'' if same else '  DIFFERS'}")
    print(f"{agreed} of {len(theirs)} agree")


if __name__ == "__main__":
    main()

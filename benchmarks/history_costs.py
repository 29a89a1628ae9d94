#!/usr/bin/env python3
"""Time `launchtune history` on 1,000 stored benches, and on 1,000 full sweeps. It needs 1.5 GB
under TMPDIR.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/browser"))

from runs import ROOT, store_nights

MODELS = {
    "benches": "tests/fixtures/nightly/run-format-1-bench.json",
    "sweeps": "results/h100-workloads/run.json",
}


def history_cost(launchtune: Path, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    command = [launchtune, Path("history"), folder / "runs", Path("--out"), folder / "history.html"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit("history failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launchtune", type=Path, default=ROOT / "build/bin/launchtune")
    launchtune = parser.parse_args().launchtune
    for name, model in MODELS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            store_nights(folder / "runs", 1000, model)
            costs = [history_cost(launchtune, folder) for _ in range(3)]
            print(
                f"1,000 {name} of {(ROOT / model).stat().st_size / 1e3:.0f} kB:",
                f"{statistics.median(seconds for seconds, _ in costs):.1f} s, {costs[0][1]:.0f} "
                "MB,",
                f"a page of {(folder / 'history.html').stat().st_size / 1e6:.1f} MB",
            )


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""How near a search gets to the exhaustive sweep's best, in a tenth of its time. It needs a GPU.

Nothing comes from the compile cache. A winner is scored by its time in the exhaustive sweep, so
that the search's own noise cannot flatter it.

Usage: benchmarks/search_budget.py [CONFIG [LAUNCHTUNE [FOLDER]]]

A FOLDER keeps the exhaustive run, and reuses it.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SEEDS = range(1, 6)


def sweep_in(folder: Path) -> Any:
    return json.loads((folder / "run.json").read_text())["sweeps"][0]


def key_of(row: Any) -> str:
    return json.dumps([row["block"], row["maxrregcount"], row["min_blocks"], row["parameters"]])


def main() -> None:
    config = sys.argv[1] if len(sys.argv) > 1 else "configs/matmul.yaml"
    launchtune = sys.argv[2] if len(sys.argv) > 2 else "build/bin/launchtune"

    def run(folder: Path, *options: str) -> float:
        start = time.monotonic()
        command = [
            launchtune,
            "run",
            config,
            "--no-cache",
            "--quiet",
            "--force",
            "--out",
            str(folder),
            *options,
        ]
        finished = subprocess.run(command, check=False, capture_output=True, text=True)
        if finished.returncode != 0:
            sys.exit(finished.stderr)
        return time.monotonic() - start

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[3] if len(sys.argv) > 3 else scratch)
        if not (folder / "all/run.json").exists():
            run(folder / "all")
        whole_s = json.loads((folder / "all/run.json").read_text())["phases_s"]["total"]
        rows = sweep_in(folder / "all")["configurations"]
        times = {key_of(row): row["time_us"]["median"] for row in rows if row["time_us"]}
        best = min(times.values())
        near = sum(us <= 1.02 * best for us in times.values())
        print(
            f"exhaustive: {len(rows)} configurations in {whole_s:.0f} s; {best:.0f} us, and {near} "
            "within 2%",
            flush=True,
        )

        for strategy in ("model", "random"):
            losses = []
            for seed in SEEDS:
                options = [
                    f"--budget={whole_s / 10:.1f}s",
                    f"--strategy={strategy}",
                    f"--seed={seed}",
                ]
                seconds = run(folder / "part", *options)
                sweep = sweep_in(folder / "part")
                losses.append(
                    times[key_of(sweep["configurations"][sweep["verdict"]["best"]])] / best - 1
                )
                print(
                    f"{strategy} {seed}: {len(sweep['configurations'])} in {seconds:.1f} s, "
                    f"{losses[-1]:.1%} slower",
                    flush=True,
                )
            print(f"{strategy}: median {statistics.median(losses):.1%} slower", flush=True)


if __name__ == "__main__":
    main()

"""Runs to make pages from: the recorded ones, and others cut from them."""

import json
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def recorded(name: str, kernel: str | None = None) -> Any:
    run = json.loads((ROOT / "results" / name / "run.json").read_text())
    run["sweeps"] = [sweep for sweep in run["sweeps"] if kernel in (None, sweep["kernel"])]
    return run


def with_rows(run: Any, rows: list[Any]) -> Any:
    """The run's first sweep with other rows, the first of which stands for every row that the sweep names."""
    sweep = run["sweeps"][0]
    sweep.update(configurations=rows, baseline=0, ladder=None, challenge=None, diagnosis=None)
    best = 0 if rows[0]["status"] == "ok" else None
    sweep["verdict"].update(best=best, fastest=best, speedup=1, occupancy_api_row=None)
    return run


def large_run(count: int) -> Any:
    """One sweep's rows over and over, each time with another parameter and a little slower."""
    run = recorded("h100-workloads", "stencil")
    timed = sorted((row for row in run["sweeps"][0]["configurations"] if row["rank"]), key=lambda row: row["rank"])

    def row_at(i: int) -> Any:
        row = timed[i % len(timed)]
        us = round(row["time_us"]["median"] * (1 + i / count), 3)
        time = {"median": us, "low": us, "high": us, "finalist": False, "samples": [us]}
        return row | {"parameters": {"TILE": i // len(timed)}, "same_as": None, "time_us": time}

    return with_rows(run, [row_at(i) for i in range(count)])

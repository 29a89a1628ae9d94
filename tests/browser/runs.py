"""Runs to make pages from: the recorded ones, and others cut from them."""

import datetime
import json
import random
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def recorded(name: str, kernel: str | None = None) -> Any:
    run = json.loads((ROOT / "results" / name / "run.json").read_text())
    run["sweeps"] = [sweep for sweep in run["sweeps"] if kernel in (None, sweep["kernel"])]
    return run


def with_rows(run: Any, rows: list[Any]) -> Any:
    """The run's first sweep with other rows, the first of which stands for every row that the sweep
    names.
    """
    sweep = run["sweeps"][0]
    sweep.update(configurations=rows, baseline=0)
    sweep.update(ladder=None, challenge=None, diagnosis=None, timelines=None)
    best = 0 if rows[0]["status"] == "ok" else None
    sweep["verdict"].update(best=best, fastest=best, speedup=1, occupancy_api_row=None)
    return run


def large_run(count: int) -> Any:
    """One sweep's rows over and over, each time with another parameter and a little slower."""
    run = recorded("h100-workloads", "stencil")
    timed = sorted(
        (row for row in run["sweeps"][0]["configurations"] if row["rank"]),
        key=lambda row: row["rank"],
    )

    def row_at(i: int) -> Any:
        row = timed[i % len(timed)]
        us = round(row["time_us"]["median"] * (1 + i / count), 3)
        time = {"median": us, "low": us, "high": us, "finalist": False, "samples": [us]}
        return row | {"parameters": {"TILE": i // len(timed)}, "same_as": None, "time_us": time}

    return with_rows(run, [row_at(i) for i in range(count)])


def store_nights(folder: Path, nights: int, model: str) -> None:
    """Edited copies of a stored run. The first kernel steps up after two thirds of them, and the
    second creeps.
    """
    noise = random.Random(1)
    head, *sweeps = (ROOT / model).read_text().split("\n  {\n")
    # Only the times of the rows that a history follows are changed. The rest is cut out once, and
    # shared.
    pieces = []
    for text in sweeps:
        named = {
            int(row) for row in re.findall(r'"(?:baseline": |best":|shipped": \{"row":)(\d+)', text)
        }
        rows = list(re.finditer(r'^    \{"block".*', text, re.MULTILINE))
        cuts = [0, *(edge for row in sorted(named) for edge in rows[row].span()), len(text)]
        pieces.append([text[start:end] for start, end in zip(cuts, cuts[1:])])

    def scaled(row: str, factor: float) -> str:
        return re.sub(
            r'("(?:median|low|high)":)([\d.]+)',
            lambda each: f"{each[1]}{float(each[2]) * factor:.3f}",
            row,
        )

    for night in range(nights):
        day = datetime.date(2024, 1, 1) + datetime.timedelta(night)
        texts = [
            re.sub(
                r'"started": .*\n "commit": .*',
                f'"started": "{day}T02:30:00Z",\n "commit": "{night:04}",',
                head,
            )
        ]
        trends = [
            1.08 if night >= nights * 2 // 3 else 1,
            1 + 0.07 * night / nights,
            *[1] * len(pieces),
        ]
        for parts, trend in zip(pieces, trends):
            factor = trend * noise.gauss(1, 0.003)
            texts.append(
                "".join(scaled(part, factor) if i % 2 else part for i, part in enumerate(parts))
            )
        (folder / f"night-{night:04}").mkdir(parents=True)
        (folder / f"night-{night:04}/run.json").write_text("\n  {\n".join(texts))


def store_tuning(folder: Path, third_name: str) -> Path:
    """A made-up tuning over the recorded sweeps, in which `chain` is changed."""

    def figure(before: float, after: float) -> Any:
        bounds = {"speedup_low": before / after - 0.02, "speedup_high": before / after + 0.02}
        return {
            "before": before,
            "after": after,
            "before_margin": 0.1,
            "after_margin": 0.1,
        } | bounds

    def kernel(name: str, before: float, after: float, **more: Any) -> Any:
        known = {"name": name, "symbol": name, "changed": after < before, "reason": f"{name} said"}
        return known | {"launches": 100, "time_ms": figure(before, after)} | more

    run = recorded("h100-workloads")
    edit = {"text": "Write __maxnreg__(80)", "places": ["chain.cu:7"], "in_patch": True}
    best = next(each for each in run["sweeps"] if each["kernel"] == "chain")["verdict"]["best"]
    tuning = {
        "format": 1,
        "complete": True,
        "started": run["started"],
        "program": ["./solver", third_name],
        "gpu": run["environment"]["gpu"],
        "architecture": 90,
        "exit_status": 0,
        "runs": 3,
        "kernel_time_ms": figure(100, 80),
        "wall_s": figure(2, 1.98),
        "phases_s": {},
        "warnings": [third_name],
        "kernels": [
            kernel("chain", 60, 40, sweep="chain", row=best, edits=[edit]),
            kernel("axpy", 30, 30, sweep="axpy"),
            kernel(third_name, 10, 10),
        ],
    }
    (folder / "sweeps").mkdir(parents=True)
    (folder / "sweeps/run.json").write_text(json.dumps(run))
    (folder / "tune.json").write_text(json.dumps(tuning))
    return folder

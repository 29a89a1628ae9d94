#!/usr/bin/env python3
"""Time launchtune beside Kernel Tuner on one GPU, and see how well its runs agree with each other.

The sweep is configs/workloads.yaml. Unless --peer-runs is 0, this Python needs kernel-tuner and
CuPy. Every time is that of a whole process that starts with empty caches.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / "configs/workloads.yaml"
YARDSTICK = ROOT / "benchmarks/workloads"
Json = dict[str, Any]
Key = tuple[tuple[int, ...], int | None]


@dataclass
class Run:
    seconds: float
    path: Path
    sweeps: dict[str, Json]
    phases: dict[str, float]


def timed(command: list[str | Path], scratch: Path) -> float:
    caches = {
        name: tempfile.mkdtemp(dir=scratch) for name in ("LAUNCHTUNE_CACHE_DIR", "CUDA_CACHE_PATH")
    }
    start = time.perf_counter()
    done = subprocess.run(
        command, env=os.environ | caches, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(f"{command[0]} exited with {done.returncode}:\n{done.stderr}", file=sys.stderr)
        return math.nan
    return time.perf_counter() - start


def run_launchtune(program: Path, config: Path, scratch: Path, *options: str) -> Run:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    seconds = timed([program, "run", config, *options, "--out", folder], scratch)
    stored = json.loads((folder / "run.json").read_text())
    return Run(
        seconds,
        folder / "run.json",
        {each["kernel"]: each for each in stored["sweeps"]},
        stored["phases_s"],
    )


def reversed_config(config: Path, scratch: Path) -> Path:
    """The same sweep with its lists of blocks and caps written backwards."""

    def written_out(span: re.Match[str]) -> str:
        return ", ".join(str(n) for n in range(int(span[1]), int(span[2]) + 1, int(span[3])))

    text = re.sub(r"\{from: (\d+), to: (\d+), step: (\d+)\}", written_out, config.read_text())
    text = re.sub(
        r"\b(block|maxrregcount|x|y): \[([^\]]*)\]",
        lambda m: f"{m[1]}: [{', '.join(m[2].split(', ')[::-1])}]",
        text,
    )
    text = re.sub(
        r"source: (\S+)", lambda m: "source: " + json.dumps(str(config.parent / m[1])), text
    )
    (scratch / "reversed.yaml").write_text(text)
    return scratch / "reversed.yaml"


def key(row: Json) -> Key:
    return tuple(row["block"]), row["maxrregcount"]


def pick(sweep: Json) -> Key:
    return key(sweep["configurations"][sweep["verdict"]["best"]])


def top_tie(sweep: Json) -> set[Key]:
    return {key(row) for row in sweep["configurations"] if row["rank"] == 1}


def gaps_to_fastest(sweep: Json, block: tuple[int, ...], among: set[Key]) -> list[float]:
    rows = sweep["configurations"]
    fastest = rows[sweep["verdict"]["fastest"]]["time_us"]["median"]
    return [
        row["time_us"]["median"] / fastest - 1
        for row in rows
        if key(row) in among and key(row)[0] == block
    ]


def show_times(title: str, times: list[float], peer: float) -> None:
    middle = statistics.median(times)
    print(
        f"{title:<28}{middle:6.2f} s ({min(times):.2f} to {max(times):.2f}, n={len(times)})  "
        f"{peer / middle:.2f}x"
    )


def show_agreement(runs: list[Run], backwards: Run) -> None:
    for kernel, sweep in backwards.sweeps.items():
        picks = [pick(run.sweeps[kernel]) for run in runs]
        ties = [top_tie(run.sweeps[kernel]) for run in runs]
        everywhere = sum(all(each in tie for tie in ties) for each in picks)
        print(
            f"{kernel}: {everywhere}/{len(runs)} picks are in every top tie, {len(set(picks))} "
            "distinct;"
            f" the reversed run's top tie equals {ties.count(top_tie(sweep))}/{len(runs)}"
        )
        unsteady = set.union(top_tie(sweep), *ties) - top_tie(sweep).intersection(*ties)
        for block in sorted({block for block, _ in unsteady}):
            gaps = [
                gap
                for run in [*runs, backwards]
                for gap in gaps_to_fastest(run.sweeps[kernel], block, unsteady)
            ]
            print(
                f"  block {block} is in only some top ties, {min(gaps):.2%} to {max(gaps):.2%} "
                "behind the fastest"
            )


def show_explanations(runs: list[Run]) -> None:
    """How many runs found each ladder's shape, each step's status and each row's first cause."""
    for kernel in runs[0].sweeps:
        found: Counter[str] = Counter()
        for sweep in (run.sweeps[kernel] for run in runs):
            rows = sweep["configurations"]
            for ladder in sweep["ladder"]:
                enough = (
                    ladder["steps"][ladder["enough_step"]]["theoretical_occupancy"]
                    if ladder["shape"]
                    else 0
                )
                found[
                    f"{math.prod(rows[ladder['row']]['block'])} threads {ladder['shape']} at "
                    f"{enough:.0%}"
                ] += 1
                found.update(f"steps {step['status']}" for step in ladder["steps"])
            for each in sweep["diagnosis"]:
                if each["step"] is None:
                    found[
                        f"{each['findings'][0]['cause']} at "
                        f"{rows[each['row']]['theoretical_occupancy']:.0%}"
                    ] += 1
            found["steps recommended"] += sweep.get("challenge", {}).get("won", False)
        print(f"{kernel}: {dict(sorted(found.items()))}")


def compare_builds(own: Path, other: Path, count: int) -> None:
    """Alternate two builds. A build that has no audit does the same work as one with it off."""
    has_audit = "--audit" in subprocess.check_output([other, "run", "--help"], text=True)
    with tempfile.TemporaryDirectory() as name:
        for counters in ("--counters=auto", "--counters=off"):
            flags = [counters] if has_audit else [counters, "--audit=off"]
            pairs = [
                (
                    run_launchtune(other, CONFIG, Path(name), counters).seconds,
                    run_launchtune(own, CONFIG, Path(name), *flags).seconds,
                )
                for _ in range(count)
            ]
            before = statistics.median(pair[0] for pair in pairs)
            show_times(f"the other, {counters}", [pair[0] for pair in pairs], before)
            show_times(f"this one, {counters}", [pair[1] for pair in pairs], before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launchtune", type=Path, default=ROOT / "build/bin/launchtune")
    parser.add_argument("--runs", type=int, default=10, help="runs in a row with counters")
    parser.add_argument("--peer-runs", type=int, default=2, help="of which the fastest counts")
    parser.add_argument("--against", type=Path, help="only alternate with this other launchtune")
    options = parser.parse_args()
    if options.against:
        return compare_builds(options.launchtune, options.against, options.runs)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def repeat(count: int, *flags: str) -> list[Run]:
            return [
                run_launchtune(options.launchtune, CONFIG, scratch, *flags) for _ in range(count)
            ]

        runs = repeat(options.runs)
        quick = repeat(5, "--counters=off")
        without_ladder = repeat(3, "--ladder=off")
        quick_without_ladder = repeat(3, "--counters=off", "--ladder=off")
        without_audit = repeat(3, "--audit=off")
        quick_without_audit = repeat(5, "--counters=off", "--audit=off")
        backwards = run_launchtune(
            options.launchtune, reversed_config(CONFIG, scratch), scratch, "--counters=off"
        )
        peer_script = YARDSTICK / "peer_kernel_tuner.py"
        peer_command: list[str | Path] = [
            sys.executable,
            peer_script,
            "expert",
            scratch / "peer.json",
            *backwards.sweeps,
        ]
        peers = [timed(peer_command, scratch) for _ in range(options.peer_runs)]

        peer = min(peers, default=math.nan)
        print(
            f"{'Kernel Tuner, expert':<28}{peer:6.2f} s (the fastest of "
            f"{[round(each, 2) for each in peers]})"
        )
        show_times("launchtune", [run.seconds for run in runs], peer)
        show_times("launchtune --counters off", [run.seconds for run in quick], peer)
        for title, whole, bare in (
            ("the ladder with counters", runs, without_ladder),
            ("the ladder without counters", quick, quick_without_ladder),
            ("the audit with counters", runs, without_audit),
            ("the audit without counters", quick, quick_without_audit),
        ):
            more, less = (
                statistics.median(run.seconds for run in group) for group in (whole, bare)
            )
            print(f"{title}: {less:.2f} to {more:.2f} s, {more / less - 1:+.1%}")
        for group in (runs, quick):
            print(
                {
                    phase: round(statistics.median(run.phases[phase] for run in group), 2)
                    for phase in group[0].phases
                }
            )
        checks = [
            subprocess.run(
                [sys.executable, YARDSTICK / "check.py", run.path],
                capture_output=True,
                text=True,
            )
            for run in runs
        ]
        print(f"check.py passes on {sum(check.returncode == 0 for check in checks)}/{len(runs)}")
        print(*(check.stdout for check in checks if check.returncode != 0), sep="", end="")
        sweeps = [each for run in runs + quick for each in run.sweeps.values()]
        print("warnings:", dict(Counter(text for each in sweeps for text in each["warnings"])))
        show_agreement(runs, backwards)
        show_explanations(runs)


if __name__ == "__main__":
    main()

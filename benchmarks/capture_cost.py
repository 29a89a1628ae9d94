#!/usr/bin/env python3
"""What capturing 1 GiB of buffers adds to a program's time and memory. It needs a GPU, and 5 GiB in
TMPDIR.

Usage: benchmarks/capture_cost.py [LAUNCHTUNE]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("large_launch.cu")
REPEATS = 3


def resident_mb(session: int) -> float:
    """The resident memory of all the processes in a session."""
    pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue  # it has ended
        if int(fields[3]) == session:
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds, and the peak in MB."""
    start = time.monotonic()
    peak = 0.0
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"LAUNCHTUNE_CACHE_DIR": cache}
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True)
        while process.poll() is None:
            peak = max(peak, resident_mb(process.pid))
            time.sleep(0.01)
    if process.returncode != 0:
        sys.exit(f"{command[0]} exited with {process.returncode}")
    return time.monotonic() - start, peak


def main() -> None:
    launchtune = str(Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin/launchtune").resolve())
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["nvcc", "-arch=native", str(SOURCE), "-o", f"{folder}/large"], check=True)
        for kernel, program in (("combine", ["./large"]), ("update", ["./large", "in place"])):
            capture = [
                launchtune,
                "capture",
                "--force",
                "--kernel",
                kernel,
                "--source",
                str(SOURCE),
                "--",
                *program,
            ]
            for name, command in (("alone", program), ("captured", capture)):
                seconds, peaks = zip(
                    *(measure(command, folder) for _ in range(REPEATS)), strict=True
                )
                print(
                    f"{kernel:8} {name:9} {statistics.median(seconds):5.1f} s {max(peaks):5.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()

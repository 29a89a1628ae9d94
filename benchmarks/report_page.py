#!/usr/bin/env python3
"""Time the HTML report of a run of 100,000 rows in Chromium, or save the manual's charts."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/browser"))

from chromium import Browser
from runs import ROOT, large_run, recorded


def make_page(launchtune: Path, run: Any, folder: Path) -> Path:
    (folder / "run.json").write_text(json.dumps(run))
    page = folder / "report.html"
    page.write_bytes(subprocess.check_output([launchtune, "report", folder, "--format", "html"]))
    return page


def time_page(browser: Browser, page: Path) -> None:
    actions: dict[str, Callable[[], None]] = {
        "open": lambda: browser.open(page),
        "sort": lambda: browser.click(".rows th:nth-child(5)"),
        "filter by a column": lambda: browser.type_into("input[type=search]", "regs<64"),
        "filter by a word, first": lambda: browser.type_into("input[type=search]", "warps"),
        "filter by a word, again": lambda: browser.type_into("input[type=search]", "32x4"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(3):
        for name, action in actions.items():
            start = time.perf_counter()
            action()
            browser.evaluate("new Promise(requestAnimationFrame)")
            seconds[name].append(time.perf_counter() - start)
    print(f"{page.stat().st_size / 1e6:.1f} MB")
    for name, times in seconds.items():
        print(f"{name}: {statistics.median(times):.2f} s")


def picture_of(browser: Browser, page: Path, *charts: str) -> bytes:
    browser.open(page)
    others = "label, figure" + "".join(f":not([data-chart={name}])" for name in charts)
    browser.evaluate(f"document.querySelectorAll('{others}').forEach((e) => e.remove())")
    shown = ".figures" if len(charts) > 1 else "figure"
    browser.evaluate(f"document.querySelector('{shown}').style.padding = '12px'")
    return browser.screenshot(shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launchtune", type=Path, default=ROOT / "build/bin/launchtune")
    parser.add_argument(
        "--chart",
        type=Path,
        metavar="PNG",
        help="save the recorded chain's first two charts instead",
    )
    parser.add_argument(
        "--timeline", type=Path, metavar="PNG", help="save the recorded waves' timeline instead"
    )
    options = parser.parse_args()
    browser = Browser("chromium")
    try:
        with tempfile.TemporaryDirectory() as folder:

            def page_of(run: Any) -> Path:
                return make_page(options.launchtune, run, Path(folder))

            if options.chart:
                page = page_of(recorded("h100-workloads", "chain"))
                options.chart.write_bytes(picture_of(browser, page, "frontier", "ladder"))
            if options.timeline:
                page = page_of(recorded("h100-examples/waves"))
                options.timeline.write_bytes(picture_of(browser, page, "timeline"))
            if not options.chart and not options.timeline:
                time_page(browser, page_of(large_run(100_000)))
    finally:
        browser.close()


if __name__ == "__main__":
    main()

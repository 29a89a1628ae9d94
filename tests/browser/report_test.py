"""The HTML report in headless Chromium. With SCREENSHOTS set to a folder, it saves a picture of
each page there.
"""

import copy
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from chromium import Browser
from runs import ROOT, large_run, recorded, store_nights, store_tuning, with_rows

LAUNCHTUNE = os.environ.get("LAUNCHTUNE", ROOT / "build/bin/launchtune")
CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
ALL_CHARTS = ["frontier", "ladder", "timeline", "heat-map", "resources", "achieved"]
UNTRACED_CHARTS = [name for name in ALL_CHARTS if name != "timeline"]


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(CHROMIUM)
        cls.addClassCleanup(cls.browser.close)
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(
            [url for url in self.browser.requests() if not url.startswith("data:")],
            [self.page.as_uri()],
        )
        self.browser.emulate("light")

    def show(self, run):
        (self.folder / "run.json").write_text(json.dumps(run))
        self.show_folder(self.folder)

    def show_folder(self, stored):
        self.page = self.folder / f"{self._testMethodName}.html"
        with self.page.open("w") as page:
            subprocess.run(
                [LAUNCHTUNE, "report", stored, "--format", "html"], stdout=page, check=True
            )
        self.browser.open(self.page)
        self.assertNotRegex(
            " ".join(self.every("figure, table", "outerHTML")), r"NaN|undefined|Infinity|\bnull\b"
        )
        if folder := os.environ.get("SCREENSHOTS"):
            Path(folder, f"{self._testMethodName}.png").write_bytes(
                self.browser.screenshot("section")
            )

    def every(self, selector, member):
        return self.browser.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => e.{member})"
        )

    def charts(self):
        return self.every("figure:has(> svg)", "dataset.chart")

    def column(self, name):
        place = self.browser.texts("section:first-of-type .rows th").index(name) + 1
        return self.browser.texts(f"section:first-of-type .rows td:nth-child({place})")

    def sort_by(self, name):
        self.browser.click(f".rows th:nth-child({self.browser.texts('.rows th').index(name) + 1})")

    def filter(self, text):
        self.browser.type_into("input[type=search]", text)
        return self.browser.texts("output")[0]

    def test_a_bench(self):
        self.show(json.loads((ROOT / "tests/fixtures/nightly/run-format-1-bench.json").read_text()))
        self.assertIn(
            "The shipped configuration (block 256, no cap) takes", self.browser.texts(".verdict")[0]
        )

    def test_a_whole_program(self):
        hostile = "<img src=x onerror=alert(1)>" + "k" * 400
        self.show_folder(store_tuning(self.folder / "tuned", hostile))
        self.assertRegex(self.browser.texts(".verdict")[0], "^Kernel time: .* 1.25x faster")
        self.assertIn(
            "The program as a whole is not measurably faster",
            self.every("#answer", "textContent")[0],
        )
        self.assertIn("chain.cu:7", self.browser.texts("#edits td"))
        self.assertEqual(self.browser.texts("#kernels td:first-child"), ["chain", "axpy", hostile])
        self.assertEqual(self.every("img", "src"), [])

        before, after, other = self.every("#kernels .bar", "offsetWidth")[:3]
        self.assertAlmostEqual(after / before, 40 / 60, delta=0.01)
        self.assertAlmostEqual(other / before, 30 / 60, delta=0.01)

        self.browser.click("#kernels tr:nth-child(2) a")
        self.assertRegex(self.browser.texts(":target h2")[0], "^axpy")
        self.assertRegex(self.browser.texts(":target .verdict")[0], "^Keep the baseline")
        self.assertEqual(self.every(":target figure:has(> svg)", "dataset.chart"), UNTRACED_CHARTS)
        self.assertLessEqual(*self.browser.evaluate("[document.body.scrollWidth, innerWidth]"))

    def test_a_history(self):
        store_nights(self.folder / "nights", 60, "tests/fixtures/nightly/run-format-1-bench.json")
        self.page = self.folder / "history.html"
        subprocess.run(
            [LAUNCHTUNE, "history", self.folder / "nights", "--out", self.page],
            capture_output=True,
            check=True,
        )
        self.browser.open(self.page)
        self.assertEqual(self.every("section svg", "querySelectorAll('circle').length"), [60] * 5)
        self.assertEqual(
            self.every("section svg", "querySelectorAll('.step').length"), [1, 0, 0, 0, 0]
        )
        self.assertIn(
            "first appears in run night-0040 (commit 0040)", self.browser.texts("section li")[0]
        )
        self.assertIn("Slow creep", self.browser.texts(".verdict")[1])
        if folder := os.environ.get("SCREENSHOTS"):
            Path(folder, "history.png").write_bytes(self.browser.screenshot("body"))

    def test_a_run_with_counters(self):
        self.show(recorded("h100-workloads"))
        self.assertEqual(self.charts(), ALL_CHARTS + UNTRACED_CHARTS + 3 * ALL_CHARTS)
        self.assertRegex(self.browser.texts("nav td")[1], r"^block \d+, cap 80")
        self.assertIn("knee, 38%", self.browser.texts("#sweep-0 [data-chart=frontier] .label"))
        self.assertEqual(
            set(self.every("svg[role=img]:has(.grid)", "querySelectorAll('.axis-title').length")),
            {2},
        )

    def test_a_rising_ladder_has_no_step_that_is_enough(self):
        run = recorded("h100-workloads", "stencil")
        shapes = [ladder["shape"] for ladder in run["sweeps"][0]["ladder"]]
        self.assertEqual(shapes, ["rising", "saturates"])
        self.show(run)
        self.assertEqual(len(self.every("[data-chart=ladder] > svg .ring", "tagName")), 1)

    def test_timelines_share_an_axis_unless_one_is_far_longer(self):
        for example, panels in [("waves", 1), ("springs", 2)]:
            self.show(recorded(f"h100-examples/{example}"))
            self.assertEqual(len(self.every("[data-chart=timeline] > svg", "tagName")), panels)
            self.assertRegex(
                self.browser.texts("[data-chart=timeline] .legend")[0],
                r"\(best\): \d+% lost to the tail.*\(baseline\): \d+% lost to the tail",
            )

    def test_a_traced_row_that_lost_in_the_program_is_not_drawn_as_the_baseline(self):
        run = recorded("h100-examples/springs")
        sweep = run["sweeps"][0]
        sweep["verdict"]["best"] = sweep["baseline"]
        self.show(run)
        looks = self.every("[data-chart=timeline] > svg .mark", "getAttribute('class')")
        self.assertEqual(len(looks), 2)
        self.assertIn("series-0", looks[0])

    def test_a_run_without_counters(self):
        self.show(json.loads((ROOT / "tests/fixtures/run-format-1-no-counters.json").read_text()))
        self.assertNotIn("achieved", self.charts())
        self.assertIn(
            "not measured: --counters off", self.browser.texts("[data-chart=achieved]")[0]
        )
        self.assertIn("hollow: unconfirmed", self.browser.texts("[data-chart=ladder] .legend")[0])

    def test_a_run_from_before_the_ladder(self):
        self.show(json.loads((ROOT / "tests/fixtures/run-format-1.json").read_text()))
        self.assertIn("No ladder was measured", self.browser.texts("[data-chart=ladder]")[0])

    def test_a_single_row(self):
        self.show(recorded("h100-examples/copy", "copy4"))
        self.assertEqual(self.charts(), ALL_CHARTS)
        self.assertEqual(self.column("block"), ["128"])

    def test_all_rows_failed(self):
        run = recorded("h100-workloads", "chain")
        failure = {
            "status": "crashed",
            "reason": "an illegal address",
            "time_us": None,
            "rank": None,
            "achieved_occupancy": None,
        }
        self.show(with_rows(run, [row | failure for row in run["sweeps"][0]["configurations"]]))
        self.assertIn("nothing is ranked", self.browser.texts(".verdict")[0])
        self.assertEqual(self.charts(), ["heat-map", "resources"])
        self.assertIn("an illegal address", self.column("note")[0])

    def test_a_plan(self):
        command = [
            LAUNCHTUNE,
            "plan",
            ROOT / "configs/examples/springs.yaml",
            "--arch",
            "sm_90",
            "--json",
            "--no-cache",
            "-q",
        ]
        self.show(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
        self.assertEqual(self.charts(), ["heat-map", "resources"])
        self.assertIn("theoretical occupancy", self.browser.texts("[data-chart=heat-map]")[0])

    def test_sizes(self):
        self.show(recorded("h100-examples/logistic"))
        self.assertEqual(self.charts()[:2], ["scaling", "throughput"])
        self.assertLessEqual(
            {"1 wave", "flat up to here", "linear from here"},
            set(self.browser.texts("[data-chart=scaling] .label")),
        )

    def test_sorting(self):
        self.show(recorded("h100-workloads", "chain"))
        self.assertEqual(self.column("note")[0], "best")
        self.sort_by("block")
        self.assertEqual(self.column("block")[:12], 9 * ["16"] + 3 * ["32"])
        self.sort_by("block")
        self.assertEqual(self.column("block")[0], "1024")
        for expected in (sorted, lambda times: sorted(times, reverse=True)):
            self.sort_by("time")
            times = [float(text.removesuffix(" µs")) for text in self.column("time")]
            self.assertEqual(times, expected(times))
        self.assertGreater(times[0], 4000)

    def test_filtering(self):
        run = recorded("h100-workloads", "chain")
        rows = run["sweeps"][0]["configurations"]
        self.show(run)
        self.assertEqual(self.filter("block=192 cap = 255"), "1 to 1 of 1")
        self.assertEqual(self.column("cap"), ["255"])
        self.assertEqual(self.filter("no-such-row"), "No row matches.")
        self.browser.click(".controls input[type=checkbox]")
        wanted = sum(
            row["registers"] <= 64 and (row["theoretical_occupancy"] or 0) > 0.5 for row in rows
        )
        self.assertEqual(self.filter("regs<=64 occupancy>50"), f"1 to 20 of {wanted}")
        self.assertEqual(self.filter("UNLAUNCHABLE"), "1 to 20 of 64")
        self.assertIn("needs", self.column("note")[0])
        self.browser.click(".controls button:last-of-type")
        self.assertEqual(self.browser.texts("output"), ["21 to 40 of 64"])

    def test_hovering(self):
        self.show(recorded("h100-workloads", "chain"))
        self.browser.point_at("[data-chart=frontier] > svg .mark:last-child")
        self.assertRegex(
            self.browser.texts("#tip:not([hidden])")[0],
            r"cap 80\n1\d\d\.\d µs \(95%.*\noccupancy 38%, achieved",
        )
        self.browser.point_at("h1")
        self.assertEqual(self.browser.texts("#tip:not([hidden])"), [])

    def test_users_text_stays_text(self):
        name = "</script><b><!--<script>&amp;<img src=x onerror=alert(1)>"
        run = recorded("h100-examples/logistic")
        run["warnings"] = [name]
        run["environment"].update(gpu=name, driver=name)
        for sweep in run["sweeps"]:
            sweep.update(kernel=name, warnings=[name], problem={name: sweep["problem"]["n"]})
            sweep["diagnosis"][0].update(
                counters={name: 1}, requested=[name], findings=[{"cause": name, "text": name}]
            )
            for row in sweep["configurations"]:
                row.update(parameters={"T": name}, reason=name)
        self.show(run)
        self.assertEqual(self.browser.texts("b, img"), [])
        self.assertEqual(self.browser.evaluate("document.title"), "launchtune run: " + name)
        self.assertTrue(self.browser.texts("h2")[0].startswith(name))
        self.assertIn("T=" + name, self.browser.texts(".rows td"))
        self.assertIn(name + " (log scale)", self.browser.texts(".axis-title"))

    def test_dark_on_screen_and_light_on_paper(self):
        self.show(recorded("h100-workloads", "stencil"))
        colours = []
        for scheme, media in [("light", "screen"), ("dark", "screen"), ("dark", "print")]:
            self.browser.emulate(scheme, media)
            colours.append(self.browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(colours, ["rgb(255, 255, 255)", "rgb(20, 23, 28)", "rgb(255, 255, 255)"])

    def test_many_sweeps_are_drawn_when_seen_or_printed(self):
        run = recorded("h100-examples/copy", "copy4")
        run["sweeps"] = [copy.deepcopy(run["sweeps"][0]) | {"kernel": f"k{i}"} for i in range(24)]
        self.show(run)
        self.assertEqual(len(self.every(".drawn", "id")), 16)
        self.browser.point_at("#sweep-23 h2")
        self.browser.point_at("#sweep-23 h2")
        self.assertEqual(len(self.every("#sweep-23 figure", "id")), len(ALL_CHARTS))
        self.assertTrue(self.browser.pdf().startswith(b"%PDF"))
        self.assertEqual(len(self.every(".drawn", "id")), 24)

    def test_a_hundred_thousand_rows(self):
        run = large_run(100_000)
        self.show(run)
        self.assertEqual(self.browser.texts("output"), ["1 to 20 of 100000"])
        # What keeps the page responsive is that its size does not follow the rows'.
        self.assertLess(self.browser.evaluate("document.querySelectorAll('*').length"), 10_000)
        self.sort_by("regs")
        self.assertEqual(set(self.column("regs")), {"24"})
        rows = run["sweeps"][0]["configurations"]
        wanted = sum(
            row["parameters"]["TILE"] == 339 and row["maxrregcount"] is None for row in rows
        )
        self.assertEqual(self.filter("tile=339 cap=none"), f"1 to 20 of {wanted}")


if __name__ == "__main__":
    if not CHROMIUM:
        print("There is no Chromium to test the report in.")
        sys.exit(1 if os.environ.get("CI") else 77)
    unittest.main()

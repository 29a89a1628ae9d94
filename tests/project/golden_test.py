"""Pins what launchtune prints and writes for stored runs, and for a plan.

The files in tests/fixtures/golden/ change only with a change of behaviour that is meant. To write
them afresh, set LAUNCHTUNE_UPDATE_GOLDEN=1, and read the diff.
"""

import json
import os
import re
import shutil
import subprocess

from workspace import BUILD, CHECKOUT, Workspace, main

LAUNCHTUNE = os.environ.get("LAUNCHTUNE", BUILD / "bin/launchtune")
FIXTURES = CHECKOUT / "tests/fixtures"
GOLDEN = FIXTURES / "golden"
RUNS = {
    "failures": "run-format-1.json",
    "bounds": "run-format-1-bounds.json",
    "explained": "run-format-1-explained.json",
    "no-counters": "run-format-1-no-counters.json",
    "search": "run-format-1-search.json",
    "audit": "run-format-1-audit.json",
    "bench": "nightly/run-format-1-bench.json",
}
# These fields of a plan's rows do not depend on the compiler's version.
PLANNED = (
    "block",
    "grid",
    "maxrregcount",
    "min_blocks",
    "mechanism",
    "parameters",
    "flags",
    "dynamic_shared_bytes",
)


class Golden(Workspace):
    maxDiff = None

    def launchtune(self, *arguments):
        """Returns the exit status and the standard output."""
        done = subprocess.run(
            [LAUNCHTUNE, *arguments],
            cwd=self.cwd,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertIn(done.returncode, (0, 1), done.stderr)
        return done.returncode, done.stdout

    def golden(self, name, text):
        if os.environ.get("LAUNCHTUNE_UPDATE_GOLDEN"):
            (GOLDEN / name).parent.mkdir(parents=True, exist_ok=True)
            (GOLDEN / name).write_text(text)
        return (GOLDEN / name).read_text()

    def check(self, name, text):
        with self.subTest(name):
            self.assertEqual(text, self.golden(name, text))

    def test_reports(self):
        formats = {"text": "txt", "md": "md", "csv": "csv", "t4": "t4.json"}
        for name, file in RUNS.items():
            for form, extension in formats.items():
                options = ("--format", form, "--top", "0", "--details")
                _, text = self.launchtune("report", FIXTURES / file, *options)
                self.check(f"{name}/report.{extension}", text)
            self.check(f"{name}/brief.txt", self.launchtune("report", FIXTURES / file)[1])

    def test_a_run_is_written_as_it_was_read(self):
        """Merging a suite's only shard reads a run and writes it again."""
        for name, file in RUNS.items():
            run = json.loads((FIXTURES / file).read_text())
            run["shard"] = {"number": 1, "count": 1, "suite_sweeps": len(run["sweeps"])}
            self.write(f"{name}.json", json.dumps(run))
            self.launchtune("merge", f"{name}.json", "--out", name)
            self.check(f"{name}/run.json", (self.cwd / name / "run.json").read_text())

    def test_comparisons(self):
        base, new = (FIXTURES / RUNS[name] for name in ("explained", "no-counters"))
        for form in ("json", "md"):
            status, text = self.launchtune("compare", base, new, "--format", form)
            self.assertEqual(status, 0)
            self.check(f"compare.{form}", text)

    def test_exports(self):
        runs = {
            name: FIXTURES / RUNS[name] for name in ("failures", "bounds", "explained", "search")
        }
        for name, file in runs.items():
            shutil.copy(file, self.cwd / f"{name}.json")
            status, text = self.launchtune(
                "export",
                f"{name}.json",
                "--out",
                name,
                "--compromise",
                "--config-dir",
                "project/tests/configs",
            )
            self.assertEqual(status, 0, text)
            self.check(f"{name}/export/summary.txt", text)
            for written in ("tuned.h", "tuned_macros.h", "tuned.cmake", "tuned.json"):
                self.check(f"{name}/export/{written}.txt", (self.cwd / name / written).read_text())

    def test_plan(self):
        for name in ("plan.yaml", "tiles.cu"):
            shutil.copy(GOLDEN / name, self.cwd)
        _, text = self.launchtune("plan", "plan.yaml", "--arch", "sm_90", "--json", "--quiet")
        text = re.sub(r'\n "(started|commit|phases_s)": .*', "", text)
        plan, golden = json.loads(text), json.loads(self.golden("plan.json", text))
        self.assertEqual(plan["config"], golden["config"])

        def launches(run):
            return [
                [row[key] for key in PLANNED]
                for sweep in run["sweeps"]
                for row in sweep["configurations"]
            ]

        self.assertEqual(launches(plan), launches(golden))
        if plan["environment"] == golden["environment"]:
            self.check("plan.json", text)


if __name__ == "__main__":
    main()

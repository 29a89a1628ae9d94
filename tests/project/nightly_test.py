"""scripts/nightly.sh, the examples that call it, and other people's tools on what it stores. The
GPU is scripted.
"""

import json
import pathlib
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from workspace import BUILD, CHECKOUT, Workspace, main

try:
    import yaml
except ImportError:
    yaml = None

KERNEL = "__global__ void k(float* out) { out[threadIdx.x] = 1; }\n"
CONFIG = """kernels:
  - {name: %s, entry: k, source: k.cu, grid: 1, shared_bytes: 0, baseline: {block: 256},
     sweep: {block: [64, 256], maxrregcount: none},
     args: [{name: out, type: float, count: 256, access: write}]}
"""
GOOGLES_COMPARE = pathlib.Path("/usr/share/benchmark/compare.py")


class Nightly(Workspace):
    def setUp(self):
        super().setUp()
        self.cwd = self.root / "solver"
        self.write("k.cu", KERNEL)
        self.write("tune.yaml", CONFIG % "k")
        self.program = self.environment["LAUNCHTUNE"] = str(BUILD / "tests/scripted/launchtune")
        self.store = self.root / "the store; $x"
        self.environment["SCRIPT_BYTE_COST"] = "0.001"

    def slow_down(self, factor):
        """Makes the launch itself slower, which the earlier nights' launches are not."""
        text = re.sub(r"shared_bytes: \d+", "shared_bytes: 0", (self.cwd / "tune.yaml").read_text())
        self.write("tune.yaml", text.replace("bytes: 0", f"bytes: {round(1000 * (factor - 1))}"))

    def night(self, *options, slowdown=1, status=0, **environment):
        self.slow_down(slowdown)
        return self.call(
            CHECKOUT / "scripts/nightly.sh",
            *options,
            self.store,
            "tune.yaml",
            status=status,
            **environment,
        )

    def link(self, name):
        return (self.store / name).resolve()

    def test_a_regressed_run_never_becomes_the_baseline(self):
        self.assertIn("Nothing was compared", self.night())
        first = self.link("latest")
        self.assertIn("PASS: 1 unchanged", self.night())
        good = self.link("latest")
        self.assertEqual((self.link("baseline"), self.link("pinned")), (good, first))
        for _ in range(2):
            self.assertIn("FAIL: 1 slower", self.night(slowdown=1.05, status=1))
        self.assertIn("wrong_result", self.night(status=1, SCRIPT_WRONG="256"))
        self.assertIn("differs from the base's", self.night(status=1, SCRIPT_OUTPUT="7"))
        shutil.rmtree(good / "code")
        self.assertIn("--accept", self.night(status=2, SCRIPT_MODEL="Another GPU"))
        self.assertEqual(self.link("baseline"), good)
        self.assertIn("<svg", (self.store / "history.html").read_text())

        self.night("--accept", status=1, SCRIPT_WRONG="256")
        self.assertEqual(self.link("baseline"), good)
        self.night("--accept", slowdown=1.05)
        self.night(slowdown=1.05)
        self.night("--threshold", "k=10%", slowdown=1.12)

    def test_small_slowdowns_do_not_add_up_unseen(self):
        self.night()
        self.night(slowdown=1.02)
        within = self.link("latest")
        said = self.night(slowdown=1.04, status=1)
        self.assertIn("Slow creep", said)
        self.assertIn("the baseline stays", said)
        self.assertEqual(self.link("baseline"), within)

    def test_another_machine_is_no_regression_and_hides_none(self):
        self.night()
        slower = {"SCRIPT_SLOWDOWN": "1.2", "SCRIPT_MACHINE": str(self.root)}
        for machine in [slower, slower, {**slower, "SCRIPT_MODEL": "Another GPU"}]:
            self.night("--threshold", "1%", **machine)
            self.assertEqual(self.link("baseline"), self.link("latest"))
        said = self.night("--threshold", "1%", slowdown=1.015, status=1, SCRIPT_SLOWDOWN="0.8")
        self.assertIn("FAIL: 1 slower", said)

    def test_a_store_that_is_damaged_is_no_regression(self):
        self.night()
        original, self.store = self.store, self.root / "unzipped"
        shutil.copytree(original, self.store)
        for options in [(), ("--accept",)]:
            self.assertIn("has become a folder", self.night(*options, status=2))
        self.assertTrue((self.store / "latest/run.json").exists())

        self.store = original
        (self.store / ".lock").unlink()
        (self.store / ".lock").mkdir()
        self.assertIn("of this script failed", self.night(status=3))

    def test_a_night_on_which_nothing_ran_fails(self):
        self.night(status=1, SCRIPT_ASSERT="256")
        self.assertFalse((self.store / "baseline").is_symlink())
        self.night()
        self.assertIn(
            "no GPU",
            self.night(
                status=3, LAUNCHTUNE=str(BUILD / "bin/launchtune"), CUDA_VISIBLE_DEVICES="-1"
            ),
        )
        self.assertFalse((self.store / "latest").is_symlink())
        self.call(
            CHECKOUT / "scripts/nightly.sh",
            self.store,
            "tune.yaml",
            "--benchmark_list_tests",
            status=3,
        )
        self.write("tune.yaml", CONFIG % "renamed")
        self.assertIn("1 vanished", self.night(status=None))
        (self.link("baseline") / "run.json").unlink()
        self.assertIn("is gone", self.night(status=2))
        self.assertIn("usage", self.night("--nonsense", status=2))

    def test_a_full_sweep_says_when_the_winner_is_overtaken(self):
        self.night("--sweep")
        self.edit("tune.yaml", "[64, 256]", "[32, 64, 256]")
        self.assertIn(
            "It is no longer the best: it is 24% slower than block 32", self.night("--sweep")
        )

    def test_names_stay_text_in_what_other_tools_read(self):
        name = "<b>&\"x' ]]> | \u00e9"
        self.write("tune.yaml", CONFIG % json.dumps(name))
        self.night()
        self.night(slowdown=2, status=1)
        (case,) = ElementTree.parse(self.store / "latest/compare.xml").iter("testcase")
        self.assertEqual((case.get("name"), case.find("failure").get("type")), (name, "slower"))
        self.assertEqual(
            json.loads((self.store / "latest/compare.json").read_text())["kernels"][0]["kernel"],
            name,
        )
        for page in ["history.html", "latest/compare.md"]:
            self.assertNotIn("<b>", (self.store / page).read_text())
        results = json.loads(
            (self.store / "latest/benchmark.json").read_text(), parse_constant=self.fail
        )
        self.assertEqual(results["benchmarks"][0]["name"], name + "/manual_time")

    def test_googles_own_tool_reads_the_json(self):
        usable = (
            subprocess.run(
                ["/usr/bin/python3", "-c", "import scipy"], capture_output=True, check=False
            ).returncode
            == 0
        )
        if not GOOGLES_COMPARE.exists() or not usable:
            self.skipTest("libbenchmark-tools is not installed")
        self.night()
        self.night(slowdown=1.25, status=1)
        files = [self.store / each / "benchmark.json" for each in ["baseline", "latest"]]
        output = self.call(
            "/usr/bin/python3", "-B", GOOGLES_COMPARE, "--no-color", "benchmarks", *files
        )
        self.assertRegex(output, r"k/manual_time_median +\+0\.2500")
        self.assertIn("U Test, Repetitions: 5 vs 5", output)

    def install(self):
        """Puts the two programs in PATH, under their installed names."""
        (self.root / "bin").mkdir()
        (self.root / "bin/launchtune").symlink_to(self.environment.pop("LAUNCHTUNE"))
        (self.root / "bin/launchtune-nightly").symlink_to(CHECKOUT / "scripts/nightly.sh")
        self.environment.update(
            PATH=f"{self.root}/bin:{self.environment['PATH']}",
            HOME=str(self.root),
            GITHUB_STEP_SUMMARY=str(self.root / "summary"),
        )

    def steps(self, file):
        (job,) = yaml.safe_load((CHECKOUT / "examples/nightly" / file).read_text())["jobs"].values()
        return {step["name"]: step["run"] for step in job["steps"] if "run" in step}

    def test_the_cron_line_prints_only_on_a_bad_night(self):
        self.install()
        self.call("git", "init", "--quiet")
        self.call(
            "git",
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@t",
            "commit",
            "--quiet",
            "--allow-empty",
            "-m",
            "t",
        )
        self.call("git", "branch", "--quiet", "upstream")
        self.call("git", "branch", "--quiet", "--set-upstream-to=upstream")
        job = (
            (CHECKOUT / "examples/nightly/crontab")
            .read_text()
            .splitlines()[-1]
            .split(maxsplit=5)[5]
        )
        self.assertNotIn("%", job)  # cron would end the line there
        self.assertEqual(self.call("sh", "-c", job), "")
        self.slow_down(1.1)
        self.assertIn("FAIL: 1 slower", self.call("sh", "-c", job))

    @unittest.skipUnless(yaml, "PyYAML is not installed")
    def test_the_workflows_steps_work(self):
        self.install()
        steps = self.steps("nightly.yml")
        self.call("bash", "-ec", steps["Time, compare and chart"], ACCEPT="yes")
        self.slow_down(1.1)
        self.call(
            "bash",
            "-ec",
            steps["Time, compare and chart"],
            ACCEPT="",
            status=1,
        )
        self.call("bash", "-ec", steps["Summarise"])
        self.assertIn("### launchtune FAIL: 1 slower", (self.root / "summary").read_text())

        for side, shared in [("base", 0), ("new", 100_000)]:
            self.write(f"{side}/k.cu", KERNEL)
            self.write(f"{side}/tune.yaml", CONFIG.replace("bytes: 0", f"bytes: {shared}") % "k")
        self.call("bash", "-ec", self.steps("pull-request.yml")["Compare the plans"], status=1)
        self.assertIn("FAIL: 1 lower occupancy", (self.root / "summary").read_text())


if __name__ == "__main__":
    main()

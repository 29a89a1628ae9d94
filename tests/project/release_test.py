"""examples/particles, copied out of the checkout and taken from `init` to `export --check` with an
installed launchtune.
"""

import json
import os
import re
import shutil
import subprocess

from workspace import BUILD, Workspace, main


class Example(Workspace):
    def setUp(self):
        super().setUp()
        prefix = self.unpack_tarball()
        self.launchtune = prefix / "bin/launchtune"
        self.cwd = shutil.copytree(
            prefix / "share/launchtune/examples/particles", self.root / "particles"
        )
        self.configure(f"-DCMAKE_PREFIX_PATH={prefix}", "-G", "Ninja")

    def configure(self, *options, status=0):
        return " ".join(
            self.call("cmake", "-S", ".", "-B", "build", *options, status=status).split()
        )

    def make(self, target="all", status=0):
        return self.call("cmake", "--build", "build", "--target", target, status=status)

    def init(self):
        self.call(self.launchtune, "init", "src/physics.cu", "--out", "tuning/tune.yaml", "--force")
        self.assertIn("<fill in> is still on", self.make("tune-plan", status=None))
        for old, new in [
            ("n: <fill in>", "n: 33554432"),
            ("block: <fill in>", "block: 256"),
            ("cache: cold", "cache: warm"),
            ("value: <fill in>", "value: 8"),
            ("type: double, count: n", "type: double, count: 1"),
        ]:
            self.edit("tuning/tune.yaml", old, new)

    def apply_patch(self, *options):
        self.call("git", "apply", *options, "tuned/tuned.patch")

    def fails_without_the_cap(self):
        if (self.cwd / "tuned/tuned.patch").exists():
            self.apply_patch("--reverse")
        else:
            exported = (self.cwd / "tuned/tuned.cmake").read_text()
            self.edit("tuned/tuned.cmake", re.search(r"-maxrregcount=\d+", exported)[0], "")
        self.make()
        said = self.call(
            self.launchtune, "export", "tuning/run", "--check", "build/particles", status=1
        )
        self.assertRegex(said, r"FAILED +relax sm_90: .* no cap")
        return said


class Scripted(Example):
    """The times are scripted, and all else is real."""

    def tune(self, axis):
        self.init()
        self.edit("tuning/tune.yaml", "block: auto", "block: [64, 256]")
        self.edit("tuning/tune.yaml", "maxnreg: auto", f"{axis}: [none, 64]")
        self.edit("tuning/tune.yaml", "sweep: {block: [64, 128, 256, 512, 1024]}", "")
        self.call(
            BUILD / "tests/scripted/launchtune",
            "run",
            "tuning/tune.yaml",
            "--out",
            "tuning/run",
            SCRIPT_FAST_MODULE="1",
        )

    def test_a_kernels_own_cap_reaches_the_build(self):
        self.tune("maxnreg")
        self.assertIn("git apply tuned/tuned.patch", self.make("tune-export"))
        self.apply_patch()
        self.configure()
        self.assertEqual(len(re.findall("^ok ", self.make("tune-check"), re.MULTILINE)), 6)
        self.assertNotIn("maxrregcount", (self.cwd / "build/compile_commands.json").read_text())
        self.fails_without_the_cap()

    def test_the_winner_reaches_the_build(self):
        self.tune("maxrregcount")
        self.assertIn("as energy<double, 64>", self.make("tune-export"))
        self.configure()
        checked = self.make("tune-check")
        self.assertIn("the code that won (block 64, cap 64", checked)
        self.assertEqual(len(re.findall("^ok ", checked, re.MULTILINE)), 6)
        self.make("tune-registrations")

        # Tuning again after shipping is the same experiment.
        before = json.loads((self.cwd / "tuning/run/run.json").read_text())["sweeps"][0]
        again = json.loads(
            self.call(
                self.launchtune,
                "plan",
                "tuning/tune.yaml",
                "--kernel",
                "relax",
                "--arch",
                "sm_90",
                "--json",
                "--quiet",
            )
        )["sweeps"][0]
        self.assertEqual(again["source_hash"], before["source_hash"])
        self.assertEqual(
            [row["registers"] for row in again["configurations"]],
            [row["registers"] for row in before["configurations"]],
        )
        self.assertIsNone(again["configurations"][again["baseline"]]["maxrregcount"])
        self.fails_without_the_cap()

        self.make("tune-export")
        self.assertIn(
            "it gets the baselines", self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90-virtual")
        )
        self.assertNotIn("maxrregcount", (self.cwd / "build/compile_commands.json").read_text())

        hopper = (self.cwd / "tuning/run/run.json").read_text()
        self.write("ampere.json", hopper.replace("sm_90", "sm_80"))
        self.call(self.launchtune, "export", "tuning/run", "ampere.json")
        self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90")
        self.assertEqual(
            (self.cwd / "build/compile_commands.json").read_text().count("maxrregcount"), 1
        )
        self.edit("ampere.json", "-maxrregcount=64", "-maxrregcount=72")
        self.call(self.launchtune, "export", "tuning/run", "ampere.json")
        self.assertIn(
            "need different builds", self.configure("-DCMAKE_CUDA_ARCHITECTURES=80;90", status=1)
        )
        self.edit(
            "CMakeLists.txt", "launchtune_apply_tuned(physics)", "launchtune_apply_tuned(particles)"
        )
        self.assertIn(
            "was given compiles ../src/physics.cu",
            self.configure("-DCMAKE_CUDA_ARCHITECTURES=90", status=1),
        )


class OnGpu(Example):
    """It prints the program's own times beside the run's, and asserts nothing of them."""

    def setUp(self):
        probe = subprocess.run(
            [os.environ["LAUNCHTUNE"], "doctor", "--require-gpu"],
            capture_output=True,
            text=True,
            check=False,
        )
        if "sm_90" not in probe.stdout and not os.environ.get("LAUNCHTUNE_REQUIRE_GPU"):
            self.skipTest("there is no sm_90 GPU")
        super().setUp()

    def ship(self):
        print(self.make("tune"), self.make("tune-export"))
        if (self.cwd / "tuned/tuned.patch").exists():
            self.apply_patch()
        self.configure()
        print(self.make("tune-check"))
        own = dict(line.split() for line in self.call(self.cwd / "build/particles").splitlines())
        for kernel in json.loads((self.cwd / "tuned/tuned.json").read_text())["kernels"]:
            tuned, shipped = kernel["sizes"][0]["time_us"], float(own[kernel["name"]])
            print(
                f"{kernel['name']}: {tuned:.1f} us in the run, {shipped} us in the program, "
                f"{shipped / tuned - 1:+.2%}"
            )

    def test_from_init(self):
        self.init()
        self.ship()
        print(self.fails_without_the_cap())

    def test_with_a_registration_and_then_with_bounds(self):
        self.ship()
        self.edit("tuning/tune.yaml", "maxrregcount: [none, 48, 64, 80, 96]", "maxrregcount: none")
        self.edit(
            "tuning/tune.yaml",
            "  - name: relax\n",
            "  - name: relax\n    sweep: {min_blocks: auto}\n",
        )
        self.ship()
        self.assertNotIn("maxrregcount", (self.cwd / "build/compile_commands.json").read_text())


if __name__ == "__main__":
    main()

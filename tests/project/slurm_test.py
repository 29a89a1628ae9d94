"""`launchtune submit` against a real Slurm, which this script starts and stops."""

import json
import os
import pathlib
import re
import shutil
import socket
import tempfile

from cluster import Cluster, enter_namespace, wait_until
from workspace import BUILD, Workspace, main

KERNEL = "__global__ void k(float* out, int n) { out[threadIdx.x] = n; }\n"
CONFIG = """sweep: {block: [64, 256], maxrregcount: [none, 32]}
x-k: &k {entry: k, source: k.cu, grid: 1, baseline: {block: 256},
         args: [{name: out, type: float, count: 256, access: write},
                {name: n, type: int, value: n}]}
kernels:
  - {<<: *k, name: one, problem: {n: [1, 2, 3]}}
  - {<<: *k, name: "two $(touch hacked)", problem: {n: [4, 5]}, sweep: {block: [96, 256]}}
"""
# Every task asks nvcc for its version. Task N waits there for as long as the file hold-N exists.
HELD_NVCC = """#!/bin/sh
while [ -e "hold-$SLURM_ARRAY_TASK_ID" ]; do touch "held-$SLURM_ARRAY_TASK_ID"; sleep 0.1; done
exec "$REAL_NVCC" "$@"
"""
OUT = "out 100%a 'x'"


class Slurm(Workspace):
    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster(pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.addClassCleanup(cls.cluster.stop)
        cls.cluster.start()

    def setUp(self):
        super().setUp()
        self.write("k.cu", KERNEL)
        self.write("tune.yaml", CONFIG)
        self.write("bin/nvcc", HELD_NVCC)
        (self.root / "bin/nvcc").chmod(0o755)
        self.environment.update(
            self.cluster.environment,
            REAL_NVCC=os.environ.get("CUDACXX") or shutil.which("nvcc"),
            CUDACXX=str(self.root / "bin/nvcc"),
        )
        self.program = BUILD / "bin/launchtune"
        self.addCleanup(self.cluster.ask, "scancel", "--me")

    def submit(self, *options, status=0, **environment):
        return self.call(
            self.program,
            "submit",
            "tune.yaml",
            "--out",
            OUT,
            *options,
            status=status,
            **environment,
        )

    def submit_plan(self, *options, status=0):
        return self.submit("--plan", "--arch", "sm_90", "--shards", "3", *options, status=status)

    def submit_held(self, *tasks):
        """Returns the array's number, once these tasks are running and stuck."""
        for task in tasks:
            self.write(f"hold-{task}", "")
        array = re.search(r"Job (\d+): shards 1-3 of 3", self.submit_plan())[1]
        wait_until(
            lambda: all((self.root / f"held-{task}").exists() for task in tasks),
            "the tasks did not start",
        )
        return array

    def requeue(self, task):
        self.call("scontrol", "requeue", task)
        wait_until(lambda: self.cluster.state_of(task) == "PENDING", "the task was not requeued")

    def assert_merged_is(self, whole):
        self.cluster.drain()
        merged = json.loads((self.root / OUT / "run.json").read_text())
        for run in [merged, whole]:
            del run["started"], run["phases_s"]
        self.assertEqual(len(merged["sweeps"]), 5)
        self.assertEqual(merged, whole)
        self.assertFalse((self.root / "hacked").exists())

    def assert_merged_is_the_plan(self):
        self.assert_merged_is(
            json.loads(
                self.call(self.program, "plan", "tune.yaml", "--arch", "sm_90", "--json", "-q")
            )
        )

    def test_the_cluster_has_only_loopback(self):
        listeners = [
            line.split()[1]
            for line in pathlib.Path("/proc/net/tcp").read_text().splitlines()
            if " 0A " in line
        ]
        self.assertEqual({each.split(":")[0] for each in listeners}, {"0100007F"})
        self.assertEqual(self.call("ip", "-brief", "link", "show", "up").split()[0::4], ["lo"])
        self.assertEqual(socket.gethostname(), "localhost")

    def test_the_merged_plan_is_the_whole_one_and_options_reach_both_jobs(self):
        output = self.submit_plan("--wait", "--", "--partition", "other", "--comment=a b; c")
        self.assertIn("plan for sm_90", output)
        self.assert_merged_is_the_plan()
        for job in re.findall(r"Job (\d+):", output):
            self.assertRegex(
                self.call("scontrol", "show", "job", job), r"(?s)Partition=other.*Comment=a b; c"
            )
        self.assertEqual(
            sorted(each.name for each in (self.root / OUT / "logs").iterdir()),
            ["merge.log", "shard-1.log", "shard-2.log", "shard-3.log"],
        )

    def test_a_task_that_is_cancelled_and_requeued_still_counts(self):
        array = self.submit_held(1, 2)
        self.call("scancel", f"{array}_1")
        wait_until(
            lambda: self.cluster.state_of(f"{array}_1") == "CANCELLED", "the task was not cancelled"
        )
        (self.root / "hold-1").unlink()
        self.requeue(f"{array}_1")
        (self.root / "hold-2").unlink()
        self.assert_merged_is_the_plan()
        self.assertIn("Restarts=1", self.call("scontrol", "show", "job", f"{array}_1"))

    def test_the_merge_names_a_cancelled_shard_and_resume_submits_that_alone(self):
        self.call("scancel", f"{self.submit_held(2)}_2")
        self.cluster.drain()
        self.assertIn(
            "error: shard 2/3 is missing\n", (self.root / OUT / "logs/merge.log").read_text()
        )
        self.assertIn("--resume", self.submit_plan(status=2))
        (self.root / "hold-2").unlink()
        self.assertIn("shards 2 of 3", self.submit_plan("--resume", "--wait"))
        self.assert_merged_is_the_plan()

    def test_a_requeued_run_resumes(self):
        self.program = BUILD / "tests/scripted/launchtune"
        self.write("stall", "")
        output = self.submit(
            "--shards", "1", "--", "--gres=none", SCRIPT_STALL="96", SCRIPT_STALL_WHILE="stall"
        )
        wait_until((self.root / "stalled").exists, "the task did not reach the second kernel")
        (self.root / "stall").unlink()
        self.requeue(re.search(r"Job (\d+): shards", output)[1] + "_1")
        self.call(self.program, "run", "tune.yaml", "--out", "whole")
        self.cluster.drain()
        after = (self.root / OUT / "logs/shard-1.log").read_text().split("resuming the run")[1]
        self.assertNotIn("one n=1: checking", after)
        merged, whole = (
            json.loads((self.root / each / "run.json").read_text()) for each in [OUT, "whole"]
        )
        self.assertEqual(
            *([sweep["verdict"] for sweep in run["sweeps"]] for run in [merged, whole])
        )

    def test_what_slurm_refuses_is_shown_and_leaves_nothing(self):
        self.assertIn(
            "invalid partition", self.submit_plan("--", "--partition=nowhere", status=3).lower()
        )
        self.assertIn(
            "generic resource", self.submit(status=3)
        )  # a run asks for a GPU, and this cluster has none
        self.assertFalse((self.root / OUT).exists())


if __name__ == "__main__":
    enter_namespace()
    main()

"""A one-node Slurm cluster with its own munge, all in one folder. It needs root, in a network
namespace of its own.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time

from workspace import SKIPPED

PATH = os.environ["PATH"] + ":/usr/sbin"
CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=100
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
"""


def enter_namespace():
    """Starts this script again where the only interface is loopback, and where every process ends
    with it.
    """
    if os.environ.get("LAUNCHTUNE_IN_NAMESPACE"):
        socket.sethostname("localhost")
        subprocess.run(["ip", "link", "set", "lo", "up"], env={"PATH": PATH}, check=True)
        # The C library resolves no name, as Slurm asks it to, on a machine whose only address is
        # 127.0.0.1.
        subprocess.run(
            ["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], env={"PATH": PATH}, check=True
        )
        return
    unshare = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child"]
    missing = [
        name
        for name in ["sbatch", "slurmctld", "slurmd", "munged", "ip"]
        if not shutil.which(name, path=PATH)
    ]
    if (
        missing
        or subprocess.run([*unshare, "true"], capture_output=True, check=False).returncode != 0
    ):
        print(f"Skipped: {' '.join(missing) or 'the right to make namespaces'} is missing.")
        sys.exit(SKIPPED)
    # The shell is the namespace's first process, and reaps those that Slurm detaches.
    os.execvpe(
        "unshare",
        [*unshare, "bash", "-c", '"$@"; exit $?', "-", sys.executable, "-B", *sys.argv],
        {**os.environ, "LAUNCHTUNE_IN_NAMESPACE": "1"},
    )


def wait_until(holds, what):
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.daemons = []
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": PATH}

    def start(self):
        folder = self.folder
        folder.chmod(0o755)
        (folder / "slurm.conf").write_text(CONFIG.format(folder))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        places = [f"--{kind}-file={folder}/munge.{kind}" for kind in ["key", "pid", "seed", "log"]]
        self.spawn("munged", "--foreground", f"--socket={folder}/munge.socket", *places)
        wait_until((folder / "munge.socket").exists, "munged did not start")
        self.spawn("slurmctld", "-D")
        self.spawn("slurmd", "-D", "-N", "localhost")
        try:
            wait_until(
                lambda: "idle" in self.ask("sinfo", "--noheader", "--format=%T"),
                "the node did not come up",
            )
        except TimeoutError:
            print((folder / "daemons.log").read_text())
            raise

    def spawn(self, *command):
        with (self.folder / "daemons.log").open("a") as log:
            self.daemons.append(
                subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
            )

    def ask(self, *command):
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=False
        ).stdout

    def state_of(self, job):
        return self.ask(
            "squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job}"
        ).strip()

    def drain(self):
        wait_until(lambda: not self.ask("squeue", "--noheader"), "the queue did not empty")

    def stop(self):
        for daemon in reversed(self.daemons):
            daemon.send_signal(signal.SIGTERM)
            try:
                daemon.wait(10)
            except subprocess.TimeoutExpired:
                daemon.kill()
                daemon.wait()

"""A user's folder outside the checkout, for the tests that drive whole projects."""

import os
import pathlib
import subprocess
import sys
import tarfile
import tempfile
import unittest

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("LAUNCHTUNE_BUILD", CHECKOUT / "build"))
SKIPPED = 77


class Workspace(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = pathlib.Path(folder.name).resolve()
        self.cwd = self.root
        self.environment = {**os.environ, "LAUNCHTUNE_CACHE_DIR": str(self.root / "cache")}
        self.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = str(len(os.sched_getaffinity(0)))

    def call(self, *arguments, status=0, **environment):
        """Returns all that the program printed. `status=None` expects any failure."""
        done = subprocess.run(
            [str(each) for each in arguments],
            cwd=self.cwd,
            env={**self.environment, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if status is None:
            self.assertNotEqual(done.returncode, 0, done.stdout)
        else:
            self.assertEqual(done.returncode, status, f"{arguments}\n{done.stdout}")
        return done.stdout

    def write(self, name, text):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def edit(self, name, old, new):
        text = (self.cwd / name).read_text()
        self.assertIn(old, text)
        self.write(name, text.replace(old, new))

    def unpack_tarball(self):
        """Returns the tree of LAUNCHTUNE_TARBALL, or of one made from the build, at a path with a
        space.
        """
        packed = os.environ.get("LAUNCHTUNE_TARBALL")
        if not packed:
            self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.root / "package")
            (packed,) = (self.root / "package").glob("*.tar.gz")
        with tarfile.open(packed) as archive:
            (top,) = {name.split("/")[0] for name in archive.getnames()}
        self.call("tar", "-xf", packed, "-C", self.root)
        return (self.root / top).rename(self.root / "some prefix")


def main():
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)

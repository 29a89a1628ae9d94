"""launchtune as a tarball and through FetchContent, used where neither its checkout nor its build
tree is.
"""

import json
import shutil
import subprocess

from workspace import BUILD, CHECKOUT, Workspace, main

KERNEL = (
    "__global__ void twice(float* data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }\n"
)
CONFIG = """kernels:
  - {name: twice, source: k.cu, threads: 1024, baseline: {block: 256},
     sweep: {block: 128, maxrregcount: none},
     args: [{name: data, type: float, count: 1024}], compile: {compiler: %s}}
"""


class Installed(Workspace):
    def plans_elsewhere(self, *program):
        self.cwd = self.root / "unrelated"
        self.write("k.cu", KERNEL)
        del self.environment["CUDACXX"]
        for compiler in ["nvrtc", "nvcc"]:
            self.write("k.yaml", CONFIG % compiler)
            plan = json.loads(
                self.call(*program, "plan", "k.yaml", "--arch", "sm_90", "--json", "--quiet")
            )
            rows = plan["sweeps"][0]["configurations"]
            self.assertEqual(
                [(row["status"], row["compiler"]) for row in rows], [("planned", compiler)] * 2
            )


class Tarball(Installed):
    def without_checkout(self):
        """A command prefix under which the checkout and the build are empty folders, where the
        system allows that.
        """
        script = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
        prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "-", BUILD, CHECKOUT]
        works = subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode == 0
        print(
            "The checkout is hidden."
            if works
            else "The checkout cannot be hidden; only its mention is tested."
        )
        return prefix if works else []

    def test_it_runs_from_anywhere_and_knows_nothing_of_the_checkout(self):
        prefix = self.unpack_tarball()
        own_toolkit = (CHECKOUT / ".toolkit").exists()
        for file in prefix.rglob("*"):
            if file.is_file():
                text = file.read_bytes().replace(bytes(CHECKOUT / ".toolkit"), b"")
                self.assertNotIn(bytes(CHECKOUT) + b"/", text, file)
        for program in ["launchtune", "launchtune-worker"]:
            for line in self.call("ldd", prefix / "bin" / program).splitlines():
                if any(name in line for name in ["benchmark", "fmt", "yaml", "crypto"]):
                    self.assertIn(str(prefix), line)
        self.plans_elsewhere(
            *([] if own_toolkit else self.without_checkout()), prefix / "bin/launchtune"
        )

        script = (
            'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
            '_launchtune; echo "${COMPREPLY[*]}"'
        )
        for words, expected in [
            (["ex"], "export"),
            (["export", "--che"], "--check"),
            (["run", "--out", ""], ""),
            (["run", "--counters", ""], "auto off required"),
            (["completion", "z"], "zsh"),
        ]:
            completion = prefix / "share/bash-completion/completions/launchtune"
            self.assertEqual(
                self.call("bash", "-c", script, "-", completion, "launchtune", *words).strip(),
                expected,
            )


class FetchContent(Installed):
    def test_it_builds_from_a_git_url_even_without_cupti(self):
        self.cwd = self.root / "repository"
        for name in [
            "autotuner",
            "cmake",
            "configs",
            "docs",
            "examples",
            "kernels",
            "schema",
            "scripts",
        ]:
            shutil.copytree(CHECKOUT / name, self.cwd / name)
        for name in ["CMakeLists.txt", "CONTRIBUTING.md", "README.md"]:
            shutil.copy(CHECKOUT / name, self.cwd)
        self.call("git", "init", "--quiet")
        self.call("git", "add", ".")
        self.call(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "--quiet",
            "-m",
            "All",
        )

        self.cwd = self.root / "user"
        self.write("k.cu", KERNEL)
        self.write("k.yaml", CONFIG % "auto")
        self.write(
            "CMakeLists.txt",
            f"""cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX CUDA)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(FetchContent)
FetchContent_Declare(launchtune GIT_REPOSITORY file://{self.root}/repository GIT_TAG HEAD)
FetchContent_MakeAvailable(launchtune)
add_library(kernels k.cu)
launchtune_add_tuning(tune CONFIG k.yaml)
""",
        )
        # One file for each target, unoptimised, builds in a third of the time.
        said = self.call(
            "cmake",
            "-S",
            ".",
            "-B",
            "build",
            "-G",
            "Ninja",
            "-DCMAKE_CUDA_ARCHITECTURES=90",
            "-DCMAKE_UNITY_BUILD=ON",
            "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
            "-DLAUNCHTUNE_CUPTI=OFF",
            "-DLAUNCHTUNE_INSTALL=ON",
        )
        self.assertIn("built without CUPTI", said)
        self.assertIn("2 planned", self.call("cmake", "--build", "build", "--target", "tune-plan"))
        self.call("cmake", "--install", "build", "--prefix", self.root / "prefix")
        shutil.rmtree(self.root / "repository")
        shutil.rmtree(self.root / "user")
        self.plans_elsewhere(self.root / "prefix/bin/launchtune")
        self.assertIn(
            "no achieved occupancy", self.call(self.root / "prefix/bin/launchtune", "doctor")
        )


if __name__ == "__main__":
    main()

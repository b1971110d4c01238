"""What a build decides before it compiles: how many compilers run, and whether nvcc will do."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLCHAIN = Path(__file__).resolve().parents[2] / "toolchain"
GIB = 2**30
Outcome = subprocess.CompletedProcess[str]


class Configuring(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)

    def put(self, name: str, text: object) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")
        file.chmod(0o755)
        return file

    def run_with(self, *command: str | Path, jobs: str = "") -> Outcome:
        path = f"{self.root}/bin:{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "SWATHE_JOBS": jobs}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def count_jobs(self, jobs: str = "") -> Outcome:
        return self.run_with(TOOLCHAIN / "lib/count-jobs", self.root, jobs=jobs)

    def configure(self, *options: str, jobs: str = "") -> Outcome:
        self.put("main.cpp", "int main() {}")
        self.put(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.22)\nproject(small CXX)\n"
            f'include("{TOOLCHAIN}/cmake/Compilers.cmake")\nadd_executable(small main.cpp)',
        )
        cmake = (os.environ.get("CMAKE", "cmake"), "-G", "Ninja", "-DCMAKE_CXX_COMPILER_WORKS=ON")
        return self.run_with(*cmake, "-S", self.root, "-B", self.root / "out", *options, jobs=jobs)

    def test_each_compiler_has_a_core_and_two_gibibytes(self) -> None:
        self.put("bin/nproc", "#!/bin/sh\necho 6")
        self.assertEqual(self.count_jobs().stdout, "6\n")
        for available_gib, jobs in ((1, 1), (3, 1), (7, 3), (60, 6)):
            self.put("proc/meminfo", f"MemFree: 9 kB\nMemAvailable: {available_gib * 2**20} kB")
            self.assertEqual(self.count_jobs().stdout, f"{jobs}\n")
        for limit, jobs in (("max", 6), (4 * GIB, 2)):
            self.put("sys/fs/cgroup/memory.max", limit)
            self.assertEqual(self.count_jobs().stdout, f"{jobs}\n")

    def test_the_user_may_name_any_number_from_one(self) -> None:
        self.assertEqual(self.count_jobs("40").stdout, "40\n")
        for jobs in ("0", "many"):
            refusal = self.count_jobs(jobs)
            self.assertEqual(refusal.returncode, 2)
            self.assertIn("SWATHE_JOBS", refusal.stderr)

    def test_plain_cmake_holds_ninja_to_that_number(self) -> None:
        result = self.configure("-DSWATHE_CUDA=OFF", jobs="3")
        self.assertEqual(result.returncode, 0, result.stderr)
        rules = (self.root / "out/CMakeFiles/rules.ninja").read_text()
        self.assertRegex(rules, r"pool compilers\n +depth = 3\n")
        steps = (self.root / "out/build.ninja").read_text()
        self.assertEqual(len(re.findall(r"pool = compilers\n", steps)), 2)

    def test_the_cuda_of_jetpack_6_0_is_refused_with_the_way_out(self) -> None:
        nvcc = self.put("nvcc", "#!/bin/sh\necho Cuda compilation tools, release 12.2, V12.2.140")
        refusal = self.configure(f"-DCMAKE_CUDA_COMPILER={nvcc}")
        self.assertNotEqual(refusal.returncode, 0)
        for words in ("is 12.2", "JetPack 6.1", "-DSWATHE_CUDA=OFF"):
            self.assertIn(words, " ".join(refusal.stderr.split()))
        self.assertEqual(self.configure("-DSWATHE_CUDA=OFF").returncode, 0)


if __name__ == "__main__":
    unittest.main()

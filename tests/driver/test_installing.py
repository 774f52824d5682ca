"""An installed Penumbra, moved elsewhere, builds a user's project in each usual way."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from workspace import BUILD, HEADER, MPIEXEC, Workspace

CHECKOUT = Path(__file__).resolve().parents[2]

MAKEFILE = """\
CFLAGS = -O2 -MMD -MP
main: main.o
-include main.d
"""

PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(user C)
add_executable(main main.c)
"""


class Installed(Workspace):
    prefix: Path

    @classmethod
    def setUpClass(cls) -> None:
        temporary = tempfile.TemporaryDirectory()
        cls.addClassCleanup(temporary.cleanup)
        first = Path(temporary.name) / "first"
        subprocess.run(["cmake", "--install", BUILD, "--prefix", first], check=True)
        first.parent.chmod(0o755)
        cls.prefix = first.rename(first.parent / "moved here")

    def setUp(self) -> None:
        super().setUp()
        self.become_ordinary_user()
        self.env["PATH"] = f"{self.prefix}/bin:{self.env['PATH']}"

    def test_nothing_points_into_the_checkout(self) -> None:
        said = self.attempt("xmpcc", "-v", "main.c").stderr
        said += self.succeed("ldd", "a.out", self.prefix / "bin/xmpcc")
        said += self.succeed("readelf", "-d", self.prefix / "lib/libxmprt.so")
        self.assertIn(f"{self.prefix}/lib/libxmprt.so", said)
        for folder in (CHECKOUT, BUILD):
            self.assertNotIn(f"{folder}/", said)
        self.assertTrue((self.prefix / "share/man/man1/xmpcc.1").exists())

    def assert_builds_and_follows_headers(self, command: list[str], program: str) -> None:
        self.succeed(*command)
        self.assert_runs(program)
        self.write("grid.h", "#define N 4\n" + HEADER)
        self.succeed(*command)
        self.assert_runs(program, 6)

    def test_make(self) -> None:
        self.write("Makefile", MAKEFILE)
        self.assert_builds_and_follows_headers(["make", "CC=xmpcc"], "main")

    def test_as_cmakes_c_compiler(self) -> None:
        self.write("CMakeLists.txt", PROJECT)
        log = self.succeed("cmake", "-B", "out", "-DCMAKE_C_COMPILER=xmpcc")
        self.assertIn("Detecting C compiler ABI info - done", log)
        self.assert_builds_and_follows_headers(["cmake", "--build", "out"], "out/main")

    def test_find_package(self) -> None:
        self.write(
            "CMakeLists.txt",
            PROJECT + "find_package(Penumbra 0.1 REQUIRED)\npenumbra_enable_xmp(main)\n",
        )
        self.succeed("cmake", "-B", "out", "-G", "Ninja")
        self.assert_builds_and_follows_headers(["cmake", "--build", "out"], "out/main")


class Packaged(Workspace):
    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "not a Debian system")
    def test_debian_package(self) -> None:
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        (package,) = self.folder.glob("penumbra_*.deb")
        depends = self.succeed("dpkg-deb", "--field", package, "Depends")
        for name in (
            "gcc",
            "libclang-cpp19",
            "libclang-common-19-dev",
            "libantlr4",
            "libfmt",
            "mpi",
        ):
            self.assertIn(name, depends)
        self.succeed("dpkg-deb", "--extract", package, "root")
        self.become_ordinary_user()
        self.succeed("root/usr/bin/xmpcc", "main.c")
        self.assert_runs("a.out")
        self.assertTrue(self.exists("root/usr/share/man/man1/xmpcc.1"))
        self.succeed(
            "root/usr/bin/xmpcc", "-shared", "-fPIC", "-Dmain=add_up", "main.c", "-o", "f.so"
        )
        self.env["PYTHONPATH"] = "root/usr/lib/python3/dist-packages"
        script = f"import xmp; xmp.Lib('f.so').spawn(2, 'add_up', launcher=[{MPIEXEC!r}])"
        self.assertEqual(self.succeed("/usr/bin/python3", "-c", script), "45 on 2\n")


class OtherMpi(Workspace):
    @unittest.skipUnless(os.environ.get("PENUMBRA_THOROUGH"), "builds the runtime again")
    def test_runtime_alone_against_mpich(self) -> None:
        self.succeed(
            *("cmake", "-S", CHECKOUT, "-B", "out", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"),
            *("-DPENUMBRA_COMPILER=OFF", "-DPENUMBRA_TESTS=OFF", "-DMPI_C_COMPILER=mpicc.mpich"),
        )
        self.succeed("cmake", "--build", "out")
        self.succeed("cmake", "--install", "out", "--prefix", self.folder / "mpich runtime")
        self.succeed(BUILD / "bin/xmpcc", "--runtime=mpich runtime", "--cc=clang-19", "main.c")
        self.assertIn("clang version", self.read("a.out"))
        self.assert_runs("a.out", launcher="mpirun.mpich")


if __name__ == "__main__":
    unittest.main()

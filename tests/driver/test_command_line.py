"""xmpcc as a Makefile, a shell or a configure script sees it."""

import os
import shlex
import signal
import subprocess
import time
import unittest

from workspace import BUILD, HEADER, PROGRAM, Workspace

XMPCC = BUILD / "bin" / "xmpcc"
BAD_DIRECTIVE = "#pragma xmp nodse p[*]\n"


class CommandLine(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.scratch = self.folder / "scratch space"
        self.scratch.mkdir()
        self.env["TMPDIR"] = str(self.scratch)

    def assert_scratch_is_clean(self) -> None:
        self.assertEqual(list(self.scratch.glob("xmpcc*")), [])

    def xmpcc(self, *arguments: str, stdin: str = "") -> str:
        result = self.attempt(XMPCC, *arguments, stdin=stdin)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assert_scratch_is_clean()
        return result.stdout

    def assert_refused(self, message: str, *arguments: str, stdin: str = "") -> None:
        result = self.attempt(XMPCC, *arguments, stdin=stdin)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr)
        self.assertNotIn(str(self.scratch), result.stderr)
        self.assert_scratch_is_clean()

    def test_builds_from_sources_objects_archives_and_response_files(self) -> None:
        self.write("a b/it's-1.c", '#include "../grid.h"\nconst char *text = TEXT;\n')
        self.write("plain.c", "#include <math.h>\ndouble root(double x) { return cbrt(x); }\n")
        self.write("flags", "-O2 '-DN=(2 + 3)'\n")
        self.xmpcc("-c", "a b/it's-1.c", '-DTEXT="$x `y` \\"z\\""', "-o", "text.obj")
        self.assertIn('$x `y` "z"', self.read("text.obj"))
        self.xmpcc("-c", "plain.c")
        self.succeed("ar", "rc", "libplain.a", "plain.o")
        self.xmpcc(
            "@flags", "main.c", "text.obj", "-u", "root", "-L", ".", "-lplain", "-o", "my app"
        )
        self.assert_runs("my app", 10)

    def test_another_compiler(self) -> None:
        self.xmpcc("--cc=clang-19", "-Wall", "-Wextra", "-Werror", "main.c", "-lm")
        self.assertIn("clang version", self.read("a.out"))
        self.assert_runs("a.out")
        self.assertEqual(self.xmpcc("--cc=clang-19", "--show-optimization-flags"), "\n")
        self.assertIn("-fvect-cost-model", self.xmpcc("--cc=gcc", "--show-optimization-flags"))

    def test_shared_library(self) -> None:
        self.write("caller.c", "int work(void);\nint main(void) { return work(); }\n")
        self.xmpcc("-fPIC", "-shared", "-Dmain=work", "main.c", "-o", "libwork.so")
        self.xmpcc("caller.c", "./libwork.so")
        self.assert_runs("a.out")

    def test_stages(self) -> None:
        self.assertEqual(self.xmpcc("-E", "-P", "-", stdin="_XCALABLEMP\n").strip(), "1")
        self.xmpcc("-S", "main.c")
        self.assertIn("xmprt_", self.read("main.s"))
        self.xmpcc("--translate", "main.c", "-o", "out.c")
        self.assertIn("xmprt_", self.read("out.c"))
        self.assertEqual(self.xmpcc("--translate", "main.c"), self.read("out.c"))
        self.xmpcc("-fsyntax-only", "main.c")
        self.assertIn("mpicc", self.attempt(XMPCC, "-###", "main.c").stderr)
        self.assertFalse(self.exists("main.o") or self.exists("a.out"))

    def test_file_without_xmp_is_left_to_the_c_compiler(self) -> None:
        text = "int f(int x) { int nested(void) { return x; } return nested(); }\n"
        self.write("gnu.c", text)
        self.xmpcc("--cc=gcc", "-c", "gnu.c")
        self.assertEqual(self.xmpcc("--translate", "gnu.c"), text)

    def test_standard_input_and_other_suffixes(self) -> None:
        self.xmpcc("-x", "c", "-", "-c", "-o", "piped.o", stdin=PROGRAM)
        self.write("main.xmp", PROGRAM)
        self.xmpcc("-xc", "main.xmp", "-c")
        self.assertIn("xmprt_", self.read("piped.o"))
        self.assertIn("xmprt_", self.read("main.o"))
        self.assert_refused("<stdin>:2:", "-xc", "-c", "-", stdin="\n" + BAD_DIRECTIVE)

    def test_forced_and_system_includes(self) -> None:
        self.write("system/size.h", "#define N 4\n")
        self.xmpcc("-isystem", "system", "-include", "size.h", "main.c")
        self.assert_runs("a.out", 6)

    def test_dependencies_name_the_users_files(self) -> None:
        self.write("a b/f.c", '#include "g$.h"\n')
        self.write("a b/g$.h", HEADER)
        self.xmpcc("-MMD", "-MP", "-c", "a b/f.c", "-o", "f.c.o")
        rule = "a\\ b/f.c a\\ b/g$$.h"
        self.assertEqual(self.read("f.c.d").replace("\n\n", "\n"), f"f.c.o: {rule}\na\\ b/g$$.h:\n")
        self.assertEqual(self.xmpcc("-MM", "-MT", "x", "a b/f.c"), f"x: {rule}\n")
        self.xmpcc("-MD", "-MF", "all", "main.c", "-o", "app")
        self.assertRegex(self.read("all"), r"(?s)^app: main\.c .*stdio\.h.*grid\.h")

    def test_objects_name_the_source_and_are_reproducible(self) -> None:
        self.xmpcc("-g", "-c", "main.c", "-o", "one.o")
        self.xmpcc("-g", "-c", "main.c", "-o", "two.o")
        self.assertNotIn("scratch space", self.read("one.o"))
        self.assertIn("main.c", self.read("one.o"))
        self.assertEqual((self.folder / "one.o").read_bytes(), (self.folder / "two.o").read_bytes())

    def test_coverage_notes_lie_beside_the_program(self) -> None:
        self.xmpcc("--cc=gcc", "--coverage", "main.c", "-o", "app")
        self.assertTrue(self.exists("app-main.gcno"))

    def test_failure_leaves_no_output(self) -> None:
        self.write("directive.c", BAD_DIRECTIVE)
        self.write("plain.c", "int f(void) { return missing; }\n")
        self.write("link.c", "int missing(void);\nint main(void) { return missing(); }\n")
        for source, flags in [
            ("directive.c", "-c"),
            ("directive.c", "--translate"),
            ("plain.c", "-c"),
            ("plain.c", "-O1"),
            ("link.c", "-O1"),
        ]:
            with self.subTest(source=source, flags=flags):
                self.write("out", "stale")
                result = self.attempt(XMPCC, flags, source, "-o", "out")
                self.assertEqual(result.returncode, 1)
                self.assertIn(source, result.stderr)
                self.assertFalse(self.exists("out"))
        self.assert_refused("directive.c:1:", "-c", "-MD", "directive.c", "main.c")
        self.assertEqual(sorted(p.name for p in self.folder.glob("*.[od]")), ["main.d", "main.o"])

    def test_mistakes_on_the_command_line_cost_no_source(self) -> None:
        self.assert_refused("would overwrite an input", "--translate", "main.c", "-o", "./main.c")
        self.assert_refused("'main': No such file", "-o", "main.c", "main")
        self.assert_refused("no input files", "-o", "main.c")
        self.assert_refused("-fno-such-flag", "-fno-such-flag", "-c", "main.c")
        self.assert_refused("no/out.c", "--translate", "main.c", "-o", "no/out.c")
        self.assert_refused("No space left", "--translate", "main.c", "-o", "/dev/full")
        self.assert_refused("no Penumbra runtime in 'nowhere'", "--runtime=nowhere", "main.c")
        self.assertEqual(self.read("main.c"), PROGRAM)

    def test_signal_removes_temporaries_and_output(self) -> None:
        self.env["PATH"] += f":{self.folder}"
        self.write(
            "slow",
            '#!/bin/sh\ncase "$*" in *-dM*) exec gcc "$@";; esac\n'
            "echo half > main.o; exec sleep 60\n",
        )
        (self.folder / "slow").chmod(0o755)
        command = [str(XMPCC), "--cc=slow", "-c", "main.c"]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, start_new_session=True
        ) as job:
            while job.poll() is None and not self.exists("main.o"):
                time.sleep(0.01)
            os.killpg(job.pid, signal.SIGTERM)
        self.assertEqual(job.returncode, -signal.SIGTERM)
        self.assertFalse(self.exists("main.o"))
        self.assert_scratch_is_clean()

    def test_parallel_compiles_of_one_file_do_not_collide(self) -> None:
        self.write("f.c", HEADER + "const char *text = TEXT;\n")
        jobs = [
            subprocess.Popen(
                [XMPCC, f'-DTEXT="text {n}"', "-c", "f.c", "-o", f"{n}.o"],
                cwd=self.folder,
                env=self.env,
            )
            for n in range(4)
        ]
        for n, job in enumerate(jobs):
            self.assertEqual(job.wait(), 0)
            self.assertIn(f"text {n}", self.read(f"{n}.o"))

    def test_omni_makefiles(self) -> None:
        self.xmpcc("--tmp", "--debug", "-c", "main.c")
        self.assertEqual(self.read("__omni_tmp__main.c"), self.read("__omni_tmp__/main.c"))
        settings = dict(word.split("=", 1) for word in shlex.split(self.xmpcc("--show-env")))
        self.assertTrue(os.path.exists(settings["OMNI_HOME"] + "/include/xmp.h"))
        self.succeed(
            settings["OMNI_MPICC_CMD"], "main.o", *shlex.split(settings["OMNI_LINKER_OPT"])
        )
        self.assert_runs("a.out")

    def test_what_configure_scripts_ask(self) -> None:
        self.assertRegex(self.xmpcc("--version"), r"^xmpcc \(Penumbra\) \d")
        self.assertIn("--translate", self.xmpcc("--help"))
        self.assertRegex(self.xmpcc("-dumpversion"), r"^\d")
        self.assertEqual(self.attempt(XMPCC, "-v").returncode, 0)
        self.assertNotEqual(self.attempt(XMPCC, "-qversion").returncode, 0)
        self.write("conftest.c", "#include <ac_nonexistent.h>\n")
        self.assert_refused("ac_nonexistent.h", "-E", "conftest.c")
        self.write("conftest.c", "char cos(); int main(void) { cos(); return 7; }\n")
        self.xmpcc("-w", "conftest.c")
        self.assertEqual(self.attempt("./a.out").returncode, 7)


if __name__ == "__main__":
    unittest.main()

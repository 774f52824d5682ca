"""The translator sees the program that the C compiler sees, and build tools take xmpcc for it."""

import platform
import resource
import subprocess
import unittest
from pathlib import Path

from workspace import BUILD, HEADER, PROGRAM, Workspace

XMPCC = BUILD / "bin" / "xmpcc"
PROGRAMS = Path(__file__).parents[1] / "programs" / "translation"
COMPILERS = ("--cc=gcc", "--cc=clang-19")
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "the flags are those of x86-64")


def with_row(length: str, above: str = "") -> str:
    """A file that compiles only if the translator and the C compiler agree on `length`."""
    return f"{above}\n{HEADER}int u[N][{length}];\n#pragma xmp align u[i][*] with t[i]\n"


class BackEnd(Workspace):
    def xmpcc(self, *arguments: str | Path) -> str:
        return self.succeed(XMPCC, *arguments)

    def assert_agree(self, source: str, *flags: str) -> None:
        self.write("row.c", source)
        self.xmpcc(*flags, "-fsyntax-only", "row.c")

    def test_a_disagreement_is_an_error(self) -> None:
        self.write("library/lanes.h", "#define LANES (__GNUC__)\nenum { lanes = LANES };\n")
        self.write("row.c", with_row("lanes", "#include <lanes.h>"))
        result = self.attempt(XMPCC, "--cc=gcc", "-isystem", "library", "-c", "row.c")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"(?s)see different types for u.*")
        self.assertIn("row.c:9", result.stderr)

    def test_every_way_to_define_a_macro(self) -> None:
        self.write("five.h", "#define M 5\n")
        source = with_row("M", "#ifndef M\n#define M 2\n#endif")
        for flags in [
            "-Wp,-DX,-D,M=5",
            "-Wp,-UM -DM=5",
            "-Xpreprocessor -imacros -Xpreprocessor five.h",
            "-Wp,-MD,row.d,-include,five.h",
            "--define-macro M=5",
            "--include=five.h",
        ]:
            with self.subTest(flags=flags):
                self.assert_agree(source, *flags.split())

    def test_feature_tests_have_the_compilers_answers(self) -> None:
        tests = [
            "__has_builtin(__builtin_nontemporal_store)",
            "__has_builtin(__builtin_shuffle)",
            "HAS(NO_IPA)",
            "__has_c_attribute(gnu::noipa)",
            "defined __has_warning",
            "__has_feature(c_atomic)",
            "__has_include(<arm_acle.h>) + __has_include(<cpuid.h>) == 2",
            "defined __NO_INLINE__",
            "defined CMPLX",
        ]
        above = "#include <complex.h>\n#define HAS(x) __has_attribute(x)\n#define NO_IPA noipa\n"
        above += "#ifndef __has_feature\n#define __has_feature(x) 0\n#endif\nenum { bits = 1\n"
        above += "".join(f"#if {test}\n+ {2 << n}\n#endif\n" for n, test in enumerate(tests))
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.assert_agree(with_row("bits", above + "};"), compiler, "-O2")

    def test_headers_are_found_from_where_they_were_written(self) -> None:
        self.write("size.h", "#error this is not beside the header\n")
        self.write("part/near.h", "#define NEAR 2\n")
        self.write("other/size.h", "#define N (NEAR + 2)\n")
        self.write(
            "part/grid.h",
            '#define HAS(name) __has_include(name)\n#if __has_include("main.c")\n#error\n'
            '#elif HAS(\\\n"near.h")\n#include "near.h"\n#endif\n#include "size.h"\n' + HEADER,
        )
        self.write("main.c", PROGRAM.replace("grid.h", "part/grid.h"))
        self.xmpcc("-Iother", "main.c")
        self.assert_runs("a.out", 6)

    def test_directives_in_a_forced_include(self) -> None:
        self.write("first.h", "#pragma once\nenum { five = 5 };\n#define N five\n")
        self.write("grid.h", '#pragma once\n#include "first.h"\n' + HEADER)
        self.xmpcc("-include", "first.h", "-include", "grid.h", "-MMD", "-Werror", "main.c")
        self.assert_runs("a.out", 10)
        self.assertIn("first.h", self.read("main.d"))

    @on_x86
    def test_flags_that_change_types(self) -> None:
        self.write("library/simd.h", "#ifdef __AVX2__\n#define W 8\n#else\n#define W 4\n#endif\n")
        above = "#include <simd.h>\nstruct s { char c; long double x; enum { e } k; void *p; };"
        source = with_row("sizeof(struct s) + sizeof L'x' + ((char)-1 < 0) + W", above)
        for flag in [
            "-funsigned-char",
            "-fshort-wchar",
            "-mlong-double-64",
            "-march=haswell",
            "-m32",
        ]:
            with self.subTest(flag=flag):
                self.assert_agree(source, "--cc=gcc", "-isystem", "library", flag)

    def test_another_target(self) -> None:
        source = with_row("sizeof(_Float128) + ((char)-1 < 0)", "#include <arm_neon.h>")
        source += "#include <math.h>\nchar c;\nvoid f(void) {\n#pragma xmp reduction(max:c)\n}\n"
        self.assert_agree(source, "--cc=aarch64-linux-gnu-gcc")
        self.assertIn("UINT8", self.xmpcc("--cc=aarch64-linux-gnu-gcc", "--translate", "row.c"))

    def test_the_runtimes_types_keep_their_layout(self) -> None:
        self.write(
            "f.c", with_row("sizeof(struct s)", "struct s { char c; long n; enum { e } k; };")
        )
        for flags in [
            "--cc=gcc -fpack-struct -fshort-enums",
            "--cc=gcc -fpack-struct=2",
            "--cc=clang-19 -fpack-struct -fshort-enums",
        ]:
            with self.subTest(flags=flags):
                self.xmpcc(*flags.split(), "-O1", "-Wall", "-Werror", "main.c", "f.c")
                self.assert_runs("a.out")

    def test_no_warnings_in_any_mode(self) -> None:
        warnings = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wcast-qual -Wcast-align -Werror"
        for flags in [
            "--cc=clang-19 -std=c23",
            "--cc=gcc -std=c99 -fxmp-check",
            "--cc=gcc -fxmp-optimize -fxmp-auto-reflect",
        ]:
            with self.subTest(flags=flags):
                source = PROGRAMS / "strict_warnings.c"
                self.xmpcc(*flags.split(), *warnings.split(), "-fsyntax-only", source)

    def test_preprocessed_output_is_the_whole_program(self) -> None:
        self.xmpcc("-DN=3+2", "-E", "-MMD", "main.c", "-o", "whole.i")
        self.assertRegex(self.read("whole.i"), r"#pragma xmp template t\[ ?3 ?\+ ?2 ?\]")
        self.assertEqual(self.read("whole.d"), "main.o: main.c grid.h\n")
        self.xmpcc("whole.i")
        self.assert_runs("a.out", 10)

    def test_ccache_sees_a_macro_that_only_a_directive_uses(self) -> None:
        self.env["CCACHE_DIR"] = str(self.folder / "cache")
        self.write("grid.c", HEADER)
        for size in (4, 5):
            self.succeed("ccache", XMPCC, f"-DN={size}", "-c", "grid.c", "-o", f"{size}.o")
        self.assertNotEqual(self.read("4.o"), self.read("5.o"))

    def test_meson(self) -> None:
        self.write("meson.build", "project('sum', 'c')\nexecutable('sum', 'main.c')\n")
        self.env["CC"] = str(XMPCC)
        self.succeed("meson", "setup", "build")
        self.succeed("ninja", "-C", "build")
        self.assert_runs("build/sum")

    def test_limit_on_address_space(self) -> None:
        subprocess.run(
            [XMPCC, "-c", "main.c"],
            cwd=self.folder,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (800 << 20, 800 << 20)),
            check=True,
        )
        self.assertIn("xmprt_", self.read("main.o"))

    def test_other_linkers(self) -> None:
        self.write(
            "own.c",
            "#include <xmp.h>\nint work(void);\nint main(void) {\n  int started;\n"
            "  MPI_Initialized(&started);\n  MPI_Init(0, 0);\n  xmp_init(MPI_COMM_WORLD);\n"
            "  work();\n  xmp_finalize();\n  return MPI_Finalize() + started;\n}\n",
        )
        self.xmpcc("-c", "main.c", "own.c")
        self.xmpcc("-c", "main.c", "-Dmain=work", "-o", "work.o")
        self.succeed("ar", "rc", "main.a", "main.o")
        for linker in ("gold", "lld"):
            for inputs in (["main.a"], ["own.o", "work.o"]):
                with self.subTest(linker=linker, inputs=inputs):
                    self.xmpcc(f"-fuse-ld={linker}", "-Wl,--gc-sections", *inputs)
                    self.assert_runs("a.out")

    @on_x86
    def test_large_coarrays_link_in_the_medium_code_model(self) -> None:
        self.write(
            "large.c",
            "char a[3L << 30]:[*], b[3L << 30]:[*], c[1 << 17]:[*] = {1};\nstatic int small:[*];\n"
            "int main(void) { return a[0] + b[1] + c[2] + small:[0]; }\n",
        )
        for compiler in COMPILERS:
            with self.subTest(compiler=compiler):
                self.xmpcc(compiler, "-mcmodel=medium", "-Werror", "large.c")
                self.assertLess((self.folder / "a.out").stat().st_size, 1 << 20)


if __name__ == "__main__":
    unittest.main()

"""-fxmp-parallelize in whole projects: libraries of every kind, and runs that must stop."""

import os
import unittest

from workspace import BUILD, MPIEXEC, Workspace

XMPCC = BUILD / "bin" / "xmpcc"
FLAG = "-fxmp-parallelize"

CALLS_LIBRARY = """\
#include <stdio.h>
int work(void);
int main(void) {
  const int result = work();
  FILE *file = fopen(result == 5 ? "five" : "other", "a");
  fputs("once\\n", file);
  printf("%d\\n", result);
  return 0;
}
"""

APPENDS = """\
#include <fcntl.h>
#include <unistd.h>
int work(void) {
  const int file = open("journal", O_WRONLY | O_APPEND | O_CREAT, 0600);
  write(file, "line\\n", 5);
  return lseek(file, 0, SEEK_END);
}
int never_called(void) { return fork(); }
"""

# Only the launcher's own variable, read before the runtime starts, tells the ranks apart.
KNOWS_RANK = """\
#include <stdlib.h>
static int rank;
__attribute__((constructor)) static void look(void) {
  const char *text = getenv("OMPI_COMM_WORLD_RANK");
  rank = atoi(text ? text : getenv("PMI_RANK"));
}
int work(void) { return 5 + rank; }
"""


class SerialPrograms(Workspace):
    def setUp(self) -> None:
        super().setUp()
        self.write("main.c", CALLS_LIBRARY)

    def link_with_shared_library(self, source: str) -> None:
        self.write("work.c", source)
        self.succeed("cc", "-shared", "-fPIC", "-w", "work.c", "-o", "libwork.so", "-Wl,-z,now")
        self.succeed(XMPCC, FLAG, "main.c", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN")

    def assert_works_once(self, *command: str) -> None:
        self.assertEqual(self.succeed(*command), "5\n")
        self.assertEqual((self.read("journal"), self.read("five")), ("line\n", "once\n"))
        os.remove(self.folder / "journal")
        os.remove(self.folder / "five")

    def assert_stops(self, *texts: str) -> None:
        result = self.attempt(MPIEXEC, "-n", "2", "./a.out")
        self.assertNotEqual(result.returncode, 0)
        for text in texts:
            self.assertIn(text, result.stderr)

    def test_shared_library_has_its_effects_once(self) -> None:
        self.link_with_shared_library(APPENDS)
        self.assert_works_once(MPIEXEC, "-n", "3", "./a.out")
        self.assert_works_once("./a.out")

    def test_object_without_the_flag_is_a_library(self) -> None:
        self.write("work.c", APPENDS)
        self.succeed("cc", "-c", "-w", "work.c")
        self.succeed(XMPCC, FLAG, "main.c", "work.o", "-fuse-ld=gold")
        self.assert_works_once(MPIEXEC, "-n", "2", "./a.out")

    def test_cmake_project_with_a_static_library(self) -> None:
        self.write("work.c", APPENDS.replace("fork()", "0"))
        self.write(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(model C)\n"
            "add_library(work STATIC work.c)\n"
            "add_executable(model main.c)\ntarget_link_libraries(model work)\n",
        )
        self.env |= {"CC": f"xmpcc {FLAG}", "PATH": f"{XMPCC.parent}:{self.env['PATH']}"}
        self.succeed("cmake", "-B", "build", "-G", "Ninja")
        self.succeed("cmake", "--build", "build")
        self.assert_works_once(MPIEXEC, "-n", "2", "build/model")

    def test_refused_call_names_the_library(self) -> None:
        self.link_with_shared_library("#include <unistd.h>\nint work(void) { return fork(); }\n")
        self.assert_stops("libwork.so calls 'fork'")

    def test_ranks_that_part_ways_stop(self) -> None:
        self.link_with_shared_library(KNOWS_RANK)
        self.assert_stops("the ranks have parted ways", "'fopen' with different arguments")

    def test_link_needs_the_flag(self) -> None:
        self.write("main.c", "int main(void) { return 0; }\n")
        self.succeed(XMPCC, FLAG, "-c", "main.c")
        self.succeed(XMPCC, "main.o")
        self.assert_stops(f"must be linked with {FLAG}")

    def test_file_with_directives_is_refused(self) -> None:
        self.write("work.c", '#include "grid.h"\nint work(void) { return 5; }\n')
        self.succeed(XMPCC, "-c", "work.c")
        self.succeed(XMPCC, FLAG, "main.c", "work.o")
        self.assert_stops("one of its files uses XMP")


if __name__ == "__main__":
    unittest.main()

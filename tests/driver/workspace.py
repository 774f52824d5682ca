"""What the tests of xmpcc from outside share: a user's folder, and a small XMP program."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["PENUMBRA_BUILD"])
MPIEXEC = os.environ.get("MPIEXEC", "mpirun")
NOBODY = 65534

HEADER = """\
#ifndef N
#define N 10
#endif
#pragma xmp nodes p[*]
#pragma xmp template t[N]
#pragma xmp distribute t[block] onto p
"""

# Prints the sum of 0..N-1 and the number of nodes.
PROGRAM = """\
#include <stdio.h>
#include <xmp.h>
#include "grid.h"
int main(void) {
  int sum = 0;
#pragma xmp loop on t[i] reduction(+:sum)
  for (int i = 0; i < N; i++)
    sum += i;
  if (xmpc_node_num() == 0)
    printf("%d on %d\\n", sum, xmp_num_nodes());
  return 0;
}
"""


class Workspace(unittest.TestCase):
    """Each test starts in a new folder with an awkward name, holding main.c and grid.h."""

    def setUp(self) -> None:
        temporary = tempfile.TemporaryDirectory(prefix="user's files ")
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.env = dict(os.environ)
        self.user: int | None = None
        self.write("main.c", PROGRAM)
        self.write("grid.h", HEADER)

    def become_ordinary_user(self) -> None:
        """For the commands that follow, if the tests run as root."""
        if os.geteuid() == 0:
            self.user = NOBODY
            os.chown(self.folder, NOBODY, NOBODY)
            self.env |= {"HOME": str(self.folder), "PATH": "/usr/local/bin:/usr/bin:/bin"}

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace")

    def exists(self, name: str) -> bool:
        return (self.folder / name).exists()

    def attempt(self, *command: str | Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            user=self.user,
            group=self.user,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
            check=False,
        )

    def succeed(self, *command: str | Path, stdin: str = "") -> str:
        """Returns the standard output."""
        result = self.attempt(*command, stdin=stdin)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_runs(self, program: str, total: int = 45, launcher: str = MPIEXEC) -> None:
        self.assertEqual(self.succeed(launcher, "-n", "2", f"./{program}"), f"{total} on 2\n")

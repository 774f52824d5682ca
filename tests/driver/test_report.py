"""XMP_TUNING and XMP_REPORT, from outside."""

import fcntl
import json
import os
import re
import shutil
import socket
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

from workspace import BUILD, MPIEXEC, Workspace

XMPCC = BUILD / "bin" / "xmpcc"

# Arguments: rows and steps. It has halos, tiles and a gmove, or without its directives exchanges,
# tiles, a pipeline and a loop that cannot be divided.
PROGRAM = """\
#include <stdio.h>
#include <stdlib.h>
#ifdef _XCALABLEMP
#include <xmp.h>
#define ALLOCATE(a) xmp_malloc(xmp_desc_of(a), n, M)
#else
#define ALLOCATE(a) calloc(n, sizeof *a)
#endif
#define M 512
static double (*u)[M], (*v)[M], edge[8][M];
#pragma xmp nodes p[*]
#pragma xmp template t[:]
#pragma xmp distribute t[block] onto p
#pragma xmp align u[j][*] with t[j]
#pragma xmp align v[j][*] with t[j]
#pragma xmp shadow u[1][0]
int main(int argc, char **argv) {
  const int n = atoi(argv[1]), steps = atoi(argv[2]);
#pragma xmp template_fix t[n]
  u = ALLOCATE(u);
  v = ALLOCATE(v);
#pragma xmp loop on t[j]
  for (int j = 0; j < n; j++)
    for (int i = 0; i < M; i++)
      u[j][i] = (j * 7 + i) % 13;
  for (int step = 0; step < steps; step++) {
#pragma xmp reflect (u)
#pragma xmp loop on t[j]
    for (int j = 1; j < n - 1; j++) // <script>alert("é")</script>
      for (int i = 0; i < M; i++)
        v[j][i] = (u[j - 1][i] + u[j + 1][i]) / 2;
#pragma xmp loop on t[j]
    for (int j = 1; j < n - 1; j++)
      for (int i = 0; i < M; i++)
        u[j][i] = v[j][i];
  }
  for (int step = 0; step < steps / 4; step++) {
#ifdef _XCALABLEMP
#pragma xmp gmove
    edge[:][:] = u[n / 2 - 4:8][:];
#else
    for (int j = 1; j < n; j++)
      for (int i = 1; i < M; i++)
        u[j][i] = (u[j - 1][i] + u[j][i - 1]) / 2;
#endif
  }
  unsigned long sum = edge[3][3];
  for (long k = 0; k < 100000L * steps; k++) // undivided
    sum = sum * sum + k;
#pragma xmp loop on t[j] reduction(+:sum)
  for (int j = 0; j < n; j++)
    for (int i = 0; i < M; i++)
      sum += u[j][i] * 1e6;
#pragma xmp task on p[0]
  printf("%lu\\n", sum);
  return 0;
}
"""

SOURCE = "<script>\"é' &amp;.c"
ROWS, ENOUGH_STEPS, FEW_STEPS = 2048, 640, 16


class Runs(Workspace):
    def build(self, flag):
        serial = re.sub("#pragma xmp.*", "", PROGRAM)
        self.write(SOURCE, serial if flag == "-fxmp-parallelize" else PROGRAM)
        self.succeed(XMPCC, "-O2", "-w", flag, SOURCE, "-o", "heat")

    def launch(self, *, rows=ROWS, steps=FEW_STEPS, ranks=2, program="heat", **settings):
        """Returns the output, and the lines of stderr."""
        variables = [f"{name}={value}" for name, value in settings.items()]
        command = [MPIEXEC, "-n", str(ranks), f"./{program}", str(rows), str(steps)]
        result = self.attempt("env", "XMP_TIMEOUT=120", *variables, *command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout, result.stderr.splitlines()


class RememberedTuning(Runs):
    def tune(self, **arguments):
        return self.launch(XMP_TUNING="tuning", **arguments)

    def entries(self):
        return [json.loads(line) for line in self.read("tuning").splitlines()[1:]]

    def store(self, entries):
        lines = ["XMP tuning, version 1", *map(json.dumps, entries), ""]
        self.write("tuning", "\n".join(lines))

    def assert_obeys_every_choice(self, subjects):
        self.assertEqual(self.tune(steps=ENOUGH_STEPS)[1], [])
        entries = self.entries()
        self.assertEqual({entry["question"]["subject"] for entry in entries}, subjects)
        expected = self.launch()
        for turn in range(max(len(entry["question"]["candidates"]) for entry in entries)):
            for entry in entries:
                candidates = entry["question"]["candidates"]
                entry["choice"] = candidates[turn % len(candidates)]
            self.store(entries)
            self.assertEqual(self.tune(XMP_REPORT="report.json"), expected)
            report = json.loads(self.read("report.json"))
            used = {
                (f"{record['file']}:{record['line']}", trial["name"])
                for record in report["reflect"] + report["chains"]
                if record["tuning"] == "remembered"
                for trial in record["tried"]
            }
            self.assertEqual(used - self.choices(entries), set())
            self.assertEqual(report["chains"][0]["tuning"], "remembered")
            self.assertIn("remembered", [record["tuning"] for record in report["reflect"]])
        return entries

    @staticmethod
    def choices(entries):
        return {(entry["question"]["place"], entry["choice"]) for entry in entries}

    def test_directives_start_with_the_choices_of_the_file(self):
        self.build("-fxmp-optimize")
        entries = self.assert_obeys_every_choice({"exchange", "tiles"})
        self.assertTrue(any("gmove" in entry["question"]["size"] for entry in entries))
        self.assert_nothing_is_tuned_again()

    def test_serial_c_starts_with_the_choices_of_the_file(self):
        self.build("-fxmp-parallelize")
        self.assert_obeys_every_choice({"exchange", "tiles", "pipeline"})
        self.assert_nothing_is_tuned_again()

    def assert_nothing_is_tuned_again(self):
        before = self.read("tuning")
        self.tune(steps=ENOUGH_STEPS)
        self.assertEqual(self.read("tuning"), before)

    def test_an_unusable_file_costs_one_line(self):
        self.build("-O2")
        small = {"rows": 16, "steps": 100}
        expected = self.launch(**small)[0]
        self.tune(**small)
        sound = self.read("tuning")
        entry = self.entries()[0]

        def assert_warns(text, message, *, kept):
            with self.subTest(message):
                self.write("tuning", text)
                output, [warning] = self.tune(**small)
                self.assertEqual(output, expected)
                self.assertIn(f"XMP_TUNING: 'tuning' {message}", warning)
                self.assertEqual(self.read("tuning") == text, kept)
                if not kept:
                    self.assertEqual(self.tune(**small), (expected, []))

        assert_warns(PROGRAM, "is not a tuning file", kept=True)
        assert_warns(sound.replace("version 1", "version 2"), "is of another version", kept=True)
        assert_warns(sound[:-20], "is damaged", kept=False)
        for old, new, other in [
            (entry["job"]["checksum"], "0", "program"),
            (f'"host":"{socket.gethostname()}"', '"host":"elsewhere"', "host"),
            ("ranks=2", "ranks=3", "number of ranks"),
            ("[16]", "[32]", "problem size"),
            ('"choice":"', '"choice":"no-', "problem size or other settings"),
        ]:
            assert_warns(sound.replace(old, new), f"has choices for another {other}", kept=False)

        os.mkfifo(self.folder / "pipe")
        for name in ("pipe", ".", "missing/tuning"):
            output, warnings = self.launch(XMP_TUNING=name, **small)
            self.assertEqual((output, len(warnings)), (expected, 1), name)

    def test_jobs_that_end_together_keep_each_others_choices(self):
        self.build("-O2")
        programs = ["a", "b", "c"]
        for name in programs:
            shutil.copy(self.folder / "heat", self.folder / name)
        self.write("shared", "")
        (self.folder / "shared").chmod(0o660)
        (self.folder / "tuning").symlink_to("shared")
        with ThreadPoolExecutor() as pool, open(self.folder / "shared") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            jobs = [pool.submit(self.tune, rows=16, steps=100, program=name) for name in programs]
            time.sleep(3)
            self.assertEqual(self.read("shared"), "")
        for job in jobs:
            job.result()
        self.assertEqual({entry["job"]["program"] for entry in self.entries()}, set(programs))
        self.assertTrue((self.folder / "tuning").is_symlink())
        self.assertEqual((self.folder / "shared").stat().st_mode & 0o777, 0o660)


if __name__ == "__main__":
    unittest.main()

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
from html.parser import HTMLParser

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
  for (long k = 0; k < 20000L * steps; k++) // undivided
    sum = sum * sum + k + (long)edge[0][k % M];
#pragma xmp loop on t[j] reduction(+:sum)
  for (int j = 0; j < n; j++)
    for (int i = 0; i < M; i++)
      sum += u[j][i] * 1e6;
#pragma xmp task on p[0]
  printf("%lu\\n", sum);
  return 0;
}
"""

SLOW_RANK = """\
#include <unistd.h>
#pragma xmp nodes p[2]
int main(void) {
#pragma xmp task on p[1]
  sleep(1);
#pragma xmp barrier
}
"""

SOURCE = "<script>\"é' &amp;.c"
ROWS, ENOUGH_STEPS, FEW_STEPS = 2048, 640, 16

Output = tuple[str, list[str]]


class Runs(Workspace):
    def build(self, flag: str) -> None:
        serial = re.sub("#pragma xmp.*", "", PROGRAM)
        self.write(SOURCE, serial if flag == "-fxmp-parallelize" else PROGRAM)
        self.succeed(XMPCC, "-O2", "-w", flag, SOURCE, "-o", "heat")

    def launch(
        self, *, rows: int = ROWS, steps: int = FEW_STEPS, program: str = "heat", **settings: str
    ) -> Output:
        """Returns the output, and the lines of stderr."""
        variables = [f"{name}={value}" for name, value in settings.items()]
        command = [MPIEXEC, "-n", "2", f"./{program}", str(rows), str(steps)]
        result = self.attempt("env", "XMP_TIMEOUT=120", *variables, *command)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout, result.stderr.splitlines()


class RememberedTuning(Runs):
    def tune(self, **arguments: str | int) -> Output:
        return self.launch(XMP_TUNING="tuning", **arguments)

    def entries(self) -> list[dict]:
        return [json.loads(line) for line in self.read("tuning").splitlines()[1:]]

    def store(self, entries: list[dict]) -> None:
        lines = ["XMP tuning, version 1", *map(json.dumps, entries), ""]
        self.write("tuning", "\n".join(lines))

    def assert_obeys_every_choice(self, subjects: set[str]) -> list[dict]:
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
            self.assertTrue(used)
            self.assertEqual(used - self.choices(entries), set())
            self.assertEqual(report["chains"][0]["tuning"], "remembered")
            self.assertIn("remembered", [record["tuning"] for record in report["reflect"]])
        return entries

    @staticmethod
    def choices(entries: list[dict]) -> set[tuple[str, str]]:
        return {(entry["question"]["place"], entry["choice"]) for entry in entries}

    def test_directives_start_with_the_choices_of_the_file(self) -> None:
        self.build("-fxmp-optimize")
        entries = self.assert_obeys_every_choice({"exchange", "tiles"})
        self.assertTrue(any("gmove" in entry["question"]["size"] for entry in entries))
        self.assert_nothing_is_tuned_again()

    def test_serial_c_starts_with_the_choices_of_the_file(self) -> None:
        self.build("-fxmp-parallelize")
        self.assert_obeys_every_choice({"exchange", "tiles", "pipeline"})
        self.assert_nothing_is_tuned_again()

    def assert_nothing_is_tuned_again(self) -> None:
        before = self.read("tuning")
        self.tune(steps=ENOUGH_STEPS)
        self.assertEqual(self.read("tuning"), before)

    def test_an_unusable_file_costs_one_line(self) -> None:
        self.build("-O2")
        small = {"rows": 16, "steps": 100}
        expected = self.launch(**small)[0]
        self.tune(**small)
        sound = self.read("tuning")
        entry = self.entries()[0]

        def assert_warns(text: str, message: str, *, kept: bool) -> None:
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
            self.assertRegex(warnings[0], f"XMP_TUNING: .*'{re.escape(name)}'")

    def test_jobs_that_end_together_keep_each_others_choices(self) -> None:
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


class Page(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data: str) -> None:
        self.text += data


def place_of(words: str) -> str:
    line = PROGRAM[: PROGRAM.index(words)].count("\n") + 1
    return f"{SOURCE}:{line}"


class Report(Runs):
    def page(self, **arguments: int) -> str:
        self.assertEqual(self.launch(XMP_REPORT="run é.html", **arguments)[1], [])
        page = Page((self.folder / "run é.html").read_text(encoding="utf-8"))
        self.assertNotIn("script", page.tags)
        self.assertFalse(page.attributes & {"src", "href"})
        return page.text

    def test_the_page_of_directives(self) -> None:
        self.build("-fxmp-optimize")
        text = self.page(steps=100)
        for part in (place_of("#pragma xmp reflect"), '<script>alert("é")', "datatype", "gmove of"):
            self.assertIn(part, text)
        self.assertRegex(text, r"memory gives each [\d.]+\s[MG]B/s")
        self.write(SOURCE, "\n" + PROGRAM)
        self.assertNotIn("alert", self.page(), "quotes a file that has changed")

    def test_waiting_shows_on_the_rank_that_waits(self) -> None:
        self.write("main.c", SLOW_RANK)
        self.succeed(XMPCC, "main.c", "-o", "heat")
        self.launch(XMP_REPORT="report.json")
        waiting = [
            rank["waiting_seconds"] for rank in json.loads(self.read("report.json"))["by_rank"]
        ]
        self.assertGreater(waiting[0], waiting[1])

    def test_every_form_names_the_undivided_loop(self) -> None:
        self.build("-fxmp-parallelize")
        place = place_of("// undivided")
        self.assertIn(place, self.page().partition("What ran undivided")[2].partition("Time by")[0])
        self.assertIn(place, "".join(self.launch(XMP_REPORT="1")[1]).partition("Undivided: ")[2])
        self.launch(XMP_REPORT="report.json")
        report = json.loads(self.read("report.json"))
        undivided, first = report["undivided"], report["by_rank"][0]
        self.assertIn(place, [f"{nest['file']}:{nest['line']}" for nest in undivided["nests"]])
        divided = first["divided_seconds"] + first["exchange_seconds"]
        self.assertGreater(divided, 0)
        self.assertAlmostEqual(undivided["share"], 1 - divided / report["seconds"])


if __name__ == "__main__":
    unittest.main()

#!/usr/bin/python3
"""The comparison runner, mostly with a launcher that plays back lines instead of starting MPI."""

import contextlib
import csv
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from example_programs import BUILD, LAUNCHER, ExampleTest
from runner.applications import (
    APPLICATIONS,
    BUILDS,
    MESSAGE_STYLES,
    OPENMP,
    UNOPTIMIZED,
    WINDOW_STYLES,
    node_grid,
    parse_problem,
)
from runner.bench import Bench, parse_race
from runner.comparisons import by_hand, each_case, mean_of_all
from runner.launch import REPOSITORY, Launcher, RunError
from runner.page import publish, require_publishable
from runner.results import (
    CALLS,
    MPI,
    WINDOW,
    Row,
    best_twin,
    geometric_mean,
    markdown_table,
    paired,
    within,
)
from runner.sizes import filling

COMPARE = REPOSITORY / "examples/compare"
FRAME = "before\n<!-- examples/benchmark writes from here -->\n{}<!-- to here -->\nafter\n"

# A case of the test sets one of the variables, or ends the script, by matching "$*".
PLAYBACK = """
seconds=2 exchange=0.5 answer=same
case "$*" in
{cases}
esac
echo "total seconds: $seconds"
echo "exchange seconds: $exchange"
echo "MiB per rank: 10"
echo "checksum: $answer"
"""


class Compare(ExampleTest):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space")))

    def compare(self, options: str, launcher: list[str]) -> "subprocess.CompletedProcess[str]":
        command = [str(COMPARE), "--build", str(BUILD), "--csv", "runs.csv", *options.split()]
        command += ["--launcher", shlex.join(launcher)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def play(self, options: str, cases: str = "") -> "subprocess.CompletedProcess[str]":
        script = self.folder / "launcher"
        script.write_text(PLAYBACK.format(cases=cases))
        return self.compare(options, ["sh", str(script)])

    def column(self, name: str) -> list[str]:
        with (self.folder / "runs.csv").open(newline="") as file:
            return [row[name] for row in csv.DictReader(file)]

    def test_real_applications_agree(self) -> None:
        options = "climate:8x8x4:2 hydro:12x9:5 himeno:8x8x8:2 --methods auto --repeats 1"
        result = self.compare(f"{options} --plot scaling.png", list(LAUNCHER.words or ()))
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("The answers of all 6 runs agree.", result.stdout)
        self.assertEqual((self.folder / "scaling.png").read_bytes()[1:4], b"PNG")

    def test_variants_take_turns_and_the_twin_shows_its_best_style(self) -> None:
        result = self.play("--methods pack,mpi --ranks 1 --repeats 2", "*in-place*) seconds=1.25")
        self.assertEqual(self.column("style"), ["", *MESSAGE_STYLES, *WINDOW_STYLES] * 2)
        self.assertRegex(result.stdout, r"XMP pack +0.5000 +1.500 +2.000 +0%")
        self.assertRegex(result.stdout, r"hand-written MPI +0.5000 +0.750 +1.250 +0%")

    def test_weak_scaling_grows_the_mesh_and_oversubscription_is_marked(self) -> None:
        result = self.play("climate:8x4x2 --weak --methods auto --ranks 2,6 --cores 4 --repeats 1")
        self.assertEqual(self.column("size"), ["8x8x2", "16x12x2"])
        self.assertEqual(self.column("oversubscribed"), ["no", "yes"])
        self.assertRegex(result.stdout, r"ranks +2 +6\*")

    def test_a_bad_run_is_reported_and_the_others_are_kept(self) -> None:
        for action, message in (
            ("answer=other", "its checksum is other, but"),
            ("echo no window >&2; exit 3", "ended with status 3\nno window"),
            ("exit 0", "printed no line 'total seconds'"),
            ("echo 'total seconds: 1'", "each rank ran alone"),
            ("sleep 60", "took over 1 s"),
        ):
            with self.subTest(action):
                options = "--methods pack,rdma,auto --ranks 1 --repeats 2 --timeout 1"
                result = self.play(options, f"*rdma*) {action}")
                self.assertEqual(result.returncode, 1)
                self.assertIn(message, result.stderr)
                self.assertEqual(self.column("method"), ["pack", "auto"] * 2)
                self.assertNotIn("agree", result.stdout)

    def test_an_interrupted_sweep_keeps_its_rows(self) -> None:
        result = self.play("--ranks 1", "*rdma*) kill -TERM $PPID; sleep 60")
        self.assertEqual(result.returncode, 130)
        self.assertEqual(self.column("method"), ["datatype", "pack"])
        self.assertIn("XMP pack", result.stdout)

    def test_each_kind_of_twin_runs_in_the_style_that_exchanges_fastest(self) -> None:
        script = self.folder / "launcher"
        cases = "*HALO=datatype*) exchange=0.25;;\n*HALO=push*) exchange=0.3"
        script.write_text(PLAYBACK.format(cases=cases))
        launcher, problem = Launcher(["sh", str(script)]), parse_problem("himeno")
        with contextlib.chdir(self.folder):
            bench = Bench(BUILD, launcher, launcher, ranks=2, repeats=6, seconds=0)
            rounds = bench.rounds(problem, ["auto", "mpi"])
        self.assertEqual(
            {name: [run.job.variant.style for run in runs] for name, runs in rounds.items()},
            {"auto": [""] * 6, CALLS: ["datatype"] * 6, WINDOW: ["push"] * 6},
        )
        self.assertEqual({run.job.problem for runs in rounds.values() for run in runs}, {problem})

    def playback(self, cases: str) -> Bench:
        """Every program exists, and the script plays it."""
        script = self.folder / "launcher"
        script.write_text(PLAYBACK.format(cases=cases) + 'echo "mean temperature: ${mean:-20}"')
        (self.folder / "examples/benchmarks").mkdir(parents=True, exist_ok=True)
        for build in BUILDS:
            (self.folder / f"examples/benchmarks/jacobi_{build}").touch()
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.object(Bench, "make"))
        launcher = Launcher(["sh", str(script)])
        return Bench(self.folder, launcher, launcher, ranks=2, repeats=1, seconds=0)

    def jacobi_by_hand(self, cases: str) -> Row:
        bench, builds = self.playback(cases), ["O2", "native_omp", "native_mpi", "unoptimized"]
        (row,) = each_case(bench, [parse_problem("jacobi")], lambda p: by_hand(bench, p, builds, 1))
        return row

    def test_the_fastest_baseline_counts_though_it_rounds_differently(self) -> None:
        row = self.jacobi_by_hand(
            "*'-n 1 '*THREADS=2*PROC_BIND*_omp*) seconds=3 answer=fused mean=20.000001;;\n"
            "*EXCHANGES=0*_mpi*) seconds=4;;\n*_unoptimized*) seconds=1"
        )
        self.assertAlmostEqual(row.ratio, 1.5)
        self.assertEqual(
            {kind: round(ratio, 6) for kind, ratio in row.kinds.items()},
            {OPENMP: 1.5, CALLS: 2, WINDOW: 2, UNOPTIMIZED: 0.5},
        )

    def test_a_wrong_answer_fails_its_row(self) -> None:
        for cases in ("*_omp*) mean=21", "*_unoptimized*) answer=other"):
            row = self.jacobi_by_hand(cases)
            self.assertRegex(markdown_table([row]), r"jacobi 512x512, 5000 steps \| failed")
            self.assertEqual(mean_of_all("all", [row], 1, 1.0), [])

    def blank_pages(self) -> tuple[Path, Path]:
        page, readme = self.folder / "page.md", self.folder / "README.md"
        page.write_text(FRAME.format(""))
        readme.write_text(FRAME.format(""))
        return page, readme

    def test_publishing_keeps_the_other_tables(self) -> None:
        page, readme = self.blank_pages()
        table = markdown_table([Row("a \\1", 1e-6, MPI, 2e-6, error=0.1)])
        order = ["first", "second", "third"]
        publish(page, readme, "Machine.", {"first": "old", "third": "kept"}, order)
        publish(page, readme, "Machine.", {"first": table, "second": "new"}, order)
        self.assertEqual(
            page.read_text(),
            FRAME.format(
                f"Machine.\n\n![Speed against {MPI}](images/performance.png)\n\n"
                f"### first\n\n{table}\n\n### second\n\nnew\n\n### third\n\nkept\n"
            ),
        )

    def test_a_table_from_another_machine_says_so(self) -> None:
        page, readme = self.blank_pages()
        for machine, name in (("Old.", "first"), ("New.", "second"), ("Newer.", "second")):
            publish(page, readme, machine, {name: "table"}, ["first", "second"])
        self.assertIn(
            "table\n\nThis table is from an earlier run. Old.\n\n### second\n\ntable\n<!--",
            page.read_text(),
        )

    def test_the_readme_sums_up_the_whole_runs(self) -> None:
        page, readme = self.blank_pages()
        rows = [
            best_twin([Row(case, 1, CALLS, calls, error=0.1), Row(case, 1, WINDOW, window)])
            for case, calls, window in (("4 steps", 1.1, 1.2), ("8 steps", 2, 0.9), ("other", 7, 7))
        ]
        publish(page, readme, "Machine.", {"climate": markdown_table(rows)}, ["climate"])
        self.assertIn(
            "---|\n| Climate model, whole runs | 0.90 to 1.10 | 1.10 to 2.00 |\n<!--",
            readme.read_text(),
        )

    def test_a_weakened_twin_is_not_published(self) -> None:
        page, readme = self.blank_pages()
        require_publishable(page, readme)
        with (
            mock.patch.dict(os.environ, TWIN_PAGES="small"),
            self.assertRaisesRegex(RunError, "under TWIN_PAGES"),
        ):
            require_publishable(page, readme)

    def test_mistakes_are_named(self) -> None:
        for arguments, message in (
            ("ocean", "unknown application 'ocean'"),
            ("climate:8x8", "a size of climate looks like 32x32x128, not '8x8'"),
            ("himeno:M:many", "steps must be a whole number"),
            ("--ranks 1,0", "'0' is not a whole number above 0"),
            ("--methods fast", "no method 'fast'"),
            ("hydro --methods async", "have none of these methods"),
            (f"--build {BUILD} --csv /nonexistent/runs.csv", "No such file or directory"),
        ):
            self.assert_refused([COMPARE, *arguments.split()], message)


class Arithmetic(unittest.TestCase):
    def test_node_grid(self) -> None:
        self.assertEqual([node_grid(n) for n in (2, 6, 7, 72)], [(2, 1), (3, 2), (7, 1), (9, 8)])
        self.assertEqual(parse_problem("himeno:XS").per_rank().size_on(6), (96, 64, 64))

    def test_a_large_grid_is_never_too_small(self) -> None:
        sizes = [filling(APPLICATIONS["heat3d"], 16 * 64**3 + more, 1).size for more in (0, 1)]
        self.assertEqual(sizes, [(64, 64, 64), (72, 72, 72)])

    def test_the_fastest_variant_stands_for_a_baseline(self) -> None:
        line = '{{"case": "a", "contender": "{}", "seconds": {}}}\n'
        output = "".join(line.format(*r) for r in (("xmp", 1), ("mpi:x", 2), ("mpi:y", 3)))
        self.assertEqual(parse_race(output), {"a": {"xmp": 1, "mpi": 2}})

    def test_pairs_cancel_drift_and_outliers(self) -> None:
        drifting = [(speed, 1.5 * speed) for speed in range(1, 10)]
        row = paired("a", MPI, [*drifting, (1, 100)], 1.0)
        self.assertAlmostEqual(row.ratio, 1.5)
        self.assertIn("1.50 ± 0.63", markdown_table([row]))

    def test_the_best_twin_counts_in_each_case(self) -> None:
        first = best_twin([Row("a", 1, CALLS, 4), Row("a", 1, WINDOW, 1)], 1.5)
        second = best_twin([Row("b", 1, CALLS, 1), Row("b", 1, WINDOW, 9)])
        mean = geometric_mean("both", [first, second])
        table = markdown_table([first, mean, mean.against(CALLS, 1.6)])
        self.assertRegex(table, rf"Target +\| {CALLS} +\| {WINDOW} +\|")
        self.assertRegex(table, rf"a .* {MPI} .* 1.00 +\| 1.50 missed \| 4.00 +\| 1.00")
        self.assertRegex(table, rf"mean .* {MPI} .* 1.00 +\| +\| 2.00 +\| 3.00")
        self.assertRegex(table, rf"mean .* {CALLS} .* 2.00 +\| 1.60 met")

    def test_targets(self) -> None:
        rows = [Row("a", 1e-6, MPI, 8e-6, 1.5), Row("b", 2e-3, MPI, 1e-3, within(0.15))]
        self.assertAlmostEqual(geometric_mean("both", rows).ratio, 2)
        table = markdown_table(rows)
        self.assertRegex(table, r"a +\| 1 µs .* 8.00 +\| 1.50 met")
        self.assertRegex(table, r"b +\| 2 ms .* 0.50 +\| 0.87 missed")


if __name__ == "__main__":
    unittest.main()

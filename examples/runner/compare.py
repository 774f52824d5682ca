"""The command line of examples/compare."""

import argparse
import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from .applications import METHODS, ON_REQUEST, Problem, parse_problem
from .launch import (
    Launcher,
    RunError,
    add_launch_options,
    note,
    positive,
    treat_termination_as_interrupt,
)
from .sweep import Job, Run, Sweep, plan_jobs, summarize
from .tables import RunLog, breakdown


def problem(text: str) -> Problem:
    try:
        return parse_problem(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def counts(text: str) -> list[int]:
    return sorted({positive(word) for word in text.split(",")})


def methods(text: str) -> list[str]:
    chosen = {word.strip() for word in text.lower().split(",")}
    for name in sorted(chosen - set(METHODS)):
        raise argparse.ArgumentTypeError(f"no method '{name}'; choose from {', '.join(METHODS)}")
    return [name for name in METHODS if name in chosen]


def plot_path(text: str) -> Path:
    """Checked now, rather than after hours of runs."""
    try:
        from .plots import FORMATS
    except ImportError as error:
        raise argparse.ArgumentTypeError(f"plots need matplotlib: {error}") from error
    path = Path(text)
    if path.suffix[1:].lower() not in FORMATS:
        raise argparse.ArgumentTypeError(f"'{text}' should end in .png, .svg or .pdf")
    if not os.access(path.parent, os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write to the folder '{path.parent}'")
    return path


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Runs applications under each halo method and as hand-written MPI, checks that "
        "the answers agree, and prints the seconds of communication and computation."
    )
    add = parser.add_argument
    add(
        "problems",
        nargs="*",
        type=problem,
        default=[parse_problem("climate")],
        metavar="APPLICATION[:SIZE[:STEPS]]",
        help="such as climate:64x64x128:20, hydro:960x960:87 or himeno:M (default: climate)",
    )
    add(
        "--methods",
        type=methods,
        default=[method for method in METHODS if method not in ON_REQUEST],
        help=f"some of {','.join(METHODS)} (default: all but {','.join(ON_REQUEST)})",
    )
    add("--ranks", type=counts, default=[1, 2], help="rank counts (default: 1,2)")
    add("--threads", type=counts, default=[1], help="OpenMP threads a rank (default: 1)")
    add("--weak", action="store_true", help="take SIZE as one rank's share")
    add("--repeats", type=positive, default=3, help="runs of each variant, in turns (default: 3)")
    add(
        "--cores",
        type=positive,
        default=len(os.sched_getaffinity(0)),
        help="cores of the whole job; runs that want more are marked (default: this host's)",
    )
    add("--csv", type=Path, metavar="FILE", help="write every run as it ends")
    add("--plot", type=plot_path, metavar="FILE", help="plot speed-up and exchange time")
    add_launch_options(parser)
    return parser


def run_rounds(
    sweep: Sweep, jobs: Sequence[Job], repeats: int, log: RunLog | None
) -> tuple[list[Run], int]:
    """Returns the finished runs and the exit status. A job that fails is not tried again."""
    runs: list[Run] = []
    failed: set[Job] = set()
    try:
        for number, (repeat, job) in enumerate(product(range(1, repeats + 1), jobs), 1):
            if job in failed:
                continue
            progress = f"[{number}/{repeats * len(jobs)}] {job}"
            try:
                run = sweep.run(job)
            except RunError as error:
                failed.add(job)
                note(f"{progress}: FAILED: {error}")
                continue
            runs.append(run)
            if log:
                log.add(run, repeat)
            note(f"{progress}: {run.seconds:.3f} s")
    except KeyboardInterrupt:
        note(f"Interrupted after {len(runs)} runs.")
        return runs, 130
    if failed:
        note(f"{len(failed)} of {len(jobs)} variants failed.")
    return runs, 1 if failed else 0


def compare(options: argparse.Namespace, jobs: Sequence[Job]) -> int:
    sweep = Sweep(Launcher(options.launcher, options.timeout), options.build / "examples")
    with ExitStack() as stack:
        log = None
        if options.csv:
            log = RunLog(stack.enter_context(options.csv.open("w", newline="")), options.cores)
        runs, status = run_rounds(sweep, jobs, options.repeats, log)

    summaries = summarize(runs)
    if summaries:
        print("\n" + breakdown(summaries, options.cores))
        if options.plot:
            from .plots import plot_scaling

            plot_scaling(summaries, options.cores, options.plot)
    if status == 0:
        print(f"The answers of all {len(runs)} runs agree.")
    return status


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    problems = [chosen.per_rank() if options.weak else chosen for chosen in options.problems]
    jobs = plan_jobs(problems, options.methods, options.ranks, options.threads)
    if not jobs:
        parser.error("these applications have none of these methods; docs/examples.md lists them")
    if not (options.build / "examples").is_dir():
        parser.error(f"{options.build} has no examples; run scripts/build first")
    treat_termination_as_interrupt()
    try:
        return compare(options, jobs)
    except OSError as error:
        note(f"{parser.prog}: {error}")
        return 1

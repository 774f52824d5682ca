"""The command line of examples/benchmark."""

import argparse
import inspect
import os
import platform
import re
from pathlib import Path

from .applications import BUILDS
from .bench import Bench, NotRunError
from .benchmarks import BENCHMARKS
from .comparisons import DEVITO
from .launch import (
    REPOSITORY,
    Launcher,
    RunError,
    add_launch_options,
    command_words,
    note,
    positive,
    run_command,
    treat_termination_as_interrupt,
)
from .page import publish, require_publishable
from .results import markdown_table

PAGE = REPOSITORY / "docs/performance.md"
README = REPOSITORY / "README.md"


def benchmark_name(text: str) -> str:
    if text not in BENCHMARKS:
        choices = ", ".join(BENCHMARKS)
        raise argparse.ArgumentTypeError(f"no benchmark '{text}'; choose from {choices}")
    return text


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Measures Penumbra against its baselines, in turns, and prints the tables."
    )
    add = parser.add_argument
    names = f"some of {', '.join(BENCHMARKS)} (default: all)"
    add("names", nargs="*", type=benchmark_name, metavar="BENCHMARK", help=names)
    add("--ranks", type=positive, default=2, help="the targets are for 2, the default")
    add(
        "--repeats",
        type=positive,
        default=3,
        help="the fewest launches of each variant (default: 3)",
    )
    add(
        "--seconds",
        type=positive,
        default=Bench.seconds,
        help="to spend on each comparison with a twin (default: %(default)s)",
    )
    add(
        "--two-hosts",
        type=command_words,
        default=[str(REPOSITORY / "scripts/mpirun-two-hosts")],
        metavar="COMMAND",
        help="a launcher that puts two ranks on two hosts (default: scripts/mpirun-two-hosts)",
    )
    add(
        "--cases",
        type=pattern,
        metavar="PATTERN",
        help="of the benchmarks with several programs, run only the rows that match",
    )
    add(
        "--against",
        action="append",
        default=[],
        choices=[*BUILDS, DEVITO],
        help="run only this one of a row's baselines; may be repeated",
    )
    add(
        "--devito",
        type=lambda text: Path(text).absolute(),
        metavar="FOLDER",
        help="a Python virtual environment with Devito, which then gets a column",
    )
    add(
        "--publish",
        action="store_true",
        help="write each result to docs/performance.md and the README",
    )
    add_launch_options(parser)
    return parser


def huge_page_policy(name: str) -> str:
    path = Path("/sys/kernel/mm/transparent_hugepage", name)
    chosen = re.search(r"\[(.*)\]", path.read_text()) if path.exists() else None
    return f"`{name}` is `{chosen[1] if chosen else 'never'}`"


def describe_machine(bench: Bench) -> str:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    mpi, compiler = (
        run_command([program, "--version"], 30).splitlines()[0] for program in ("mpirun", "mpicc")
    )
    return (
        f"Measured by `examples/benchmark --publish` on {bench.ranks} ranks.\n"
        f"Machine: {processor[1] if processor else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores; {mpi}; {compiler}.\n"
        f"Transparent huge pages: {huge_page_policy('enabled')}, "
        f"{huge_page_policy('shmem_enabled')}."
    )


def measure(bench: Bench, name: str) -> tuple[str, bool]:
    """The benchmark's section of the page, and whether any of its rows failed to run."""
    try:
        rows = BENCHMARKS[name](bench)
        body = markdown_table(rows)
    except NotRunError as reason:
        rows, body = [], f"Not run: {reason}."
    return f"{inspect.getdoc(BENCHMARKS[name])}\n\n{body}", any(row.has_failed for row in rows)


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.launcher is None and options.ranks > len(os.sched_getaffinity(0)):
        parser.error(f"this host has too few cores to time {options.ranks} ranks")
    if options.publish and (options.cases or options.against):
        parser.error("part of a table is not for publishing")
    if options.devito and not (options.devito / "bin/python3").exists():
        parser.error(f"{options.devito} is not a virtual environment")
    bench = Bench(
        options.build,
        Launcher(options.launcher, options.timeout),
        Launcher(options.two_hosts, options.timeout),
        options.ranks,
        options.repeats,
        options.seconds,
        cases=options.cases,
        only=options.against,
        devito=options.devito,
    )
    treat_termination_as_interrupt()
    status = 0
    try:
        machine = describe_machine(bench) if options.publish else ""
        if options.publish:
            require_publishable(PAGE, README)
        names = options.names or list(BENCHMARKS)
        for number, name in enumerate(names, 1):
            note(f"[{number}/{len(names)}] {name}")
            section, has_failed = measure(bench, name)
            status |= has_failed
            print(f"\n### {name}\n\n{section}\n", flush=True)
            if options.publish:
                publish(PAGE, README, machine, {name: section}, BENCHMARKS)
    except (RunError, OSError) as error:
        note(f"{parser.prog}: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return status

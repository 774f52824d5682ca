"""The command line of examples/benchmark, and the generated part of docs/performance.md."""

import argparse
import inspect
import os
import platform
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .bench import Bench, NotRunError
from .benchmarks import BENCHMARKS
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
from .results import MPI, Row, markdown_table

PAGE = REPOSITORY / "docs/performance.md"
PLOT = REPOSITORY / "docs/images/performance.png"
GENERATED = re.compile(
    r"(<!-- examples/benchmark writes from here -->\n).*(<!-- to here -->)", re.S
)


def benchmark_name(text: str) -> str:
    if text not in BENCHMARKS:
        choices = ", ".join(BENCHMARKS)
        raise argparse.ArgumentTypeError(f"no benchmark '{text}'; choose from {choices}")
    return text


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Measures Penumbra against its baselines, in turns, and prints the tables."
    )
    add = parser.add_argument
    names = f"some of {', '.join(BENCHMARKS)} (default: all)"
    add("names", nargs="*", type=benchmark_name, metavar="BENCHMARK", help=names)
    add("--ranks", type=positive, default=2, help="the targets are for 2, the default")
    add("--repeats", type=positive, default=3, help="launches of each variant (default: 3)")
    add(
        "--two-hosts",
        type=command_words,
        default=[str(REPOSITORY / "scripts/mpirun-two-hosts")],
        metavar="COMMAND",
        help="a launcher that puts two ranks on two hosts (default: scripts/mpirun-two-hosts)",
    )
    add("--publish", action="store_true", help="write all results to docs/performance.md")
    add_launch_options(parser)
    return parser


def describe_machine(bench: Bench) -> str:
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    mpi, compiler = (
        run_command([program, "--version"], 30).splitlines()[0] for program in ("mpirun", "mpicc")
    )
    command = shlex.join(["examples/benchmark", *sys.argv[1:]])
    return (
        f"Measured by `{command}` on {bench.ranks} ranks.\n"
        f"Machine: {processor[1] if processor else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores; {mpi}; {compiler}."
    )


def publish(sections: Sequence[str], rows: Sequence[Row]) -> None:
    from .plots import plot_speed_ups

    PLOT.parent.mkdir(exist_ok=True)
    plot_speed_ups([row for row in rows if row.baseline == MPI and row.unit == "s"], PLOT)
    picture = f"![Speed against hand-written MPI]({PLOT.relative_to(PAGE.parent)})"
    text = "\n\n".join([sections[0], picture, *sections[1:]])
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(GENERATED.sub(lambda m: f"{m[1]}{text}\n{m[2]}", page), encoding="utf-8")


def measure(bench: Bench, names: Sequence[str]) -> tuple[list[str], list[Row]]:
    """Prints each benchmark's section as soon as it has one."""
    sections, rows = [], []
    for number, name in enumerate(names, 1):
        note(f"[{number}/{len(names)}] {name}")
        try:
            found = BENCHMARKS[name](bench)
            body = markdown_table(found)
            rows += found
        except NotRunError as reason:
            body = f"Not run: {reason}."
        sections.append(f"### {name}\n\n{inspect.getdoc(BENCHMARKS[name])}\n\n{body}")
        print(f"\n{sections[-1]}\n", flush=True)
    return sections, rows


def main() -> int:
    parser = make_parser()
    options = parser.parse_intermixed_args()
    if options.publish and options.names:
        parser.error("--publish replaces every table, so it runs all the benchmarks")
    if options.launcher is None and options.ranks > len(os.sched_getaffinity(0)):
        parser.error(f"this host has too few cores to time {options.ranks} ranks")
    bench = Bench(
        options.build,
        Launcher(options.launcher, options.timeout),
        Launcher(options.two_hosts, options.timeout),
        options.ranks,
        options.repeats,
    )
    treat_termination_as_interrupt()
    try:
        machine = describe_machine(bench) if options.publish else ""
        sections, rows = measure(bench, options.names or list(BENCHMARKS))
        if options.publish:
            publish([machine, *sections], rows)
    except (RunError, OSError) as error:
        note(f"{parser.prog}: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

"""The command line of examples/limits, and one trial for each limit."""

import argparse
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .applications import FORCED_METHODS
from .capped import Caps, Usage, run_capped
from .extreme_sources import absurd_files, long_file
from .launch import LOCAL_ENVIRONMENT, REPOSITORY, RunError, treat_termination_as_interrupt

METHODS = ("auto", *FORCED_METHODS)
USUAL, LARGE, AT_ONCE = Caps(120, 2), Caps(300, 14), Caps(5, 1)

Cases = Iterator[tuple[str, Callable[[], str]]]  # each returns its figures, or raises RunError


def figures(usage: Usage) -> str:
    return f"{usage.seconds:.1f} s, {usage.gibibytes:.1f} GiB"


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise RunError(complaint)


def succeeded(usage: Usage) -> Usage:
    require(usage.status == 0, f"status {usage.status}: {usage.output.strip()[-500:]}")
    return usage


@dataclass(frozen=True)
class Workshop:
    build: Path
    folder: Path

    def xmpcc(self, *arguments: str | Path, caps: Caps = USUAL) -> Usage:
        return run_capped([self.build / "bin/xmpcc", *arguments], caps, os.environ)

    def program(self, name: str) -> Path:
        source, program = REPOSITORY / f"examples/benchmarks/limits/{name}.c", self.folder / name
        if not program.exists():
            succeeded(self.xmpcc("-O2", source, "-o", program))
        return program

    def mpirun(self, program: Path, method: str, caps: Caps, *arguments: str, **env: str) -> Usage:
        environment = {**LOCAL_ENVIRONMENT, **os.environ, "XMP_REFLECT_METHOD": method, **env}
        return run_capped(["mpirun", "-n", "2", program, *arguments], caps, environment)

    def passes(self, name: str, method: str, caps: Caps, *arguments: str) -> str:
        usage = succeeded(self.mpirun(self.program(name), method, caps, *arguments))
        return "; ".join([figures(usage), *usage.output.splitlines()])


def long_files(shop: Workshop) -> Cases:
    source, program = shop.folder / "long.c", shop.folder / "long"

    def translate(scale: int) -> Usage:
        source.write_text(long_file(1400 * scale, 500 * scale))
        output, caps = shop.folder / "plain.c", USUAL if scale == 1 else LARGE
        return succeeded(shop.xmpcc("--translate", source, "-o", output, caps=caps))

    def runs() -> str:
        usage = translate(1)
        require(usage.processor_seconds < 5, f"translated in {usage.processor_seconds:.1f} s")
        built = succeeded(shop.xmpcc(source, "-o", program))
        succeeded(shop.mpirun(program, "auto", USUAL))
        return (
            f"translated in {usage.processor_seconds:.1f} s of processor time, "
            f"{usage.gibibytes:.1f} GiB; built in {built.processor_seconds:.0f} s"
        )

    def scales() -> str:
        small, large = translate(1), translate(10)
        ratio = large.processor_seconds / small.processor_seconds
        found = f"{ratio:.1f} times the processor time, {large.gibibytes:.1f} GiB"
        require(ratio <= 12 and large.gibibytes <= 12 * small.gibibytes, found)
        return found

    yield "21,000 lines, 1,400 functions, 500 arrays", runs
    yield "ten times as much", scales


def large_data(shop: Workshop) -> Cases:
    yield "local block of 2.2e9 bytes", partial(shop.passes, "large_block", "auto", LARGE)
    yield "template of 5e9 elements", partial(shop.passes, "large_template", "auto", USUAL)
    for directive in ("gmove", "bcast"):
        run = partial(shop.passes, "large_message", "auto", LARGE, directive)
        yield f"{directive} of 2.2e9 bytes", run
    for method in METHODS:
        run = partial(shop.passes, "large_message", method, LARGE)
        yield f"reflect of 2.2e9 bytes, {method}", run


def many_calls(shop: Workshop) -> Cases:
    for method in METHODS:
        yield f"100,000 calls, {method}", partial(shop.passes, "many_calls", method, USUAL)


def pending_asyncs(shop: Workshop) -> Cases:
    for method in METHODS:
        yield f"1,000 pending ids, {method}", partial(shop.passes, "pending_asyncs", method, USUAL)


def absurd_input(shop: Workshop) -> Cases:
    def is_refused(text: bytes) -> str:
        source, output = shop.folder / "absurd.c", shop.folder / "absurd.o"
        source.write_bytes(text)
        output.unlink(missing_ok=True)
        usage = shop.xmpcc("-c", source, "-o", output, caps=AT_ONCE)
        error = re.search(r"absurd\.c:\d+:\d+: (fatal )?error: ", usage.output)
        require(usage.status == 1 and error is not None, f"status {usage.status}, not refused")
        require(not output.exists(), "an output file was left")
        return f"refused in {usage.seconds:.1f} s"

    for name, text in absurd_files().items():
        yield name, partial(is_refused, text)


def killed_node(shop: Workshop) -> Cases:
    def ends_cleanly(method: str) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            usage = shop.mpirun(shop.program("killed_node"), method, Caps(30, 2), TMPDIR=scratch)
            files = [str(path) for path in Path(scratch).rglob("*") if not path.is_dir()]
        require(usage.status != 0 and "killed\n" in usage.output, usage.output[-500:])
        files += filter(os.path.isfile, re.findall(r"^shares (.*)", usage.output, re.MULTILINE))
        require(not files, f"files were left: {', '.join(files)}")
        require(usage.survivors == 0, f"{usage.survivors} processes were left")
        return f"ended in {usage.seconds:.1f} s"

    for method in METHODS:
        yield f"killed node, {method}", partial(ends_cleanly, method)


TRIALS = (long_files, large_data, many_calls, pending_asyncs, absurd_input, killed_node)


def try_cases(shop: Workshop, prefixes: Sequence[str]) -> bool:
    all_hold = True
    print("| Case | Result |\n|---|---|")
    for name, run in (case for trial in TRIALS for case in trial(shop)):
        if prefixes and not name.startswith(tuple(prefixes)):
            continue
        try:
            result = run()
        except (RunError, OSError) as error:
            result, all_hold = f"FAILED: {error}", False
        print(f"| {name} | {result} |", flush=True)
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(description="Tries Penumbra's limits on two local ranks.")
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="how the names of cases start (default: all)")
    add("--build", type=Path, default=REPOSITORY / "build", help="the build tree (default: build)")
    options = parser.parse_args()
    treat_termination_as_interrupt()
    with tempfile.TemporaryDirectory(prefix="penumbra-limits-") as folder:
        shop = Workshop(options.build, Path(folder))
        names = [name for trial in TRIALS for name, _ in trial(shop)]
        for prefix in options.cases:
            if not any(name.startswith(prefix) for name in names):
                parser.error(f"no case starts with '{prefix}'; there are: {'; '.join(names)}")
        try:
            return 0 if try_cases(shop, options.cases) else 1
        except KeyboardInterrupt:
            return 130

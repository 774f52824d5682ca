"""Compiles and runs one self-checking XMP/C program.

A case is a .c file, or a folder whose .c files are compiled one by one and linked. Comment lines in
the file (in main.c, for a folder) say how:

    // ranks: 1 2 4            process counts to run on (default: 2)
    // flags: -fopenmp -DN=7   added to every xmpcc call
    // env: NAME=VALUE ...     set for the run
    // never-with: -Werror     flags that --flags must not add to this case
    // expect: pass            the default: exit 0 and a line "PASS" on standard output
    // expect: compile-error   xmpcc fails, naming FILE:LINE of a line marked "<- here"
    // expect: run-error       the run fails in time, naming FILE:LINE of such a line
    // expect: error           either of the two
    // message: TEXT           the error message contains TEXT; may be repeated
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MARK = "<- here"
EXPECTATIONS = ("pass", "compile-error", "run-error", "error")
SECONDS_PER_COMMAND = 120

Result = subprocess.CompletedProcess[str]


class Failure(Exception):
    """Why a case did not do what it expects."""


@dataclass(frozen=True)
class Case:
    sources: list[Path]
    ranks: list[str]
    flags: list[str]
    never_with: list[str]
    env: dict[str, str]
    expect: str
    places: list[str]
    messages: list[str]
    exchanges_halos: bool


def read_case(path: Path) -> Case:
    files = sorted(path.glob("*.[ch]")) if path.is_dir() else [path]
    texts = {file: file.read_text(encoding="utf-8-sig", errors="replace") for file in files}
    main = texts[path / "main.c" if path.is_dir() else path]

    def lines(key: str) -> list[str]:
        return re.findall(rf"^// {key}: *(.*?) *$", main, re.MULTILINE)

    def words(key: str) -> list[str]:
        return shlex.split(" ".join(lines(key)))

    expect = " ".join(words("expect")) or "pass"
    if expect not in EXPECTATIONS:
        raise Failure(f"unknown expectation '{expect}'")
    return Case(
        sources=[file for file in files if file.suffix == ".c"],
        ranks=words("ranks") or ["2"],
        flags=words("flags"),
        never_with=words("never-with"),
        env=dict(pair.split("=", 1) for pair in words("env")),
        expect=expect,
        places=[
            f"{file.name}:{number}"
            for file, text in texts.items()
            for number, line in enumerate(text.split("\n"), 1)
            if MARK in line
        ],
        messages=lines("message"),
        exchanges_halos=any(re.search(r"xmp +(reflect|reduce_shadow)", t) for t in texts.values()),
    )


def run(command: list[str], folder: str, env: dict[str, str]) -> Result:
    print(shlex.join([*(f"{name}={value}" for name, value in env.items()), *command]), flush=True)
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(timeout=SECONDS_PER_COMMAND)
        except subprocess.TimeoutExpired:
            process.terminate()  # lets mpirun end its ranks
            try:
                process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
            raise Failure(f"no end within {SECONDS_PER_COMMAND} s") from None
    print(out + err, end="", flush=True)
    return Result(command, process.returncode, out, err)


def check_error(case: Case, result: Result) -> None:
    if not any(re.search(re.escape(place) + r"(?!\d)", result.stderr) for place in case.places):
        raise Failure(f"the message does not name {' or '.join(case.places) or 'a marked line'}")
    # Clang's diagnostics quote the source, where the text may stand too.
    said = re.sub(r"^ *\d* \| .*$", "", result.stderr, flags=re.MULTILINE)
    for text in case.messages:
        if text not in said:
            raise Failure(f"the message does not say '{text}'")


def build(case: Case, xmpcc: list[str], folder: str) -> bool:
    """Returns false if the case is rightly refused."""
    if len(case.sources) == 1:
        steps = [[str(case.sources[0]), "-o", "case"]]
    else:
        steps = [["-c", str(source)] for source in case.sources]
        steps.append([*(f"{source.stem}.o" for source in case.sources), "-o", "case"])
    for step in steps:
        result = run([*xmpcc, *step], folder, {})
        if result.returncode == 0:
            continue
        if case.expect not in ("compile-error", "error") or result.returncode < 0:
            raise Failure("does not compile")
        check_error(case, result)
        return False
    if case.expect == "compile-error":
        raise Failure("compiles, and must not")
    return True


def launches(
    case: Case, methods: list[str], variants: list[str]
) -> list[tuple[str, dict[str, str]]]:
    """Each rank count runs as the case stands. To save launches, each forced method and each
    variant then gets the largest count alone, unless PENUMBRA_THOROUGH is set."""
    plan = [(ranks, case.env) for ranks in case.ranks]
    thorough = os.environ.get("PENUMBRA_THOROUGH")
    counts = case.ranks if thorough else [max(case.ranks, key=int)]
    settings = [dict(pair.split("=", 1) for pair in variant.split()) for variant in variants]
    if thorough or case.exchanges_halos:
        settings += [{"XMP_REFLECT_METHOD": method} for method in methods]
    return plan + [(ranks, case.env | setting) for setting in settings for ranks in counts]


def check_run(case: Case, result: Result) -> None:
    if case.expect == "pass":
        if result.returncode != 0 or "PASS" not in result.stdout.splitlines():
            raise Failure(f"exit status {result.returncode}, or no line 'PASS'")
    elif result.returncode == 0:
        raise Failure("runs, and must not")
    else:
        check_error(case, result)


def check(case: Case, options: argparse.Namespace) -> None:
    extra = [flag for flag in shlex.split(options.flags) if flag not in case.never_with]
    xmpcc = [options.xmpcc, "-O2", *case.flags, *extra]
    with tempfile.TemporaryDirectory() as folder:
        if options.also_cc:
            build(case, [*xmpcc, f"--cc={options.also_cc}"], folder)
        if build(case, xmpcc, folder):
            for ranks, env in launches(case, options.methods, options.variants):
                check_run(case, run([options.mpirun, "-n", ranks, "./case"], folder, env))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", type=Path)
    parser.add_argument("--xmpcc", type=os.path.abspath, required=True)
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument("--flags", default="", help="more xmpcc flags, as in --flags=-Wall")
    parser.add_argument("--also-cc", help="a second C compiler that must build the case")
    parser.add_argument("--methods", nargs="*", default=[], help="halo methods to force in turn")
    parser.add_argument("--variants", nargs="*", default=[], help="as in 'A=1 B=2', set in turn")
    options = parser.parse_args()
    try:
        check(read_case(options.case.resolve()), options)
    except (Failure, OSError) as why:
        print(f"FAIL {options.case}: {why}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

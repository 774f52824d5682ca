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
    // message: TEXT           the error message contains TEXT; an error needs one or more
    // expect: serial          standard output, exit status and files equal those of a build by cc,
                               also under XMP_DIVIDE=always, where each line marked "<- divided"
                               must be in a divided nest
    // compare: stderr         standard error too; the launcher may add lines after a failure
    // args: 64 params.txt     the program's arguments
    // stdin: answers.txt      its standard input

A folder's other files are copied to where the program runs.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

EXPECTATIONS = ("pass", "compile-error", "run-error", "error", "serial")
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
    divided: list[tuple[str, int]]
    compares_stderr: bool
    arguments: list[str]
    stdin: str
    inputs: list[Path]


@dataclass(frozen=True)
class Outcome:
    result: Result
    files: dict[str, bytes]


def read_case(path: Path) -> Case:
    files = sorted(path.glob("*.[ch]")) if path.is_dir() else [path]
    texts = {file: file.read_text(encoding="utf-8-sig", errors="replace") for file in files}
    main = texts[path / "main.c" if path.is_dir() else path]

    def lines(key: str) -> list[str]:
        return re.findall(rf"^// {key}: *(.*?) *$", main, re.MULTILINE)

    def words(key: str) -> list[str]:
        return shlex.split(" ".join(lines(key)))

    def marked(mark: str) -> list[tuple[str, int]]:
        return [
            (file.name, number)
            for file, text in texts.items()
            for number, line in enumerate(text.split("\n"), 1)
            if mark in line
        ]

    expect = " ".join(words("expect")) or "pass"
    if expect not in EXPECTATIONS:
        raise Failure(f"unknown expectation '{expect}'")
    if expect.endswith("error") != bool(lines("message")):
        raise Failure("a case has a 'message' if it expects an error, and only then")
    if marked("<- divided") and (expect != "serial" or words("ranks") == ["1"]):
        raise Failure("'<- divided' needs 'expect: serial' and more than one rank")
    return Case(
        sources=[file for file in files if file.suffix == ".c"],
        ranks=words("ranks") or ["2"],
        flags=words("flags"),
        never_with=words("never-with"),
        env=dict(pair.split("=", 1) for pair in words("env")),
        expect=expect,
        places=[f"{name}:{line}" for name, line in marked("<- here")],
        messages=lines("message"),
        exchanges_halos=any(re.search(r"xmp +(reflect|reduce_shadow)", t) for t in texts.values()),
        divided=marked("<- divided"),
        compares_stderr="stderr" in words("compare"),
        arguments=words("args"),
        stdin="".join((path / name).read_text() for name in words("stdin")),
        inputs=[file for file in path.glob("*") if file.is_file() and file not in files],
    )


def run(command: list[str], folder: str, env: dict[str, str], stdin: str = "") -> Result:
    print(shlex.join([*(f"{name}={value}" for name, value in env.items()), *command]), flush=True)
    with subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="backslashreplace",
        start_new_session=True,
    ) as process:
        try:
            out, err = process.communicate(stdin or None, timeout=SECONDS_PER_COMMAND)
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


def build(case: Case, compiler: list[str], folder: str) -> bool:
    """Returns false if the case is rightly refused."""
    if len(case.sources) == 1:
        steps = [[str(case.sources[0]), "-o", "case"]]
    else:
        steps = [["-c", str(source)] for source in case.sources]
        steps.append([*(f"{source.stem}.o" for source in case.sources), "-o", "case"])
    if case.expect == "serial":
        steps[-1].append("-lm")
    for step in steps:
        result = run([*compiler, *step], folder, {})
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


def run_in_new_folder(case: Case, launcher: list[str], built: str, env: dict[str, str]) -> Outcome:
    folder = Path(tempfile.mkdtemp(dir=built))
    for file in case.inputs:
        shutil.copyfile(file, folder / file.name)
    result = run([*launcher, "../case", *case.arguments], str(folder), env, case.stdin)
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return Outcome(result, {str(file.relative_to(folder)): file.read_bytes() for file in files})


def launcher_for(ranks: str, options: argparse.Namespace) -> list[str]:
    return [options.mpirun, "-n", ranks, *options.emulator]


def run_serial_build(case: Case, options: argparse.Namespace) -> Outcome:
    flags = [flag for flag in case.flags if "xmp" not in flag]
    with tempfile.TemporaryDirectory() as folder:
        build(case, [options.serial_cc, "-O2", *flags], folder)
        return run_in_new_folder(case, options.emulator, folder, case.env)


def check_same_lines(stream: str, got: str, serial: str) -> None:
    for line, right in zip_longest(got.split("\n"), serial.split("\n")):
        if line != right:
            raise Failure(f"{stream} has {line!r}, not {right!r}")


def shell_status(result: Result) -> int:
    return result.returncode if result.returncode >= 0 else 128 - result.returncode


def check_same(case: Case, got: Outcome, serial: Outcome) -> None:
    status = shell_status(serial.result)
    if shell_status(got.result) != status:
        raise Failure(f"exit status {got.result.returncode}, not {status}")
    check_same_lines("standard output", got.result.stdout, serial.result.stdout)
    if case.compares_stderr:
        # Open MPI's remarks on a status other than 0 stand between rows of dashes.
        said = re.sub(r"(?ms)^-{50,}\n.*?^-{50,}\n", "", got.result.stderr)
        said = re.sub(r"(?m)^\[.*\] PMIX ERROR: .*\n", "", said)
        right = re.sub(r"(?m)^qemu: uncaught target signal.*\n", "", serial.result.stderr)
        check_same_lines("standard error", said, right)
    for name in sorted(got.files.keys() | serial.files.keys()):
        if got.files.get(name) != serial.files.get(name):
            raise Failure(f"the file {name} differs")


def check_divided(case: Case, report: Path) -> None:
    nests = json.loads(report.read_text()).get("nests", []) if report.exists() else []
    for name, line in case.divided:
        if not any(
            Path(nest["file"]).name == name
            and nest["line"] <= line <= nest["end_line"]
            and nest["divided_calls"]
            for nest in nests
        ):
            raise Failure(f"{name}:{line} is in no divided nest")


def compare_with_serial(case: Case, options: argparse.Namespace, folder: str) -> None:
    """To save launches, only the largest count also runs as XMP_DIVIDE stands."""
    serial = run_serial_build(case, options)
    report = Path(folder, "report.json")
    forced = {"XMP_DIVIDE": "always"} | ({"XMP_REPORT": str(report)} if case.divided else {})
    for ranks, env in launches(case, options.methods, options.variants):
        report.unlink(missing_ok=True)
        launcher = launcher_for(ranks, options)
        check_same(case, run_in_new_folder(case, launcher, folder, forced | env), serial)
        if ranks != "1":
            check_divided(case, report)
    launcher = launcher_for(max(case.ranks, key=int), options)
    check_same(case, run_in_new_folder(case, launcher, folder, case.env), serial)


def check(case: Case, options: argparse.Namespace) -> None:
    extra = [flag for flag in shlex.split(options.flags) if flag not in case.never_with]
    xmpcc = [options.xmpcc, "-O2", *case.flags, *extra]
    with tempfile.TemporaryDirectory() as folder:
        if options.also_cc:
            build(case, [*xmpcc, f"--cc={options.also_cc}"], folder)
        if not build(case, xmpcc, folder):
            return
        if case.expect == "serial":
            compare_with_serial(case, options, folder)
            return
        for ranks, env in launches(case, options.methods, options.variants):
            check_run(case, run([*launcher_for(ranks, options), "./case"], folder, env))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("case", type=Path)
    parser.add_argument("--xmpcc", type=os.path.abspath, required=True)
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument(
        "--emulator", nargs=1, default=[], help="runs programs for another processor"
    )
    parser.add_argument("--serial-cc", default="cc", help="the compiler of the serial builds")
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

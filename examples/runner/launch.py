"""Starts MPI programs through the user's launcher, and the options that both commands share."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

# For the default launcher: one host, over loopback, with any number of ranks, as any user.
# MPIs other than Open MPI ignore these.
LOCAL_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}

# Open MPI would otherwise bind a rank, with all its threads, to one core.
UNBOUND = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}

# These select a variant, so the caller's own values must not leak into a run.
SELECTORS = ("XMP_REFLECT_METHOD", "XMP_REFLECT_TYPE", "XMP_NODE_SIZE0", "XMP_NODE_SIZE1")


class RunError(Exception):
    """A program could not be run, failed, or gave an answer that cannot be right."""


@dataclass(frozen=True)
class Launcher:
    """A command with {ranks} and {threads} in it; None is mpirun on this host."""

    words: Sequence[str] | None = None
    timeout: float = 600

    def command(self, ranks: int, threads: int) -> list[str]:
        words = list(self.words or ["mpirun"])
        if not any("{ranks}" in word for word in words):
            words += ["-n", "{ranks}"]
        return [w.replace("{ranks}", str(ranks)).replace("{threads}", str(threads)) for w in words]

    def run(
        self,
        program: Path,
        arguments: Sequence[str] = (),
        *,
        ranks: int,
        threads: int = 1,
        settings: Mapping[str, str] | None = None,
    ) -> str:
        """Returns the standard output. `settings` reach every host, whatever the launcher."""
        if not program.is_file():
            raise RunError(f"{program} does not exist; run scripts/build first")
        variables = {"OMP_NUM_THREADS": str(threads), **(settings or {})}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        command = [*self.command(ranks, threads), "env", *assignments, str(program), *arguments]
        environment = {name: value for name, value in os.environ.items() if name not in SELECTORS}
        if self.words is None:
            environment = LOCAL_ENVIRONMENT | (UNBOUND if threads > 1 else {}) | environment
        return run_command(command, self.timeout, environment)


def run_command(
    command: Sequence[str], timeout: float, environment: Mapping[str, str] | None = None
) -> str:
    """Returns the standard output of a command that succeeds."""
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise RunError(f"cannot start {command[0]}: {error.strerror}") from error
    with process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            raise RunError(f"{shlex.join(command)} took over {timeout:g} s") from None
        finally:
            stop(process)
    if process.returncode != 0:
        status = f"{shlex.join(command)} ended with status {process.returncode}"
        raise RunError(f"{status}\n{errors}".rstrip())
    return output


def stop(process: "subprocess.Popen[str]") -> None:
    """Asks first, since only the launcher can end the ranks on other hosts."""
    if process.poll() is not None:
        return
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(timeout=10)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


def treat_termination_as_interrupt() -> None:
    """A batch system ends a job with SIGTERM; finished results should survive that too."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def positive(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def command_words(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error
    if not words:
        raise argparse.ArgumentTypeError("the command is empty")
    return words


def add_launch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--launcher",
        type=command_words,
        metavar="COMMAND",
        help="starts a job, such as 'srun -n {ranks} -c {threads}' (default: mpirun on this host)",
    )
    parser.add_argument(
        "--build",
        type=lambda text: Path(text).resolve(),
        default=REPOSITORY / "build",
        metavar="FOLDER",
        help="the build tree (default: build)",
    )
    parser.add_argument(
        "--timeout",
        type=positive,
        default=600,
        metavar="SECONDS",
        help="the limit of one run (default: 600)",
    )

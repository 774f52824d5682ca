"""Runs a function as an MPI job of its own, whose ranks execute _spawned.py.

Unlike MPI_Comm_spawn, which not every MPI and scheduler has, a separate job can fail without ending
this process. The request and the reply are files in a private folder, which only rank 0 opens.
"""

import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ._job import Arrays, Error, Outcome

REQUEST, REPLY = "request", "reply"

# By these a launcher tells its ranks about their job. A new launcher must not inherit them.
_JOB_VARIABLES = (
    *("OMPI_COMM_WORLD_", "OMPI_UNIVERSE_SIZE", "OMPI_MCA_ess", "OMPI_MCA_orte_", "OMPI_MCA_pmix"),
    *("PMIX_", "PMI_"),
)


class Request(NamedTuple):
    ranks: int
    path: Path
    function: str
    arguments: Arrays


def spawn(launcher: Sequence[str], request: Request) -> Future[Outcome]:
    """Copies the arguments and the environment before it returns. Python waits for it at exit."""
    folder = tempfile.TemporaryDirectory(prefix="xmp-")
    with Path(folder.name, REQUEST).open("wb") as file:
        pickle.dump(request, file, pickle.HIGHEST_PROTOCOL)
    # Under `-m mpi4py`, an exception on one rank ends them all.
    python = [sys.executable, "-m", "mpi4py", "-rc", "thread_level=serialized"]
    command = [*launcher, "-n", str(request.ranks), *python, "-m", "xmp._spawned", folder.name]
    if sys.stdout:
        sys.stdout.flush()
    try:
        process = subprocess.Popen(command, env=_environment(), stdin=subprocess.DEVNULL)
    except OSError as why:
        folder.cleanup()
        raise Error(f"cannot run the launcher '{shlex.join(launcher)}': {why.strerror}") from None

    def finish() -> Outcome:
        with folder:
            return _read_reply(Path(folder.name, REPLY), process.wait(), request)

    executor = ThreadPoolExecutor(1)
    outcome = executor.submit(finish)
    executor.shutdown(wait=False)
    return outcome


def _environment() -> dict[str, str]:
    kept = {name: text for name, text in os.environ.items() if not name.startswith(_JOB_VARIABLES)}
    return kept | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def _read_reply(path: Path, status: int, request: Request) -> Outcome:
    job = f"'{request.function}' on {request.ranks} new ranks"
    if status != 0:
        raise Error(f"{job} failed with status {status}; standard error has the cause")
    if not path.exists():
        raise Error(f"{job} ended without returning")
    with path.open("rb") as file:
        reply: Outcome | Error = pickle.load(file)
    if isinstance(reply, Error):
        raise reply
    return reply

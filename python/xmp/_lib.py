"""The two ways to run a library's functions."""

import numbers
import os
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

from . import _spawn
from ._arguments import as_tuple, to_arrays
from ._job import Error, Job, Outcome

if TYPE_CHECKING:
    from mpi4py import MPI


class Lib:
    """A library built with `xmpcc -shared -fPIC`. Only the ranks that run it load it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).resolve()
        if not self.path.is_file():
            raise Error(f"there is no library {self.path}")

    def call(self, comm: "MPI.Intracomm", function: str, args: object = ()) -> Job:
        """Runs the function with the ranks of `comm` as its nodes. Collective.

        `args` is a tuple or one value. The caller's NumPy arrays get what the function writes.
        """
        from ._call import call  # starts MPI, which spawn does without

        outcome: Future[Outcome] = Future()
        outcome.set_result(call(comm, self.path, function, as_tuple(args)))
        return Job(outcome)

    def spawn(
        self,
        n: int,
        function: str,
        args: object = (),
        asynchronous: bool = False,
        *,
        launcher: Sequence[str] = ("mpiexec",),
    ) -> Job:
        """Runs the function on `n` new ranks, each with a copy of `args`.

        Waits for them unless `asynchronous`. `launcher` is the command that comes before `-n`.
        """
        if not isinstance(n, numbers.Integral) or n < 1:
            raise Error(f"spawn needs a positive number of ranks, but got {n!r}")
        if isinstance(launcher, str):
            raise Error(f"the launcher must be a list of words, such as {launcher.split()}")
        request = _spawn.Request(int(n), self.path, function, to_arrays(function, as_tuple(args)))
        job = Job(_spawn.spawn(launcher, request))
        if not asynchronous:
            job.wait()
        return job

"""What comes of running a function."""

from concurrent.futures import Future
from typing import Any, NamedTuple

from numpy.typing import NDArray

Arrays = tuple[NDArray[Any], ...]


class Error(Exception):
    """A function could not be run, or its spawned ranks failed."""


class Outcome(NamedTuple):
    arguments: Arrays
    seconds: float


class Job:
    """One run of a function. Every member waits for its end, and raises Error if it failed."""

    def __init__(self, outcome: Future[Outcome]) -> None:
        self._outcome = outcome

    def wait(self) -> None:
        self._outcome.result()

    def elapsed_time(self) -> float:
        """The seconds until every node had returned from the function, without start-up."""
        return self._outcome.result().seconds

    @property
    def arguments(self) -> Arrays:
        """As the function left them: on this rank after `call`, and on rank 0 after `spawn`."""
        return self._outcome.result().arguments

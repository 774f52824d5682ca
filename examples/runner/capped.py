"""Runs a command under caps on time and on the resident memory of all its processes together.

A cap on address space would not do: the translator's stack and the runtime's arena reserve far more
than they touch.
"""

import contextlib
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .launch import RunError

GIB = 2**30
SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True)
class Caps:
    seconds: float
    gibibytes: float


@dataclass(frozen=True)
class Usage:
    status: int
    output: str
    seconds: float
    processor_seconds: float
    gibibytes: float  # the largest sample; shared pages count in each process that touched them
    survivors: int


def resident_bytes(session: int) -> dict[int, int]:
    """By process id, for the live processes of the session."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            fields = path.read_bytes().rpartition(b")")[2].split()
            if int(fields[3]) == session and fields[0] != b"Z":
                found[int(path.parent.name)] = int(fields[21]) * resource.getpagesize()
    return found


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def watch(process: "subprocess.Popen[bytes]", caps: Caps) -> float:
    """Returns the peak of memory."""
    deadline, peak = time.monotonic() + caps.seconds, 0.0
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_BETWEEN_LOOKS)
            return peak
        peak = max(peak, sum(resident_bytes(process.pid).values()) / GIB)
        if peak > caps.gibibytes:
            raise RunError(f"needed more than {caps.gibibytes:g} GiB")
        if time.monotonic() > deadline:
            raise RunError(f"took more than {caps.seconds:g} s")


def run_capped(command: Sequence[str | Path], caps: Caps, environment: Mapping[str, str]) -> Usage:
    start, used = time.monotonic(), children_seconds()
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            peak = watch(process, caps)
            seconds = time.monotonic() - start
        finally:
            survivors = resident_bytes(process.pid)
            for pid in survivors:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()
        output.seek(0)
        used = children_seconds() - used
        return Usage(process.returncode, output.read(), seconds, used, peak, len(survivors))

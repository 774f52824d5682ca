"""Runs a function on the ranks of a communicator. Importing this starts MPI."""

import ctypes
import sys
import threading
import time
from pathlib import Path

from mpi4py import MPI

from ._arguments import copy_back, to_arrays
from ._job import Error, Outcome
from ._loader import find_function, load

# A process has one runtime, and ctypes lets other threads run during a call.
_runtime_lock = threading.Lock()


def call(comm: MPI.Intracomm, path: Path, name: str, values: tuple[object, ...]) -> Outcome:
    _check_communicator(comm)
    mistake = None
    try:
        library = load(path)
        function = find_function(library, name)
        arrays = to_arrays(name, values)
    except Error as why:
        mistake = str(why)
    _raise_on_all_ranks(comm, mistake)

    if sys.stdout:
        sys.stdout.flush()  # C has a buffer of its own
    with _runtime_lock:
        library.xmp_init_py(comm.py2f())
        try:
            began = time.perf_counter()
            function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))
        finally:  # Python raises a KeyboardInterrupt once the function has returned
            library.xmp_finalize()
        seconds = time.perf_counter() - began
    copy_back(arrays, values)
    return Outcome(arrays, seconds)


def _check_communicator(comm: object) -> None:
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise Error("call must come between MPI.Init and MPI.Finalize")
    if isinstance(comm, MPI.Comm) and comm == MPI.COMM_NULL:
        raise Error("call was given MPI.COMM_NULL; only a communicator's members may call")
    if not isinstance(comm, MPI.Comm) or comm.Is_inter():
        raise Error(f"call needs an intracommunicator of mpi4py, but got {type(comm).__name__}")


def _raise_on_all_ranks(comm: MPI.Intracomm, mistake: str | None) -> None:
    """A rank that raised alone would leave the others waiting for it."""
    rank = comm.allreduce(comm.rank if mistake else comm.size, MPI.MIN)
    if rank < comm.size:
        raise Error(f"on rank {rank}: {comm.bcast(mistake, root=rank)}")

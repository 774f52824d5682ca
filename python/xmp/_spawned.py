"""The program of each rank that _spawn.py starts."""

import pickle
import sys
from pathlib import Path

from mpi4py import MPI
from mpi4py.util import pkl5

from ._call import call
from ._job import Error, Outcome
from ._spawn import REPLY, REQUEST, Request


def _run(request: Request) -> Outcome | Error:
    world = MPI.COMM_WORLD
    if world.size != request.ranks:
        return Error(
            f"{request.ranks} ranks were launched, but mpi4py sees {world.size}; "
            "pass the launcher of mpi4py's MPI"
        )
    try:
        return call(world, request.path, request.function, request.arguments)
    except Error as why:
        return why


def main(folder: Path) -> None:
    world = pkl5.Intracomm(MPI.COMM_WORLD)  # for arguments of more than 2 GiB
    request = None
    if world.rank == 0:
        with (folder / REQUEST).open("rb") as file:
            request = pickle.load(file)
    reply = _run(world.bcast(request))
    if world.rank == 0:
        with (folder / REPLY).open("wb") as file:
            pickle.dump(reply, file, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

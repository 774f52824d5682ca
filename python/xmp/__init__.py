"""Runs the functions of a library that `xmpcc -shared -fPIC` has built.

    lib = xmp.Lib("heat.so")
    lib.call(comm, "diffuse", (n, plate))         # on the ranks of an mpi4py communicator
    job = lib.spawn(4, "diffuse", (n, plate))     # on four new ranks

The function gets a pointer to each argument's data. Importing this module does not start MPI.
"""

from ._job import Error, Job
from ._lib import Lib

__all__ = ["Error", "Job", "Lib"]

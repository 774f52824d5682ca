"""Loads a library, and checks what would otherwise crash the process or run the wrong code."""

import ctypes
from collections.abc import Callable
from pathlib import Path

from ._job import Error
from ._symbols import defines_function, names_bound_elsewhere

# A library is never unloaded, since the runtime points into it.
_modified_when_loaded: dict[Path, int] = {}
_passed_checks: set[Path] = set()


def load(path: Path) -> ctypes.CDLL:
    """For a process in which mpi4py has started MPI."""
    try:
        modified = path.stat().st_mtime_ns
        library = ctypes.CDLL(str(path))
    except OSError as why:
        raise Error(f"cannot load the library: {why}") from None
    if _modified_when_loaded.setdefault(path, modified) != modified:
        raise Error(f"{path} has changed since it was loaded; restart Python, or use spawn")
    if path not in _passed_checks:
        _check(library, path)
        _passed_checks.add(path)
    return library


def find_function(library: ctypes.CDLL, name: str) -> Callable[..., object]:
    if not defines_function(library, name):
        raise Error(f"{library._name} has no function '{name}' that is not static")
    return library[name]


def _check(library: ctypes.CDLL, path: Path) -> None:
    if not hasattr(library, "xmp_init_py"):
        raise Error(f"{path} has no XMP runtime; build it with 'xmpcc -shared -fPIC'")
    is_initialized = ctypes.c_int()
    library.MPI_Initialized(ctypes.byref(is_initialized))
    if not is_initialized:
        raise Error(f"{path} uses another MPI than mpi4py; build mpi4py with the mpicc of xmpcc")
    if names := ", ".join(map(repr, names_bound_elsewhere(library))):
        raise Error(
            f"{path} would use another library's {names} in place of its own; "
            "link it with -Wl,-Bsymbolic"
        )

"""From Python's values to the arrays that C gets pointers to, and back."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._job import Arrays, Error


def as_tuple(args: object) -> tuple[object, ...]:
    return args if isinstance(args, tuple) else (args,)


def to_arrays(function: str, values: tuple[object, ...]) -> Arrays:
    """An array that C can use as it is stays itself. Anything else is copied."""
    arrays = []
    for number, value in enumerate(values, 1):
        try:
            arrays.append(_to_array(value))
        except (TypeError, ValueError) as why:
            raise Error(f"argument {number} of '{function}' cannot be passed to C: {why}") from None
    return tuple(arrays)


def copy_back(arrays: Arrays, values: tuple[object, ...]) -> None:
    """Gives the caller's arrays what the function wrote into their copies."""
    for array, value in zip(arrays, values, strict=True):
        is_writable = isinstance(value, np.ndarray) and value.flags.writeable
        if is_writable and not np.may_share_memory(array, value):
            np.copyto(np.asarray(value), array)


def _to_array(value: object) -> NDArray[Any]:
    if isinstance(value, str | bytes | os.PathLike):
        return np.frombuffer(bytearray(os.fsencode(value) + b"\0"), np.uint8)
    array = np.asarray(value)
    if array.dtype.hasobject or array.dtype.kind == "U":
        raise TypeError(f"as a NumPy array, this {type(value).__name__} does not hold numbers")
    return np.require(
        array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE"]
    )

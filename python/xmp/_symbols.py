"""What the dynamic linker has made of a library's names, on 64-bit Linux.

A program's own `double y1` or `void step()` hides the C library's. In a library it is the other way
round: the linker binds such a name to the function that Python had loaded already.
"""

import ctypes
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_RTLD_DL_SYMENT = 1
_SHT_RELA = 4
_STT_OBJECT, _STT_FUNC = 1, 2


class _DlInfo(ctypes.Structure):
    _fields_ = (
        ("dli_fname", ctypes.c_char_p),
        ("dli_fbase", ctypes.c_void_p),
        ("dli_sname", ctypes.c_char_p),
        ("dli_saddr", ctypes.c_void_p),
    )


class _Symbol(ctypes.Structure):
    """Elf64_Sym."""

    _fields_ = (
        ("st_name", ctypes.c_uint32),
        ("st_info", ctypes.c_uint8),
        ("st_other", ctypes.c_uint8),
        ("st_shndx", ctypes.c_uint16),
        ("st_value", ctypes.c_uint64),
        ("st_size", ctypes.c_uint64),
    )

    @property
    def kind(self) -> int:
        return int(self.st_info & 0xF)


class _Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int


def defines_function(library: ctypes.CDLL, name: str) -> bool:
    """A plain lookup also finds variables, and the functions of libc, MPI and the runtime."""
    try:
        function = library[name]
    except AttributeError:
        return False
    place, symbol = _DlInfo(), ctypes.POINTER(_Symbol)()
    library.dladdr1(function, ctypes.byref(place), ctypes.byref(symbol), _RTLD_DL_SYMENT)
    is_own = os.path.realpath(place.dli_fname or b"/") == os.fsencode(library._name)
    # Of a function with several versions, the one that was chosen has no exported name.
    return is_own and (not symbol or symbol.contents.kind == _STT_FUNC)


def names_bound_elsewhere(library: ctypes.CDLL) -> list[str]:
    """Those that the library defines and uses, yet gets from another. For before its first call."""
    names = set()
    for name, value, offset, addend in _uses_of_own_symbols(Path(library._name).read_bytes()):
        own = ctypes.addressof(ctypes.c_char.in_dll(library, name))
        if ctypes.c_uint64.from_address(own - value + offset).value != own + addend:
            names.add(name)
    return sorted(names)


def _uses_of_own_symbols(elf: bytes) -> Iterator[tuple[str, int, int, int]]:
    """The symbol's name and value, and the relocation's offset and addend."""
    table, entry_size, count = struct.unpack_from("=40xQ10xHH", elf)
    sections = [
        _Section(*struct.unpack_from("=4xI16xQQI", elf, table + k * entry_size))
        for k in range(count)
    ]
    for section in (section for section in sections if section.kind == _SHT_RELA):
        symbols = sections[section.link]
        relocations = elf[section.offset : section.offset + section.size]
        for offset, info, addend in struct.iter_unpack("=QQq", relocations):
            place = symbols.offset + (info >> 32) * ctypes.sizeof(_Symbol)
            symbol = _Symbol.from_buffer_copy(elf, place)
            if symbol.st_shndx != 0 and symbol.kind in (_STT_OBJECT, _STT_FUNC):
                start = sections[symbols.link].offset + symbol.st_name
                yield elf[start : elf.index(0, start)].decode(), symbol.st_value, offset, addend

"""Asks the dynamic loader what it has loaded."""

import ctypes
from ctypes import c_char_p, c_void_p
from pathlib import Path


class _Symbol(ctypes.Structure):
    """Dl_info of dlfcn.h."""

    _fields_ = (("file", c_char_p), *((name, c_void_p) for name in ("base", "name", "address")))


def file_at(address: c_void_p) -> Path:
    """The shared library that holds this address, or an empty path if none does."""
    symbol = _Symbol()
    ctypes.CDLL(None).dladdr(address, ctypes.byref(symbol))
    return Path((symbol.file or b"").decode())

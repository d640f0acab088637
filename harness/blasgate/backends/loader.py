"""Asks the dynamic loader what it has loaded."""

import ctypes
import re
import shutil
import subprocess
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


def soname_of(library: Path) -> str:
    """The name by which a program asks for it, if there are binutils to tell."""
    if not shutil.which("readelf"):
        return ""
    listing = subprocess.run(["readelf", "-d", library.absolute()], capture_output=True).stdout
    named = re.search(rb"\(SONAME\).*\[([\w.+-]+)\]", listing)
    return named[1].decode() if named else ""

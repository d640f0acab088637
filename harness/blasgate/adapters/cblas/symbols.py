"""Loads a host BLAS, and finds how it spells its functions."""

import ctypes
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from blasgate.libraries.c_types import (
    CBLAS_SUFFIXES,
    FORTRAN_SUFFIXES,
    PREFIXES,
    Style,
    host_symbol,
)

_PREFIXED = re.compile(
    rb"\0(\w{1,32}?)(?:cblas_)?[sdcz](?:gemm|gemv|axpy)(?:_|64_|_64|_64_)?(?=\0)"
)


class Api(msgspec.Struct, frozen=True):
    """The functions that a library has in one spelling."""

    is_fortran: bool
    prefix: str
    suffix: str
    stems: frozenset[str] = frozenset()  # such as sgemm and isamax

    @property
    def style(self) -> Style:
        return Style.FORTRAN if self.is_fortran else Style.CBLAS

    def symbol(self, stem: str) -> str:
        return host_symbol(self.style, stem, self.prefix, self.suffix)


def load(name: str) -> ctypes.CDLL:
    """If numpy has this very library, a copy, which chooses kernels and threads for itself."""
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return ctypes.CDLL(name)
    if not Path(name).is_file():
        return ctypes.CDLL(name)
    with tempfile.TemporaryDirectory() as folder:
        return ctypes.CDLL(shutil.copy(name, folder))


def mapped_files() -> set[str]:
    """The shared libraries that this process has loaded."""
    maps = Path("/proc/self/maps")
    lines = maps.read_text(errors="replace").splitlines() if maps.exists() else []
    return {line[line.index("/") :] for line in lines if " r-xp " in line and "/" in line}


def function(library: ctypes.CDLL, symbol: str, result: Any = None) -> Any:
    found = library[symbol]
    found.restype = result
    return found


def _spellings(prefixes: Collection[str], *, is_fortran: bool) -> Iterator[Api]:
    suffixes = FORTRAN_SUFFIXES if is_fortran else CBLAS_SUFFIXES
    yield from (Api(is_fortran, prefix, suffix) for prefix, suffix in product(prefixes, suffixes))
    if is_fortran:  # with a prefix, such a name is more likely a library's own API, like bli_sgemm
        yield Api(is_fortran, "", "")


def _fullest(library: ctypes.CDLL, spellings: Iterator[Api], stems: Collection[str]) -> Api:
    apis = (
        msgspec.structs.replace(
            api, stems=frozenset(stem for stem in stems if hasattr(library, api.symbol(stem)))
        )
        for api in spellings
    )
    return max(apis, key=lambda api: len(api.stems))


def find_apis(library: ctypes.CDLL, name: str, stems: Collection[str]) -> list[Api]:
    """CBLAS and then Fortran, as far as the library has them."""

    def with_prefixes(prefixes: Collection[str]) -> list[Api]:
        spellings = (_spellings(prefixes, is_fortran=is_fortran) for is_fortran in (False, True))
        return [api for each in spellings if (api := _fullest(library, each, stems)).stems]

    if (apis := with_prefixes(PREFIXES)) or not Path(name).is_file():
        return apis
    own = {prefix.decode() for prefix in _PREFIXED.findall(Path(name).read_bytes())}
    return with_prefixes(["", *sorted(own)])


def helper(library: ctypes.CDLL, apis: Collection[Api], name: str, result: Any = None) -> Any:
    """A function that is no routine, under the library's prefix and suffix; or None."""
    prefixes = dict.fromkeys([*(api.prefix for api in apis), ""])
    for prefix, suffix in product(prefixes, CBLAS_SUFFIXES):
        if hasattr(library, f"{prefix}{name}{suffix}"):
            return function(library, f"{prefix}{name}{suffix}", result)
    return None

"""How particular libraries name themselves, choose their kernels, and count their threads."""

import ctypes
from collections.abc import Collection, Mapping
from ctypes import c_char_p, c_int, c_int64
from functools import partial
from itertools import count, takewhile
from types import MappingProxyType
from typing import Any

from blasgate.adapters.cblas.symbols import Api, helper

_AVX2, _AVX512 = "avx2 fma", "avx512f avx512cd avx512bw avx512dq avx512vl"
# What each set of kernels needs of the processor, in the words of /proc/cpuinfo.
# fmt: off
_OPENBLAS_NEEDS = {
    "Prescott": "pni",        "Core2": "ssse3",         "Penryn": "sse4_1",
    "Dunnington": "sse4_1",   "Nehalem": "sse4_2",      "Atom": "ssse3",
    "Nano": "ssse3",          "Opteron": "3dnow",       "Barcelona": "sse4a",
    "Bobcat": "sse4a",        "Sandybridge": "avx",     "Bulldozer": "fma4",
    "Piledriver": "fma4 fma", "Steamroller": "fma4 fma", "Excavator": "fma4 avx2",
    "Haswell": _AVX2,         "Zen": _AVX2,             "SkylakeX": _AVX512,
    "Cooperlake": "avx512_bf16", "SapphireRapids": "avx512_fp16 amx_bf16",
}
_BLIS_NEEDS = {
    "generic": "",            "penryn": "ssse3",        "sandybridge": "avx",
    "haswell": _AVX2,         "zen": _AVX2,             "zen2": _AVX2,
    "zen3": _AVX2,            "zen4": _AVX512,          "zen5": _AVX512,
    "skx": _AVX512,           "knl": "avx512er",        "bulldozer": "fma4",
    "piledriver": "fma4 fma", "steamroller": "fma4 fma", "excavator": "fma4 avx2",
}
# fmt: on


class Vendor:
    """A library that tells nothing of itself. It may use OpenMP."""

    name = ""
    variable = ""  # of the environment, which chooses the kernels
    thread_variable = "OMP_NUM_THREADS"
    _thread_functions = "omp_get_max_threads", "omp_set_num_threads"

    def __init__(self, library: ctypes.CDLL, apis: Collection[Api]) -> None:
        self._find, self._apis = partial(helper, library, apis), apis

    def version(self) -> str:
        return ""

    def chosen_kernels(self) -> str:
        return ""

    def handlers(self) -> list[str]:
        """The symbols through which it may report an invalid argument."""
        return [*(api.symbol("xerbla") for api in self._apis), "xerbla_"]

    def xerbla_setter(self) -> Any:
        """The function that takes a handler of the Fortran kind, or None."""
        return None

    def requests(self) -> Mapping[str, str]:
        """Each value of the variable, with what its kernels need of the processor."""
        return {}

    def threads(self) -> int:
        """0 if it cannot be asked."""
        get = self._find(self._thread_functions[0], c_int)
        return max(get(), 1) if get else 0

    def thread_setter(self) -> Any:
        """The function that takes a count of threads, or None."""
        return self._find(self._thread_functions[1])

    def set_threads(self, threads: int) -> None:
        if put := self.thread_setter():
            put(c_int64(threads))


class OpenBLAS(Vendor):
    name, variable, thread_variable = "OpenBLAS", "OPENBLAS_CORETYPE", "OPENBLAS_NUM_THREADS"
    _thread_functions = "openblas_get_num_threads", "openblas_set_num_threads"

    def version(self) -> str:
        words: list[str] = self._find("openblas_get_config", c_char_p)().decode().split()
        return words[1] if words[0] == self.name else ""

    def chosen_kernels(self) -> str:
        return str(self._find("openblas_get_corename", c_char_p)().decode())

    def handlers(self) -> list[str]:
        """It reports through Fortran's alone, even if it has no other Fortran function."""
        return [symbol for symbol in super().handlers() if "cblas_" not in symbol]

    def xerbla_setter(self) -> Any:
        return self._find("openblas_set_xerbla")

    def requests(self) -> Mapping[str, str]:
        return MappingProxyType(_OPENBLAS_NEEDS)


class BLIS(Vendor):
    name, variable, thread_variable = "BLIS", "BLIS_ARCH_TYPE", "BLIS_NUM_THREADS"
    _thread_functions = "bli_thread_get_num_threads", "bli_thread_set_num_threads"

    def _name_of(self, number: int) -> str:
        return str(self._find("bli_arch_string", c_char_p)(number).decode())

    def version(self) -> str:
        return str(self._find("bli_info_get_version_str", c_char_p)().decode())

    def chosen_kernels(self) -> str:
        self._find("bli_init")()
        return self._name_of(self._find("bli_arch_query_id", c_int)())

    def requests(self) -> Mapping[str, str]:
        """They are numbers, which differ between releases. The generic set is the last."""
        names = [*takewhile("generic".__ne__, map(self._name_of, count())), "generic"]
        return {str(n): _BLIS_NEEDS[name] for n, name in enumerate(names) if name in _BLIS_NEEDS}


def vendor_of(library: ctypes.CDLL, apis: Collection[Api]) -> Vendor:
    if helper(library, apis, "openblas_get_corename"):
        return OpenBLAS(library, apis)
    if helper(library, apis, "bli_arch_query_id"):
        return BLIS(library, apis)
    return Vendor(library, apis)

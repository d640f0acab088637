"""Tiny calls that show the conventions which a library's symbols do not. Any of them may crash."""

import ctypes
import time
from ctypes import byref, c_double, c_float, c_int64
from typing import Any

from blasgate.adapters.cblas.symbols import Api, function
from blasgate.libraries.c_types import ENUMS

_SIDE = 160
_REAL_TYPES: dict[str, Any] = {"s": c_float, "d": c_double, "c": c_float, "z": c_double}
NORMS = {"snrm2": "s", "dnrm2": "d", "scnrm2": "c", "dznrm2": "z"}
COMPLEX_ROTATIONS = ("crotg", "zrotg")


class Trials:
    def __init__(self, library: ctypes.CDLL, api: Api) -> None:
        self._library, self._api = library, api

    def _call(self, stem: str, *arguments: Any, result: Any = None) -> Any:
        def passed(argument: Any) -> Any:
            if not isinstance(argument, int):
                return argument
            return byref(c_int64(argument)) if self._api.is_fortran else c_int64(argument)

        return function(self._library, self._api.symbol(stem), result)(*map(passed, arguments))

    def integer_bytes(self, stem: str) -> int:
        """With a copy. This length is 1 in its lower 32 bits, and negative in all 64."""
        x, y = (c_double * 2)(1.1, 1.1), (c_double * 2)()
        self._call(stem, 1 - (1 << 32), x, 1, y, 1)
        return 4 if y[0] else 8

    def returns_through_pointer(self, stem: str) -> bool:
        """With a complex dot product, as f2c and Intel's compiler do it.

        A function that has no such argument takes it for a length of 0.
        """
        result, x = (c_double * 2)(), (_REAL_TYPES[stem[0]] * 2)(1, 0)
        self._call(stem, result, 1, x, 1, x, 1)
        return bool(result[0])

    def returns_floats_as_doubles(self) -> bool:
        """As f2c does."""
        x = (c_float * 1)(3)
        return bool(self._call("sdot", 1, x, 1, x, 1, result=c_double) == 9)

    def product_rate(self) -> float:
        """Of dgemm, in operations a second of this thread's time."""
        side, is_fortran = _SIDE, self._api.is_fortran
        a, b, c = ((c_double * side**2)(*[1] * side**2) for _ in range(3))
        one = byref(c_double(1)) if is_fortran else c_double(1)
        options = (b"N", b"N") if is_fortran else (ENUMS["col"], ENUMS["n"], ENUMS["n"])
        sizes, seconds = (side, side, side), []
        for _ in range(3):
            started = time.thread_time()
            self._call("dgemm", *options, *sizes, one, a, side, b, side, one, c, side)
            seconds.append(time.thread_time() - started)
        return 2 * side**3 / min(seconds)

    def has_older_norm(self, stem: str, *, floats_as_doubles: bool) -> bool:
        real = _REAL_TYPES[NORMS[stem]]
        result = c_double if floats_as_doubles and self._api.is_fortran else real
        x = (real * 12)(*[1] * 12)
        norms = [self._call(stem, 2, byref(x, 16), inc, result=result) for inc in (-1, 0, 1)]
        return norms[:2] == [0, 0] and norms[2] != 0

    def has_older_rotation(self, stem: str) -> bool:
        real = _REAL_TYPES[stem[0]]
        a, b, c, s = (real * 2)(), (real * 2)(0, 2), (real * 2)(), (real * 2)()
        self._call(stem, a, b, c, s)
        return [*a, c[0], *s] == [0, 2, 0, 1, 0]

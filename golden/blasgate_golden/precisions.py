"""The five precisions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Netlib's limit on error / (eps * the sum of the terms' magnitudes).
TEST_RATIO = 16


@dataclass(frozen=True, eq=False)
class Precision:
    letter: str
    dtype: np.dtype[Any]
    wide: np.dtype[Any]  # in which references for full-mantissa data are computed

    @cached_property
    def is_complex(self) -> bool:
        return self.dtype.kind == "c"

    @cached_property
    def limits(self) -> np.finfo[Any]:
        return np.finfo(self.dtype)

    @property
    def largest_exact_integer(self) -> int:
        return 2 << self.limits.nmant

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.letter,)


def _named(letter: str) -> Precision:
    return PRECISIONS[letter]


PRECISIONS = {
    "h": Precision("h", dtype=np.dtype(np.float16), wide=np.dtype(np.float64)),
    "s": Precision("s", dtype=np.dtype(np.float32), wide=np.dtype(np.float64)),
    "d": Precision("d", dtype=np.dtype(np.float64), wide=np.dtype(np.longdouble)),
    "c": Precision("c", dtype=np.dtype(np.complex64), wide=np.dtype(np.complex128)),
    "z": Precision("z", dtype=np.dtype(np.complex128), wide=np.dtype(np.clongdouble)),
}

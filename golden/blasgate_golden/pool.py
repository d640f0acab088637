"""Random numbers that are the same on every machine, and cost no more than a copy."""

import math
import zlib
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np

from blasgate_golden.precisions import Array

# Operands are slices of one random pool. Its length is prime, so no stride falls in step with it.
_POOL = 131071


@cache
def _pool(dtype: np.dtype[Any], amplitude: int) -> Array:
    """Non-zero integers up to `amplitude`, or for 0, reals from 1/8 to 1; of either sign."""
    random = np.random.RandomState(amplitude)  # the one generator whose stream numpy freezes
    count = _POOL * (2 if dtype.kind == "c" else 1)
    if amplitude:
        sizes: Array = random.randint(1, amplitude + 1, count)
    else:
        sizes = random.uniform(0.125, 1, count)
    signed = sizes * (random.randint(0, 2, count) * 2 - 1)
    return signed.astype(np.finfo(dtype).dtype).view(dtype)


def draw(shape: tuple[int, ...], dtype: np.dtype[Any], amplitude: int, key: str) -> Array:
    """Random numbers that depend on the key alone: integers up to `amplitude`, or for 0, reals."""
    pool, size = _pool(dtype, amplitude), math.prod(shape)
    start = zlib.crc32(key.encode()) % _POOL
    if start + size <= _POOL:
        return pool[start : start + size].reshape(shape).copy()
    whole, rest = divmod(size - (_POOL - start), _POOL)
    pieces = [pool[start:], *repeat(pool, whole), pool[:rest]]
    return np.concatenate(pieces).reshape(shape)

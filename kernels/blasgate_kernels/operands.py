"""How callers describe their data: a buffer, and where the elements lie in it."""

from collections.abc import Sequence
from functools import cache
from operator import index
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike

from blasgate_kernels.errors import BlasError


class Geometry(NamedTuple):
    storage: str
    dtype: str
    capacity: int  # elements that the buffer holds
    rows: int
    columns: int
    offset: int
    step: int  # a vector's increment or a matrix's leading dimension
    layout: str = "row"
    kl: int = 0
    ku: int = 0
    batch: int = 1
    stride: int = 0
    offsets: tuple[int, ...] | None = None


class Operand(NamedTuple):
    """Made by `vector`, `matrix`, `banded` or `packed`; all sizes count elements."""

    buffer: cl.MemoryObjectHolder | None
    geometry: Geometry


@cache
def _describe(dtype: np.dtype[Any]) -> tuple[str, int]:
    return dtype.name, dtype.itemsize  # numpy works the name out afresh each time


def _operand(
    storage: str,
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    layout: str = "row",
    offsets: Sequence[int] | None = None,
    **sizes: int,
) -> Operand:
    if buffer is not None and not isinstance(buffer, cl.MemoryObjectHolder):
        raise BlasError(f"buffer must be a pyopencl buffer, not {type(buffer).__name__}")
    if layout not in ("row", "col"):
        raise BlasError(f"layout must be 'row' or 'col', not {layout!r}")
    name, size = _describe(np.dtype(dtype))
    whole: dict[str, Any] = {}
    for key, value in sizes.items():
        try:
            whole[key] = index(value)
        except TypeError:
            raise BlasError(f"{key} must be a whole number, not {value!r}") from None
    if offsets is not None:
        whole.update(batch=len(offsets), offsets=tuple(map(index, offsets)))
    capacity = 0 if buffer is None else buffer.size // size
    return Operand(buffer, Geometry(storage, name, capacity, layout=layout, **whole))


def vector(
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    n: int = 1,
    *,
    offset: int = 0,
    inc: int = 1,
    offsets: Sequence[int] | None = None,
) -> Operand:
    """`n` elements `inc` apart. As in Netlib, a negative `inc` starts at the far end."""
    return _operand(
        "vector", buffer, dtype, offsets=offsets, rows=n, columns=1, offset=offset, step=inc
    )


def matrix(
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    rows: int,
    columns: int,
    *,
    offset: int = 0,
    ld: int | None = None,
    layout: str = "row",
    batch: int = 1,
    stride: int | None = None,
    offsets: Sequence[int] | None = None,
) -> Operand:
    """A dense matrix, or a batch of them that lie `stride` apart or at `offsets`."""
    lines, length = (rows, columns) if layout == "row" else (columns, rows)
    ld = max(length, 1) if ld is None else ld
    stride = lines * ld if stride is None else stride
    shape = {"rows": rows, "columns": columns, "batch": batch, "stride": stride}
    return _operand("matrix", buffer, dtype, layout, offsets, offset=offset, step=ld, **shape)


def banded(
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    rows: int,
    columns: int,
    kl: int,
    ku: int,
    *,
    offset: int = 0,
    ld: int | None = None,
    layout: str = "row",
) -> Operand:
    """CBLAS band storage, with `kl` diagonals below the main one and `ku` above."""
    shape = {"rows": rows, "columns": columns, "kl": kl, "ku": ku}
    ld = kl + ku + 1 if ld is None else ld
    return _operand("banded", buffer, dtype, layout, None, offset=offset, step=ld, **shape)


def packed(
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    n: int,
    *,
    offset: int = 0,
    layout: str = "row",
) -> Operand:
    """CBLAS packed storage of one triangle."""
    return _operand("packed", buffer, dtype, layout, rows=n, columns=n, offset=offset, step=1)


def from_array(array: Any, name: str) -> Operand:
    """The operand that a `pyopencl.array.Array` is, going by its shape and strides."""
    if not hasattr(array, "base_data"):
        raise BlasError(f"{name} must be a pyopencl array or Operand, not {type(array).__name__}")
    buffer, dtype, shape = array.base_data, array.dtype, array.shape
    if any(distance % dtype.itemsize for distance in (array.offset, *array.strides)):
        raise BlasError(f"{name}: offset and strides must be whole elements")
    offset, *strides = (distance // dtype.itemsize for distance in (array.offset, *array.strides))
    if len(shape) == 1:
        inc = strides[0] if shape[0] > 1 else 1
        return vector(
            buffer, dtype, shape[0], offset=offset + min(inc, 0) * (shape[0] - 1), inc=inc
        )
    if len(shape) in (2, 3):
        (rows, columns), (down, right) = shape[-2:], strides[-2:]
        batch = {"batch": shape[0], "stride": strides[0]} if len(shape) == 3 else {}
        if (right == 1 or columns == 1 or not array.size) and (down >= columns or rows <= 1):
            layout, ld = "row", max(down, columns, 1)
        elif (down == 1 or rows <= 1) and right >= rows:
            layout, ld = "col", right
        else:
            raise BlasError(f"{name}: either its rows or its columns must be contiguous")
        sizes = {"rows": rows, "columns": columns, "offset": offset, "step": ld, **batch}
        return _operand("matrix", buffer, dtype, layout, None, **sizes)
    if not array.flags.c_contiguous:
        raise BlasError(f"{name}: an array of {len(shape)} dimensions must be C-contiguous")
    return vector(buffer, dtype, array.size, offset=offset)

"""How callers describe their data: a buffer, and where the elements lie in it."""

from collections.abc import Sequence
from functools import cache, cached_property
from operator import index
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike

from blasgate_kernels.errors import BlasError
from blasgate_kernels.memory import Traits, inspect_buffer
from blasgate_kernels.plan_cache import digest


class Offsets(tuple[int, ...]):
    """Where a batch's members start. It compares and hashes at once, however long it is."""

    @cached_property
    def _digest(self) -> bytes:
        return digest(tuple(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Offsets) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)


class Geometry(NamedTuple):
    """All that a plan may depend on about an operand."""

    storage: str
    dtype: str
    item_size: int
    capacity: int  # elements that the buffer holds
    traits: Traits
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
    is_array: bool = False  # its step is an array's stride, to which Netlib's rules do not apply


class Operand(NamedTuple):
    """Made by `vector`, `matrix`, `banded` or `packed`; all sizes count elements."""

    buffer: cl.MemoryObjectHolder | None
    geometry: Geometry
    allocation: int  # equal for operands that may share bytes
    origin: int  # the byte of the allocation at which the buffer starts


def native_dtype(given: DTypeLike) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(given)
    except (TypeError, ValueError, SyntaxError):
        raise BlasError(f"dtype must be one of numpy's, not {given!r}") from None
    if not dtype.isnative:
        raise BlasError(f"dtype must have the native byte order, which {dtype.str} has not")
    return dtype


@cache  # numpy works the name out afresh each time
def _name_and_size(dtype: np.dtype[Any]) -> tuple[str, int]:
    return dtype.name, dtype.itemsize


def _whole(name: str, value: int) -> int:
    try:
        return index(value)
    except TypeError:
        raise BlasError(f"{name} must be a whole number, not {value!r}") from None


def make_operand(
    storage: str,
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    *,
    layout: str = "row",
    offsets: Sequence[int] | None = None,
    is_array: bool = False,
    **sizes: int,
) -> Operand:
    """Checks the types of a description, and adds what the driver says about its buffer."""
    traits, allocation, origin = inspect_buffer(buffer)
    if not isinstance(layout, str) or layout not in ("row", "col"):
        raise BlasError(f"layout must be 'row' or 'col', not {layout!r}")
    dtype_name, item_size = _name_and_size(native_dtype(dtype))
    fields: dict[str, Any] = sizes
    for name, value in sizes.items():
        if type(value) is not int:
            fields[name] = _whole(name, value)
    if offsets is not None:
        if not isinstance(offsets, Sequence) and getattr(offsets, "ndim", 0) != 1:
            raise BlasError(f"offsets must be a sequence, not {offsets!r}")
        if fields.get("batch", 1) not in (1, len(offsets)):
            raise BlasError(f"batch is {fields['batch']}, but there are {len(offsets)} offsets")
        fields["batch"] = len(offsets)
        fields["offsets"] = Offsets(_whole("an offset", offset) for offset in offsets)
    capacity = 0 if buffer is None else buffer.size // max(item_size, 1)
    geometry = Geometry(
        storage, dtype_name, item_size, capacity, traits, layout=layout, is_array=is_array, **fields
    )
    return Operand(buffer, geometry, allocation, origin)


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
    return make_operand(
        "vector", buffer, dtype, rows=n, columns=1, offset=offset, step=inc, offsets=offsets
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
    rows, columns = _whole("rows", rows), _whole("columns", columns)
    lines, length = (rows, columns) if str(layout) == "row" else (columns, rows)
    ld = max(length, 1) if ld is None else _whole("ld", ld)
    if stride is None:
        stride = lines * ld
    return make_operand(
        "matrix",
        buffer,
        dtype,
        rows=rows,
        columns=columns,
        offset=offset,
        step=ld,
        layout=layout,
        batch=batch,
        stride=stride,
        offsets=offsets,
    )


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
    return make_operand(
        "banded",
        buffer,
        dtype,
        rows=rows,
        columns=columns,
        kl=kl,
        ku=ku,
        offset=offset,
        step=_whole("kl", kl) + _whole("ku", ku) + 1 if ld is None else ld,
        layout=layout,
    )


def packed(
    buffer: cl.MemoryObjectHolder | None,
    dtype: DTypeLike,
    n: int,
    *,
    offset: int = 0,
    layout: str = "row",
) -> Operand:
    """CBLAS packed storage of one triangle."""
    return make_operand(
        "packed", buffer, dtype, rows=n, columns=n, offset=offset, step=1, layout=layout
    )

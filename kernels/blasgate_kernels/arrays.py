"""Describes a pyopencl array as an operand, going by its shape and strides."""

from typing import Any

from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Operand, make_operand


def is_on_device(value: Any) -> bool:
    return type(value) is Operand or hasattr(value, "base_data")


def from_array(array: Any, name: str) -> Operand:
    """The operand that a `pyopencl.array.Array` is. Errors call it `name`."""
    if not hasattr(array, "base_data"):
        raise BlasError(f"{name} must be a pyopencl array or Operand, not {type(array).__name__}")
    try:
        return _describe(array)
    except BlasError as error:
        raise BlasError(f"{name}: {error}") from None


def _describe(array: Any) -> Operand:
    item_size = array.dtype.itemsize
    if array.offset % item_size or any(stride % item_size for stride in array.strides):
        raise BlasError("offset and strides must be whole elements")
    offset = array.offset // item_size if array.size else 0
    strides = [stride // item_size for stride in array.strides]
    if len(strides) in (2, 3):
        return _matrix(array, offset, strides)
    if len(strides) != 1 and not array.flags.c_contiguous:
        raise BlasError(f"an array of {len(strides)} dimensions must be C-contiguous")
    inc = strides[0] if len(strides) == 1 and array.size > 1 else 1
    if inc < 0:
        offset += inc * (array.size - 1)  # a vector's offset is that of its lowest element
    return make_operand(
        "vector",
        array.base_data,
        array.dtype,
        rows=array.size,
        columns=1,
        offset=offset,
        step=inc,
        is_array=True,
    )


def _matrix(array: Any, offset: int, strides: list[int]) -> Operand:
    rows, columns = array.shape[-2:]
    layout, ld = _layout_and_ld(rows, columns, down=strides[-2], right=strides[-1])
    is_batch = len(strides) == 3
    return make_operand(
        "matrix",
        array.base_data,
        array.dtype,
        rows=rows,
        columns=columns,
        offset=offset,
        step=ld,
        layout=layout,
        batch=array.shape[0] if is_batch else 1,
        stride=strides[0] if is_batch and array.size else 0,
        is_array=True,
    )


def _layout_and_ld(rows: int, columns: int, *, down: int, right: int) -> tuple[str, int]:
    """Which lines are contiguous, and the distance between them, which may be 0 or negative."""
    if rows == 0 or columns == 0:
        return "row", max(columns, 1)
    if right == 1 or columns == 1:
        return "row", down if rows > 1 else max(down, columns)
    if down == 1 or rows == 1:
        return "col", right
    raise BlasError("either its rows or its columns must be contiguous, and run forwards")

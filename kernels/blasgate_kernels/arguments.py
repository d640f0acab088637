"""Checks a caller's operands, by name, and turns them into views."""

from typing import NamedTuple

from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Geometry
from blasgate_kernels.views import Matrix, Vector

# Kernels index with 32 bits, and add tile sizes and band widths to a dimension.
MAX_INDEX = 2**31 - 1
MAX_DIMENSION = 2**30 - 1


def option(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise BlasError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


class Argument(NamedTuple):
    name: str
    slot: int
    geometry: Geometry
    call_dtype: str

    def refusal(self, cause: str) -> BlasError:
        return BlasError(f"{self.name}: {cause}")

    def _check(self, storage: str, dtype: str | None, footprint: int, batch: int | None) -> None:
        g = self.geometry
        if g.storage != storage:
            raise self.refusal(f"must be a {storage} operand, not a {g.storage} one")
        if g.dtype != (dtype or self.call_dtype):
            raise self.refusal(f"dtype must be {dtype or self.call_dtype}, not {g.dtype}")
        if batch is not None and g.batch != batch:
            raise self.refusal(f"must be a batch of {batch}, not of {g.batch}")
        sizes = {"rows": g.rows, "columns": g.columns, "kl": g.kl, "ku": g.ku, "batch": g.batch}
        for name, size in sizes.items():
            if not 0 <= size <= MAX_DIMENSION:
                raise self.refusal(f"{name} must be from 0 to {MAX_DIMENSION}, not {size}")
        starts = g.offsets or (g.offset, g.offset + max(g.batch - 1, 0) * g.stride)
        if min(starts) < 0:
            raise self.refusal(f"offset {min(starts)} is negative")
        end = max(starts) + footprint
        if max(end + g.kl + g.ku, abs(g.step), abs(g.stride) * (g.batch > 1)) > MAX_INDEX:
            raise self.refusal(f"reaches beyond index {MAX_INDEX}, the kernels' limit")
        if footprint and g.batch and end > g.capacity:
            raise self.refusal(f"the buffer holds {g.capacity} elements, but {end} are needed")

    def _check_disjoint(self) -> None:
        g = self.geometry
        shared = len(set(g.offsets)) < g.batch if g.offsets else g.stride == 0
        if shared and g.batch > 1 and g.rows and g.columns:
            raise self.refusal("members of an output batch must not share an offset")

    def vector(
        self,
        n: int | None = None,
        *,
        written: bool = False,
        may_repeat: bool = False,
        dtype: str | None = None,
        batch: int | None = 1,
    ) -> Vector:
        """`may_repeat` allows an increment of 0, as Netlib does for level 1 inputs."""
        g = self.geometry
        reach = (g.rows - 1) * abs(g.step) if g.rows else 0
        self._check("vector", dtype, reach + 1 if g.rows else 0, batch)
        if n is not None and g.rows != n:
            raise self.refusal(f"must have {n} elements, not {g.rows}")
        if g.step == 0 and not may_repeat:
            raise self.refusal("inc must not be 0")
        if written:
            self._check_disjoint()
        far = reach if g.step < 0 else 0
        offsets = None if g.offsets is None else tuple(start + far for start in g.offsets)
        return Vector(g.offset + far, g.step, 0, g.rows, self.slot, g.batch, offsets)

    def result(self, dtype: str | None = None) -> Vector:
        return self.vector(1, dtype=dtype)

    def contiguous(self, n: int) -> Vector:
        """`n` elements with no gaps, in whatever shape the caller has them."""
        g = self.geometry
        flat = self
        if g.storage == "matrix":
            size = g.rows * g.columns
            gaps = (g.step != g.columns and g.rows > 1) or (g.stride != size and g.batch > 1)
            if g.layout != "row" or gaps or g.offsets:
                raise self.refusal("must be C-contiguous")
            geometry = Geometry("vector", g.dtype, g.capacity, size * g.batch, 1, g.offset, 1)
            flat = self._replace(geometry=geometry)
        if flat.geometry.step != 1:
            raise self.refusal("must be C-contiguous")
        return flat.vector(n)

    def matrix(
        self,
        storage: str = "matrix",
        *,
        trans: str = "n",
        uplo: str | None = None,
        mirror: int = 0,
        diag: str = "nonunit",
        shape: tuple[int, int] | None = None,
        written: bool = False,
        batch: int | None = 1,
    ) -> Matrix:
        """The view of op(A). With `uplo`, only that triangle is held."""
        g = self.geometry
        across = g.layout == "col"
        lines, length = (g.columns, g.rows) if across else (g.rows, g.columns)
        offset, ld, taper, below, above = g.offset, g.step, 0, lines, length
        width = g.kl + g.ku + 1 if storage == "banded" else length
        footprint = lines * (lines + 1) // 2 if storage == "packed" else (lines - 1) * ld + width
        self._check(storage, None, footprint if lines and length else 0, batch)
        if storage != "packed" and ld < max(width, 1):
            raise self.refusal(f"ld must be at least {max(width, 1)}, not {ld}")
        if written:
            self._check_disjoint()
        if storage == "banded":
            below, above = (g.ku, g.kl) if across else (g.kl, g.ku)
            offset, ld = offset + below, ld - 1
        if uplo is not None:
            upper = option("uplo", uplo, "upper", "lower") == "upper"
            if lines != length:
                raise self.refusal(f"must be square, not {g.rows} by {g.columns}")
            if g.kl if upper else g.ku:
                raise self.refusal(f"{'kl' if upper else 'ku'} must be 0 for uplo={uplo!r}")
            below, above = (0, above) if upper != across else (below, 0)
            if storage == "packed":
                ld, taper = (lines - 1, -1) if upper != across else (1, 1)
        view = Matrix(
            *(offset, ld, taper, g.stride if g.batch > 1 else 0, lines, length, below, above),
            across=across != (option("trans", trans, "n", "t", "c") != "n"),
            conjugate=trans == "c",
            mirror=mirror,
            unit=option("diag", diag, "nonunit", "unit") == "unit",
            slot=self.slot,
            batch=g.batch,
            offsets=g.offsets,
        )
        if shape is not None and (view.rows, view.columns) != shape:
            rows, columns = shape if trans == "n" else shape[::-1]
            raise self.refusal(f"must be {rows} by {columns}, not {g.rows} by {g.columns}")
        return view

"""Checks a caller's operands, by name, and turns them into views."""

from enum import Enum
from typing import NamedTuple

from blasgate_kernels.errors import BlasError
from blasgate_kernels.operands import Geometry
from blasgate_kernels.regions import members_overlap, region_of
from blasgate_kernels.scalars import Scalar
from blasgate_kernels.views import Matrix, Mirror, Vector

# Kernels index with 32 bits, and add tile sizes and band widths to a dimension.
MAX_INDEX = 2**31 - 1
MAX_DIMENSION = 2**30 - 1


class Access(Enum):
    """What a routine does with an operand."""

    READ = "read"
    WRITE = "write"
    UPDATE = "read and write"


def output_access(beta: Scalar) -> Access:
    """What a routine does with an output that it scales by `beta`."""
    return Access.WRITE if beta.is_zero else Access.UPDATE


class Use(NamedTuple):
    """The elements of an operand that a call touches, and how."""

    name: str
    view: Vector | Matrix
    item_size: int
    access: Access


def option(name: str, value: str, *choices: str) -> str:
    """The value, if it is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise BlasError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return value


class Argument(NamedTuple):
    """An operand of one call. Asking for a view checks it, and adds to the call's `uses`.

    A view's `batch` is the number of members that it must have, or None for any. Only a `listed`
    one may have a list of offsets.
    """

    name: str
    slot: int
    geometry: Geometry
    call_dtype: str
    uses: list[Use]

    def refusal(self, cause: str) -> BlasError:
        return BlasError(f"{self.name}: {cause}")

    def vector(
        self,
        n: int | None = None,
        *,
        access: Access = Access.READ,
        may_repeat: bool = False,
        dtype: str | None = None,
        batch: int | None = 1,
        listed: bool = False,
    ) -> Vector:
        """The view of a vector. `may_repeat` allows an increment of 0, as Netlib's level 1 does."""
        given = self.geometry
        self._check_kind("vector", dtype or self.call_dtype, batch, listed)
        reach = max(given.rows - 1, 0) * abs(given.step)
        self._check_bounds(low=0, high=reach + 1 if given.rows else 0)
        if n is not None and given.rows != n:
            raise self.refusal(f"must have {n} elements, not {given.rows}")
        is_broadcast = given.is_array and access is Access.READ
        if given.step == 0 and not (may_repeat or is_broadcast):
            raise self.refusal("inc must not be 0")
        first = reach if given.step < 0 else 0
        offsets = given.offsets
        if offsets is not None:
            offsets = tuple(start + first for start in offsets)
        view = Vector(
            slot=self.slot,
            offset=given.offset + first,
            n=given.rows,
            inc=given.step,
            batch=given.batch,
            offsets=offsets,
        )
        self._use(view, access)
        return view

    def result(self, dtype: str | None = None) -> Vector:
        """The view of one element that is only written."""
        return self.vector(1, access=Access.WRITE, dtype=dtype)

    def contiguous(self, n: int, *, access: Access = Access.READ) -> Vector:
        """The view of `n` elements with no gaps, in whatever shape the caller has them."""
        given = self.geometry
        if given.storage == "matrix":
            self._check_kind("matrix", self.call_dtype, batch=None, listed=False)
            size = given.rows * given.columns
            gaps_between_rows = given.rows > 1 and given.step != given.columns
            gaps_between_members = given.batch > 1 and given.stride != size
            if size and (given.layout != "row" or gaps_between_rows or gaps_between_members):
                raise self.refusal("must be C-contiguous")
            given = given._replace(
                storage="vector", rows=size * given.batch, columns=1, step=1, batch=1, stride=0
            )
        if given.step != 1:
            raise self.refusal("must be C-contiguous")
        return self._replace(geometry=given).vector(n, access=access)

    def matrix(
        self,
        storage: str = "matrix",
        *,
        access: Access = Access.READ,
        trans: str = "n",
        uplo: str | None = None,
        mirror: Mirror = Mirror.NONE,
        diag: str = "nonunit",
        shape: tuple[int, int] | None = None,
        batch: int | None = 1,
        listed: bool = False,
    ) -> Matrix:
        """The view of op(A), which must have this `shape`. With `uplo`, one triangle is held."""
        given = self.geometry
        self._check_kind(storage, self.call_dtype, batch, listed)
        view = self._stored_matrix(access)
        if uplo is not None:
            view = self._triangle(view, uplo)
        transposed = option("trans", trans, "n", "t", "c") != "n"
        view = view._replace(
            across=view.across != transposed,
            conjugate=trans == "c",
            mirror=mirror,
            unit=option("diag", diag, "nonunit", "unit") == "unit",
        )
        if shape is not None and (view.rows, view.columns) != shape:
            rows, columns = shape[::-1] if transposed else shape
            raise self.refusal(f"must be {rows} by {columns}, not {given.rows} by {given.columns}")
        self._use(view, access)
        return view

    def _stored_matrix(self, access: Access) -> Matrix:
        """The view of the whole matrix as it is stored."""
        given = self.geometry
        across = given.layout == "col"
        lines, length = (given.columns, given.rows) if across else (given.rows, given.columns)
        width = given.kl + given.ku + 1 if given.storage == "banded" else length
        last_line = (lines - 1) * given.step
        if lines == 0 or length == 0:
            self._check_bounds(low=0, high=0)
        elif given.storage == "packed":
            self._check_bounds(low=0, high=lines * (lines + 1) // 2)
        elif given.is_array:
            self._check_bounds(low=min(last_line, 0), high=max(last_line, 0) + width)
        else:
            self._check_bounds(low=0, high=last_line + width)
        if given.is_array:
            if access is not Access.READ and abs(given.step) < width:
                raise self.refusal("the strides of an output must not make its elements overlap")
        elif given.storage != "packed" and given.step < max(width, 1):
            raise self.refusal(f"ld must be at least {max(width, 1)}, not {given.step}")

        offset, ld, below, above = given.offset, given.step, lines, length
        if given.storage == "banded":
            below, above = (given.ku, given.kl) if across else (given.kl, given.ku)
            offset, ld = offset + below, ld - 1
        return Matrix(
            slot=self.slot,
            offset=offset,
            lines=lines,
            length=length,
            ld=ld,
            below=below,
            above=above,
            across=across,
            stride=given.stride if given.batch > 1 else 0,
            batch=given.batch,
            offsets=given.offsets,
        )

    def _triangle(self, view: Matrix, uplo: str) -> Matrix:
        """The view of one triangle of a stored matrix."""
        given = self.geometry
        upper = option("uplo", uplo, "upper", "lower") == "upper"
        if given.rows != given.columns:
            raise self.refusal(f"must be square, not {given.rows} by {given.columns}")
        other_side, diagonals = ("kl", given.kl) if upper else ("ku", given.ku)
        if diagonals:
            raise self.refusal(f"{other_side} must be 0 for uplo={uplo!r}")
        starts_at_diagonal = upper != view.across
        if given.storage != "packed":
            return view._replace(below=0) if starts_at_diagonal else view._replace(above=0)
        if starts_at_diagonal:
            return view._replace(below=0, ld=view.lines - 1, taper=-1)
        return view._replace(above=0, ld=1, taper=1)

    def _check_kind(self, storage: str, dtype: str, batch: int | None, listed: bool) -> None:
        given = self.geometry
        if given.storage != storage:
            raise self.refusal(f"must be a {storage} operand, not a {given.storage} one")
        if given.dtype != dtype:
            raise self.refusal(f"dtype must be {dtype}, not {given.dtype}")
        if given.offsets is not None and not listed:
            raise self.refusal("a list of offsets needs gemmbatched or axpybatched")
        if batch is not None and given.batch != batch:
            raise self.refusal(f"must be a batch of {batch}, not of {given.batch}")
        for name in ("rows", "columns", "kl", "ku", "batch"):
            size = getattr(given, name)
            if not 0 <= size <= MAX_DIMENSION:
                raise self.refusal(f"{name} must be from 0 to {MAX_DIMENSION}, not {size}")

    def _check_bounds(self, *, low: int, high: int) -> None:
        """Checks that each member's elements, `low` up to `high` from its start, are in reach."""
        given = self.geometry
        stride = given.stride if given.batch > 1 else 0
        starts = given.offsets or (given.offset, given.offset + (given.batch - 1) * stride)
        if min(starts) + low < 0:
            raise self.refusal(f"offset {min(starts) + low} is negative")
        end = max(starts) + high
        if max(end + given.kl + given.ku, abs(given.step), abs(stride)) > MAX_INDEX:
            raise self.refusal(f"reaches beyond index {MAX_INDEX}, the kernels' limit")
        if high and given.batch and end > given.capacity:
            raise self.refusal(f"the buffer holds {given.capacity} elements, but {end} are needed")

    def _use(self, view: Vector | Matrix, access: Access) -> None:
        given = self.geometry
        if access is not Access.WRITE and not given.traits.readable:
            raise self.refusal("is read, but its buffer is write-only")
        if access is not Access.READ and not given.traits.writable:
            raise self.refusal("is written, but its buffer is read-only")
        is_output_batch = access is not Access.READ and view.batch > 1
        if is_output_batch and members_overlap(region_of(view, given.item_size)):
            raise self.refusal("members of an output batch must not share an offset or overlap")
        self.uses.append(Use(self.name, view, given.item_size, access))

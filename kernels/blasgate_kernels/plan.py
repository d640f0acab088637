"""A call worked out ahead: its launches with their arguments, and the workspace that they need."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blasgate_kernels.arguments import MAX_INDEX, Use
from blasgate_kernels.errors import BlasError
from blasgate_kernels.families.common import both_forms
from blasgate_kernels.parameters import ParameterLookup
from blasgate_kernels.programs import GivenScalar, PlannedLaunch, Program
from blasgate_kernels.scalars import Scalar
from blasgate_kernels.views import Matrix, Vector
from blasgate_params.elements import Element
from blasgate_params.values import ParameterSet, family_of

# Buffer slots beyond the operands', counted from the end.
WORKSPACE = -1
TABLE = -2
NOTHING = -3
# Each reservation in the workspace starts at a multiple of this many bytes.
RESERVATION_STEP = 256
_INT = struct.Struct("i")

type Value = bytes | int | Scalar


class Variant(NamedTuple):
    name: str
    requires: Mapping[str, bool] = {}
    preferred: bool = True
    forms: tuple[str, ...] = ()  # forcing one of these also chooses this variant


def ceil_div(value: int, step: int) -> int:
    return -(-value // step)


def round_up(value: int, step: int) -> int:
    return ceil_div(value, step) * step


def spans(count: int, size: int) -> list[range]:
    """Cuts `range(count)` into ranges of `size`, of which the last may be shorter."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def splits(p: ParameterSet, groups: int, depth: int) -> int:
    """Into how many parts to cut a sum so that about GROUPS groups get CHUNK terms or more each."""
    return max(min(p.GROUPS // groups, depth // p.CHUNK), 1)


def _where(scalar: Scalar, first_slot: int) -> bytes:
    """The rest of scalars.cl's struct Scalar, after the value."""
    view = scalar.on_device
    if view is None:
        return bytes(16)
    buffer = 1 if view.slot == first_slot else 2
    return struct.pack("4i", buffer, view.offset, scalar.is_real, scalar.conjugated)


class Plan:
    def __init__(
        self,
        element: Element,
        lookup: ParameterLookup,
        *,
        families: tuple[str, ...],
        forced: str | None,
        workspace_limit: int,
    ) -> None:
        self.element = element
        self._scalar_element = element  # also where the sums are widened
        self.limits = lookup.limits
        self.compute_units = lookup.compute_units
        self.forced = forced
        self.launches: list[PlannedLaunch] = []
        self.offered: list[str] = []  # the variants that the call could be forced to take
        self.uses: list[Use] = []
        self.alignments: dict[int, int] = {}  # in bytes, by slot, where one element's is too little
        self.table = bytearray()
        self.workspace = 0
        self.has_wide_output = False  # a product of halves is stored as floats
        self._lookup = lookup
        self._families = families
        self._workspace_limit = workspace_limit
        self._reserved = 0

    def parameters(self, key: str) -> ParameterSet:
        """The values in effect for a family or shape class."""
        assert family_of(key) in self._families, f"the routine does not declare {key}"
        return ParameterSet(self._lookup.row(key, self.element.letter).values)

    def choose(self, *variants: Variant) -> str:
        """The variant that the caller forces, or else the first that is allowed and preferred."""
        self.offered += (variant.name for variant in variants)
        for variant in variants:
            if self.forced == variant.name or self.forced in variant.forms:
                failed = [condition for condition, holds in variant.requires.items() if not holds]
                if failed:
                    raise BlasError(f"variant {self.forced} needs {' and '.join(failed)}")
                return variant.name
        return next(
            variant.name
            for variant in variants
            if variant.preferred and all(variant.requires.values())
        )

    def choose_form(
        self, kernel: str, p: ParameterSet, views: Sequence[Vector | Matrix]
    ) -> tuple[str, int]:
        """The name and width of a kernel's vector form if these views allow, or its scalar form."""
        vector_form, scalar_form = both_forms(kernel)
        aligned = not p.ALIGN or all(view.aligned(p.VW) for view in views)
        requires = {
            "VW above 1": p.VW > 1,
            "increments of 1": all(view.inc == 1 for view in views if isinstance(view, Vector)),
            "offsets and ld that are multiples of VW": aligned,
        }
        if self.choose(Variant(vector_form, requires), Variant(scalar_form)) == scalar_form:
            return scalar_form, 1
        if p.ALIGN:
            for view in views:
                self.require_alignment(view.slot, p.VW)
        return vector_form, p.VW

    def require_alignment(self, slot: int, elements: int) -> None:
        """Notes that a kernel takes this buffer to be aligned for vectors of so many elements."""
        item_size = next((use.item_size for use in self.uses if use.view.slot == slot), 0)
        self.alignments[slot] = max(self.alignments.get(slot, 0), elements * item_size)

    def program(
        self, files: Sequence[str], key: str = "", *, width: int = 1, **defines: int | str
    ) -> Program:
        """The program of these files, with the parameters of `key` and vectors of `width`."""
        if key:
            defines = {**self._lookup.row(key, self.element.letter).values, **defines}
        if self.has_wide_output:
            defines["WIDE_OUTPUT"] = 1
        return Program(
            files=tuple(files),
            element=self.element,
            reals=width * self.element.parts,
            defines=tuple(defines.items()),
            key=key,
        )

    def launch(
        self,
        program: Program,
        kernel: str,
        *,
        groups: tuple[int, ...],
        group_size: tuple[int, ...],
        slots: Sequence[int],
        values: Sequence[Value],
    ) -> None:
        """Adds a launch, whose arguments are the buffers in `slots` and then `values`."""
        local_size = group_size + (1,) * (len(groups) - len(group_size))
        global_size = tuple(count * size for count, size in zip(groups, local_size, strict=True))
        scalars = [(i, value) for i, value in enumerate(values) if isinstance(value, Scalar)]
        on_device = [scalar.on_device.slot for _, scalar in scalars if scalar.on_device]
        if on_device:
            program = replace(program, defines=(*program.defines, ("DEVICE_SCALARS", 1)))
            slots = [on_device[0], on_device[-1], *slots]
        raw = [self._bits(value) for value in values]
        given = []
        for index, scalar in scalars:
            suffix = _where(scalar, first_slot=on_device[0]) if on_device else b""
            raw[index] += suffix
            if scalar.place is not None and not scalar.on_device:
                conjugated = scalar.conjugated and self.element.parts == 2
                given.append(GivenScalar(index, scalar.place, conjugated, suffix))
        self.launches.append(
            PlannedLaunch(
                program=program,
                kernel=kernel,
                global_size=global_size,
                local_size=local_size,
                slots=tuple(slots),
                values=tuple(raw),
                given=tuple(given),
                changing=tuple((i, slot) for i, slot in enumerate(slots) if slot != NOTHING),
            )
        )

    def _bits(self, value: Value) -> bytes:
        if isinstance(value, Scalar):
            return self._scalar_element.number(value.known or 0)
        return value if isinstance(value, bytes) else _INT.pack(value)

    @property
    def room(self) -> int:
        """The bytes that may still be reserved."""
        return self._workspace_limit - round_up(self._reserved, RESERVATION_STEP)

    def reserve(self, count: int, size: int) -> int:
        """Reserves workspace for `count` items of `size` bytes. Returns their offset, in items."""
        start = round_up(self._reserved, RESERVATION_STEP)
        if count * size > self.room:
            raise BlasError(f"needs more workspace than the limit of {self._workspace_limit} bytes")
        if start // size + count > MAX_INDEX:
            raise BlasError(f"the workspace reaches beyond index {MAX_INDEX}, the kernels' limit")
        self._reserved = start + count * size
        self.workspace = max(self.workspace, self._reserved)
        return start // size

    def give_up(self, variant: str) -> None:
        """Drops a chosen variant for lack of room, which is an error if the caller forced it."""
        if self.forced == variant or self.forced in both_forms(variant):
            limit = f"the limit of {self._workspace_limit} bytes"
            raise BlasError(f"variant {self.forced} needs more workspace than {limit}")

    @contextmanager
    def step(self) -> Iterator[None]:
        """Frees afterwards what is reserved inside, which is safe since the queue runs in order."""
        reserved = self._reserved
        yield
        self._reserved = reserved

    def list_batch(
        self, alphas: NDArray[Any], betas: NDArray[Any], offsets: Sequence[Sequence[int]]
    ) -> None:
        """Fills the table of `Item` structs for a listed batch. `offsets` has a list an operand."""
        real, count = f"f{self.element.real_size}", len(alphas)
        item = np.dtype([("scalars", real, (2, self.element.parts)), ("offsets", "i4", 4)])
        items = np.zeros(count, item)
        for place, scalars in enumerate((alphas, betas)):
            parts = scalars.astype(complex).view(float).reshape(count, 2)
            items["scalars"][:, place] = parts[:, : self.element.parts]
        for place, starts in enumerate(offsets):
            items["offsets"][:, place] = starts
        self.table += items.tobytes()

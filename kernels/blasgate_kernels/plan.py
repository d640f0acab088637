"""A call worked out ahead: its launches with their arguments, and the workspace that they need."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Complex
from typing import NamedTuple

from blasgate_kernels.arguments import MAX_INDEX
from blasgate_kernels.errors import BlasError
from blasgate_kernels.parameters import Parameters
from blasgate_kernels.programs import Launch, Program
from blasgate_params.elements import Element
from blasgate_params.values import ParameterSet

# Buffer slots beyond the operands', counted from the end.
WORKSPACE, TABLE, NOTHING = -1, -2, -3
_ALIGNMENT = 256
_INT = struct.Struct("i")


class Variant(NamedTuple):
    name: str
    requires: Mapping[str, bool] = {}
    preferred: bool = True


def ceil_div(value: int, step: int) -> int:
    return -(-value // step)


def round_up(value: int, step: int) -> int:
    return ceil_div(value, step) * step


def splits(p: ParameterSet, groups: int, depth: int) -> int:
    """Into how many parts to cut a sum so that about GROUPS groups get CHUNK terms or more each."""
    return int(max(min(p.GROUPS // groups, depth // p.CHUNK), 1))


class Plan:
    def __init__(self, element: Element, parameters: Parameters, forced: str | None) -> None:
        self.element, self.limits, self.forced = element, parameters.limits, forced
        self._parameters = parameters
        self.launches: list[Launch] = []
        self.offered: list[str] = []
        self.table = bytearray()
        self.workspace = 0
        self._reserved = 0

    def parameters(self, key: str) -> ParameterSet:
        return ParameterSet(self._parameters.row(key, self.element.letter).values)

    def scalar(self, name: str, value: complex, *, real: bool = False) -> complex:
        """The value as the kernels will see it, so that tests for 0 agree with theirs."""
        if not isinstance(value, Complex) or (value.imag and (real or self.element.parts == 1)):
            kind = "real" if real or self.element.parts == 1 else "complex"
            raise BlasError(f"{name} must be a {kind} number, not {value!r}")
        code = "2d" if self.element.real_size == 8 else "2f"
        return complex(*struct.unpack(code, struct.pack(code, value.real, value.imag)))

    def choose(self, *variants: Variant) -> str:
        """The variant that the caller forces, or else the first that is allowed and preferred."""
        self.offered += (variant.name for variant in variants)
        for name, requires, _ in variants:
            if self.forced and self.forced.startswith(name):
                if failed := [condition for condition, holds in requires.items() if not holds]:
                    raise BlasError(f"variant {self.forced} needs {' and '.join(failed)}")
                return name
        return next(v.name for v in variants if v.preferred and all(v.requires.values()))

    def vectorise(
        self, kernel: str, p: ParameterSet, *, contiguous: bool = True, aligned: bool
    ) -> tuple[str, int]:
        """The name and width of a kernel's vector form if that applies, or of its scalar form."""
        requires = {
            "VW above 1": p.VW > 1,
            "increments of 1": contiguous,
            "offsets and ld that are multiples of VW": aligned or not p.ALIGN,
        }
        name = self.choose(Variant(f"{kernel}_vector", requires), Variant(f"{kernel}_scalar"))
        return name, p.VW if name.endswith("_vector") else 1

    def program(
        self, files: str, p: ParameterSet | None = None, width: int = 1, **defines: int | str
    ) -> Program:
        merged = (vars(p) if p else {}) | defines
        reals = width * self.element.parts
        return Program(tuple(files.split()), self.element, reals, tuple(merged.items()))

    def launch(
        self,
        program: Program,
        kernel: str,
        groups: tuple[int, ...],
        group_size: tuple[int, ...],
        slots: tuple[int, ...],
        *values: bytes | int,
    ) -> None:
        local = group_size + (1,) * (len(groups) - len(group_size))
        total = tuple(count * size for count, size in zip(groups, local, strict=True))
        packed = tuple(v if isinstance(v, bytes) else _INT.pack(v) for v in values)
        self.launches.append(Launch(program, kernel, total, local, slots, packed))

    def reserve(self, count: int, size: int) -> int:
        """Workspace for `count` items of `size` bytes; returns their offset, in such items."""
        start = round_up(self._reserved, _ALIGNMENT)
        if start // size + count > MAX_INDEX:
            raise BlasError(f"the workspace reaches beyond index {MAX_INDEX}, the kernels' limit")
        self._reserved = start + count * size
        self.workspace = max(self.workspace, self._reserved)
        return start // size

    @contextmanager
    def step(self) -> Iterator[None]:
        """What is reserved inside is free again afterwards, since the queue runs in order."""
        reserved = self._reserved
        yield
        self._reserved = reserved

    def list_batch(
        self, alphas: Sequence[complex], betas: Sequence[complex], *offsets: Sequence[int]
    ) -> None:
        """Fills the table of `Item` structs that a listed batch reads."""
        for alpha, beta, *starts in zip(alphas, betas, *offsets, strict=True):
            padded = struct.pack("4i", *starts, *[0] * (4 - len(starts)))
            self.table += self.element.number(alpha) + self.element.number(beta) + padded

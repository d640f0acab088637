"""Calls that differ only in size."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blasgate.cases.shapes import lengths_of
from blasgate.libraries.trials import Large
from blasgate_golden.case import Case
from blasgate_golden.routine import Routine

_THIN = (1, 2, 4, 8, 16, 32, 64)
_LEAST_RAGGED = 64


class Ray(NamedTuple):
    base: Case
    growing: tuple[str, ...]
    sizes: Sequence[int] = ()
    shrinking: str = ""  # a dimension that keeps its product with the growing one as it is

    @property
    def axis(self) -> str:
        return "=".join(self.growing)

    @property
    def title(self) -> str:
        """The case's id, with the names of the dimensions that vary in place of their sizes."""
        routine, precision, arguments, *overrides = self.base.id.split("/")
        varying = dict.fromkeys(self.growing, self.growing[0].upper())
        if self.shrinking:
            varying[self.shrinking] = f"{self._product}:{self.growing[0].upper()}"
        pairs = (assignment.split("=") for assignment in arguments.split(","))
        shown = ",".join(f"{name}={varying.get(name, value)}" for name, value in pairs)
        return "/".join([routine, precision, shown, *overrides])

    @property
    def _product(self) -> int:
        return int(getattr(self.base.args, self.shrinking) * self.size_of(self.base))

    def size_of(self, case: Case) -> int:
        return int(getattr(case.args, self.growing[0]))

    def at(self, size: int) -> Case:
        rest = {self.shrinking: max(self._product // size, 1)} if self.shrinking else {}
        return self.base.replace(**dict.fromkeys(self.growing, size), **rest)


def largest_side(routine: Routine, device_kind: str) -> int:
    large = Large.on(device_kind)
    if routine.window_factors:
        return 2 * large.image
    return {1: large.vector, 2: 2 * large.level_2, 3: 2 * large.level_3}[routine.level]


def ladder(low: int, high: int) -> list[int]:
    """Powers of two, the sizes halfway between them, and ragged ones just below them."""
    powers = [1 << shift for shift in range(high.bit_length() + 1)]
    ragged = (size - 1 for size in powers if size >= _LEAST_RAGGED)
    sizes = {low, high, *powers, *(3 * size for size in powers), *ragged}
    return sorted(size for size in sizes if low <= size <= high)


def usual_rays(case: Case, largest: int) -> Iterator[Ray]:
    """All lengths together, and then each from 1 on while the others are large."""
    lengths = tuple(lengths_of(case.routine))
    base = case.replace(**dict.fromkeys(lengths, largest))
    yield Ray(base, lengths, ladder(256 if case.routine.level == 1 else 8, largest))
    if len(lengths) > 1:
        yield from (Ray(base, (name,), _THIN) for name in lengths)

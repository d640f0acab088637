"""Cases as large as real programs make them. They run on integers, which are cheap to judge."""

from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any

from blasgate.cases.anchors import orientations
from blasgate.cases.effort import CENTRAL_ROUTINES, RealSizes
from blasgate.cases.factors import general_scalars
from blasgate.cases.model import Model
from blasgate.cases.shapes import COUNTS, Shape, lengths_of
from blasgate.cases.support import SupportedPart
from blasgate.model.device import Device, DeviceKind
from blasgate_golden.case import Case
from blasgate_golden.routine import Role
from blasgate_golden.storage import placements
from blasgate_golden.usage import Usage

# Most are just beyond a limit: of 16-bit counts, of grids, or of the integers in a float.
_VERY_LONG = (2**14 + 27, 70001, 2**20 + 7, 2**22 + 15, 2**23 + 9, 2**24 + 43)
_TALL, _STOUT = (2053, 4099), (131, 101)
_LARGE_BATCH = 65539
_WHOLE_TILES = 128
_MOST_LAUNCHES = 400  # a call that has more does not get any longer
_THIN_PRODUCT_COST = 8  # for each element, as its short sides are padded to whole tiles
_RERUN_ELEMENTS = 2_200_000  # enough for thousands of work-groups
_GUARD_BYTES = 1 << 20
_FAR_BYTES = (2**32, 2**31)


def element_count(case: Case) -> int:
    return sum(max(p.size, p.extent - p.offset) for p in placements(case).values())


def fits_device(case: Case, device: Device) -> bool:
    largest = max(p.extent * p.dtype.itemsize for p in placements(case).values())
    return largest + _GUARD_BYTES <= device.memory_bytes


def has_far_offsets(device: Device) -> bool:
    return min(_FAR_BYTES) + 2 * _GUARD_BYTES <= device.memory_bytes


class RealSizeCases:
    def __init__(
        self, model: Model, supported: SupportedPart, plain: Case, device: Device, random: Random
    ) -> None:
        self._model, self._supported = model, supported
        self._device, self._random = device, random
        self._routine = routine = plain.routine
        self._lengths, self._bands = lengths_of(routine), routine.named(Role.BAND)
        self._plain = plain.replace(**general_scalars(routine, plain.precision), data="ints")

    def _varieties(self, shape: Shape, *, strided: bool = False) -> Iterator[Case]:
        """The shape in each orientation, in random order and with random other options."""
        routine, random = self._routine, self._random
        for increment in (1, 2) if strided and routine.increments else (1,):
            for orientation in random.sample(every := orientations(routine), len(every)):
                given: dict[str, Any] = dict.fromkeys(routine.increments, increment)
                given |= {name: random.choice(values) for name, values in routine.options.items()}
                if "form" in given:
                    given["form"] = routine.defaults["form"]  # which leaves nothing out
                case = self._plain.replace(**(given | orientation | shape))
                yield self._supported.at_this_size(case)

    def _affordable(self, shape: Shape, elements: int, *, strided: bool = False) -> Iterator[Case]:
        for case in self._varieties(shape, strided=strided):
            count = element_count(case) // (2 if strided else 1)
            fits = count <= elements and fits_device(case, self._device)
            if fits and self._model.library.is_quick(case):
                yield case

    def _chosen(self, shape: Shape, elements: int, most: int, strided: bool = False) -> list[Case]:
        """A few varieties of the shape, with different kernels."""
        candidates = self._affordable(shape, elements, strided=strided)
        return self._model.covering(islice(candidates, 1 if most == 1 else None))[:most]

    def _large_all_over(self, sizes: RealSizes, leads: bool) -> Iterator[Case]:
        routine, side = self._routine, sizes.side
        is_sparing = routine.level == 3 and self._model.library.is_slow
        if routine.level == 1 or (is_sparing and not leads):
            return
        counts = {name: 2 if leads else 1 for name in routine.dimensions if name in COUNTS}
        sides = [name for name in self._lengths if name != "kernels"]
        ragged = {name: side + 6 * turn for turn, name in enumerate(reversed(sides))}
        shapes = [ragged]
        if leads and routine.level == 3 and not (routine.window_factors or is_sparing):
            shapes.append(dict.fromkeys(sides, side - side % _WHOLE_TILES + _WHOLE_TILES))
        for shape in shapes:
            shape |= counts | dict.fromkeys(self._bands, side - 3)
            yield from self._chosen(shape, 8 * side * side, most=1 if routine.level == 3 else 2)

    def _tall(self, sizes: RealSizes) -> Iterator[Case]:
        for name in self._lengths if len(self._lengths) > 1 else ():
            others = dict(zip([n for n in self._lengths if n != name], _STOUT, strict=False))
            others |= dict.fromkeys(self._bands, _STOUT[1])
            elements = 2 * sizes.side**2
            choices = (self._chosen(others | {name: n}, elements, most=1) for n in _TALL[::-1])
            yield from next(filter(None, choices), [])

    def _launch_count(self, case: Case) -> int:
        trace = self._model.trace(case)
        return len(trace.launches) if trace else 0

    def _very_long(self, name: str, elements: int, *, strided: bool) -> list[Case]:
        longest: list[Case] = []
        for length in _VERY_LONG:
            shapes = [
                dict.fromkeys(self._routine.dimensions, rest)
                | dict.fromkeys(self._bands[-1:], 1)
                | {name: length}
                for rest in (3, 2, 1)
            ]
            choices = (self._chosen(shape, elements, 2, strided) for shape in shapes)
            if not (found := next(filter(None, choices), None)):
                break
            longest = found
            if self._launch_count(found[0]) > _MOST_LAUNCHES:
                break
        return longest

    def cases(self, sizes: RealSizes, *, leads: bool) -> Iterator[Case]:
        routine = self._routine
        large = [*self._large_all_over(sizes, leads)]
        elements = sizes.leading_elements if leads else sizes.elements
        is_central = leads and routine.name in CENTRAL_ROUTINES
        if (routine.level == 3 or routine.window_factors) and not is_central:
            elements //= _THIN_PRODUCT_COST
        for name in routine.dimensions:
            if name == "batch":
                shape = dict.fromkeys(routine.dimensions, 2) | {name: _LARGE_BATCH}
                large += self._chosen(shape, sizes.elements, most=1)
            else:
                large += self._very_long(name, elements, strided=not leads and routine.level == 1)
        yield from large
        yield from self._tall(sizes)
        if sizes.reruns and self._device.kind is DeviceKind.GPU:
            busy = [*self._large_all_over(sizes, leads=False)]
            for name in self._lengths:
                busy += self._very_long(name, _RERUN_ELEMENTS, strided=False)
            yield from (case.rerun(usage=Usage.RERUNS.value) for case in busy)


def far_offsets(examples: Sequence[Case], device: Device) -> Iterator[Case]:
    """Each operand of each example beyond the reach of a 32-bit count of bytes."""
    for example in examples:
        for name, placement in placements(example).items():
            offsets = [far // placement.dtype.itemsize for far in _FAR_BYTES]
            moved = (
                example.replace(**{f"{name}_off": offset + placement.offset}, data="ints")
                for offset in offsets
                if offset < 2**31
            )
            yield from islice((case for case in moved if fits_device(case, device)), 1)

"""What `blasgate sweep` is asked for: calls, the dimensions that vary, and their sizes."""

import re
from collections.abc import Iterator, Sequence

from blasgate.cases.rays import Ray, ladder, largest_side, usual_rays
from blasgate.cases.shapes import lengths_of
from blasgate.commands import selection
from blasgate.commands.flags import SweepOptions
from blasgate.engine.one_case import refuse_impossible
from blasgate.errors import BlasgateError
from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS

_MOST_SIZES = 200
_MOST_ASPECT = 64  # times the side of the square


def _sizes(text: str) -> list[int]:
    sizes: set[int] = set()
    for word in text.replace(",", " ").split():
        given = re.fullmatch(r"([1-9]\d{0,8})(?:\.\.([1-9]\d{0,8}))?", word, re.ASCII)
        if not given or int(given[1]) > int(given[2] or given[1]):
            raise BlasgateError(f"--sizes takes sizes like 100,200 or 16..2048, not {word!r}")
        sizes.update(ladder(int(given[1]), int(given[2] or given[1])))
    if len(sizes) > _MOST_SIZES:
        raise BlasgateError(f"--sizes has more than the limit of {_MOST_SIZES} sizes")
    return sorted(sizes)


class Request:
    def __init__(self, options: SweepOptions, targets: Sequence[str]) -> None:
        self._vary, self._sizes = options.vary.strip().lower(), _sizes(options.sizes)
        self._varied = tuple(dict.fromkeys(re.findall(r"[^,:\s]+", self._vary)))
        self.has_exact_sizes = bool(self._sizes) and ".." not in options.sizes
        self.cases = selection.cases_named("sweep", [text for text in targets if "/" in text])
        names = [text for text in targets if "/" not in text]
        if not (targets and "routine" in options.from_project):
            names.append(options.routine)
        letters = selection.precisions_named(options.precision)
        self._bare = [
            case
            for name in selection.routines_named(",".join(names))
            for case in self._calls_of(name, letters)
        ]
        self.cases += self._bare
        if not self.cases:
            raise BlasgateError("sweep needs a routine or a case, as in `blasgate sweep gemm`")
        for case in self.cases:
            self._require_dimensions(case)

    @staticmethod
    def _calls_of(name: str, letters: str) -> Iterator[Case]:
        """A matrix-vector routine has other kernels for each layout."""
        routine = ROUTINES[name]
        for letter in letters or ("s" if "s" in routine.precisions else "c"):
            if letter not in routine.precisions:
                raise BlasgateError(f"{name} does not exist in precision {letter}")
            case = Case(routine, PRECISIONS[letter])
            yield case
            if routine.level == 2 and "layout" in routine.options:
                yield case.replace(layout="col")

    def _require_dimensions(self, case: Case) -> None:
        routine, names = case.routine, self._varied
        if not routine.dimensions:
            raise BlasgateError(f"{routine.name} has no size to sweep over")
        is_ratio = ":" in self._vary
        if not set(names) <= set(routine.dimensions) or (is_ratio and len(names) != 2):
            raise BlasgateError(
                f"--vary takes some of {routine.name}'s {', '.join(routine.dimensions)}, or two of "
                f"them with a colon between, not {self._vary!r}"
            )

    def _rays(self, case: Case, largest: int) -> list[Ray]:
        usual = list(usual_rays(case, largest))
        if not (names := self._varied):
            return [usual[0]._replace(sizes=self._sizes)] if self._sizes else usual
        if any(case is bare for bare in self._bare):
            case = case.replace(**dict.fromkeys(lengths_of(case.routine), largest))
        if ":" not in self._vary:
            return [Ray(case, names, self._sizes or ladder(1, largest))]
        first, second = (getattr(case.args, name) for name in names)
        longest = min(first * second, _MOST_ASPECT * max(first, second))
        sizes = [1 << shift for shift in range(longest.bit_length())]
        steady = [size for size in sizes if first * second // size <= longest]
        return [Ray(case, names[:1], self._sizes or steady or [1], shrinking=names[1])]

    def rays(self, case: Case, device: Device) -> list[Ray]:
        rays = self._rays(case, largest_side(case.routine, device.kind))
        for ray in rays:
            for size in (ray.sizes[0], ray.sizes[-1]):
                refuse_impossible(ray.at(size))
        return rays

"""Random parameters and cases, steered towards dispatch paths that have not been taken yet."""

import math
import zlib
from collections.abc import Collection
from itertools import islice
from random import Random
from typing import Any

from blasgate.cases import factors as factor_sets
from blasgate.cases.edges import scales
from blasgate.cases.effort import Effort
from blasgate.cases.generate import edges_of, touching_guard_page
from blasgate.cases.model import Model
from blasgate.cases.shapes import COUNTS, Budget, Shape
from blasgate.cases.support import SupportedPart, find_anchor
from blasgate.cases.uses import crowded, usages_on
from blasgate.cases.variants import valid_samples
from blasgate.libraries.interface import Library
from blasgate.model.device import Device
from blasgate_golden.case import Case, Overrides
from blasgate_golden.routine import DataKind, Role
from blasgate_golden.special_data import takers
from blasgate_golden.usage import Usage
from blasgate_params.values import Values

_CASES_PER_JOB = 160  # enough to outweigh the build of a job's programs
_CANDIDATES = 3  # for each case, of which the first on a new path is taken
_PARAMETER_TRIES = 20
_USUAL = Effort(elements=90_000, terms=3_000_000)
_LARGE = Effort(elements=1_500_000, terms=200_000_000)
_SPECIAL_KINDS = [kind for kind in DataKind if kind not in ("ints", "reals", "steady")]
# How often a draw takes each less usual turn.
_OWN_PARAMETERS, _WHOLE_SPACE = 0.3, 0.4
_IS_LARGE, _IS_EMPTY, _SPECIAL_DATA, _SCALED, _CROWDED, _IN_USE = 0.02, 0.01, 0.3, 0.08, 0.06, 0.05


def random_overrides(library: Library, plain: Case, device: Device, random: Random) -> Overrides:
    """None at all, or a valid set for most of the routine's families."""
    if random.random() < _OWN_PARAMETERS:
        return {}
    precision = plain.precision.letter
    overrides: dict[str, Values] = {}
    for family, *_ in library.families_of(plain.routine.name, precision):
        space = {**family.space, **family.quick_space}
        if random.random() < _WHOLE_SPACE and not family.is_threshold:
            space = dict(family.space)
        samples = valid_samples(family, space, precision, device.limits, random)
        values = next(filter(None, islice(samples, _PARAMETER_TRIES)), None)
        if values and family.runs_on(device.limits, precision):
            overrides[family.name] = values
    return overrides


def path_number(model: Model, case: Case) -> int:
    """Stands for the call's options and the outcome of every dispatch condition, in any process."""
    trace = model.trace(case)
    options = [getattr(case.args, name) for name in case.routine.options]
    path = (sorted(set(trace.launches)), sorted(trace.branches)) if trace else ()
    return zlib.crc32(repr((options, path)).encode())


class _Draw:
    def __init__(
        self, model: Model, plain: Case, supported: SupportedPart, device: Device, random: Random
    ) -> None:
        self._model, self._plain, self._supported, self._random = model, plain, supported, random
        library, routine = model.library, plain.routine
        self._edges = sorted({*edges_of(library, plain, model.parameters), *supported.edges}) or [4]
        levels = factor_sets.factors(routine, plain.precision, library.contract_of(plain))
        self._levels = supported.supported_levels(factor_sets.with_bands(levels, self._edges))
        self._budgets = Budget(routine, _USUAL), Budget(routine, _LARGE)
        self._usages = [*usages_on(device), Usage.CONTEXTS, Usage.THREADS]

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _size(self, name: str) -> int:
        """Whole tiles, nearly whole tiles, or any size, with each order of magnitude as likely."""
        random = self._random
        if name in COUNTS or self._chance(0.4):
            return round(math.exp(random.uniform(0, 3 if name in COUNTS else 12) * random.random()))
        tiles = random.choice(self._edges) * random.choice((1, 1, 2, 3))
        return max(tiles + random.choice((0, 0, 0, -1, 1, random.randint(-8, 8))), 1)

    def _shape(self) -> Shape:
        names, budget = self._plain.routine.dimensions, self._budgets[self._chance(_IS_LARGE)]
        shape = dict.fromkeys(names, 1)
        for name in self._random.sample(names, len(names)):
            sizes = (self._size(name) for _ in range(4))
            shape[name] = next((size for size in sizes if budget.fits(shape | {name: size})), 2)
        if names and self._chance(_IS_EMPTY):
            shape[self._random.choice(names)] = 0
        return shape

    def _value(self, name: str, is_plain: bool) -> Any:
        """One of the argument's levels, or a value near them."""
        random, routine = self._random, self._plain.routine
        role, level = routine.roles.get(name), random.choice(self._levels[name])
        if role in (Role.OFFSET, Role.INCREMENT, Role.PADDING, Role.GAP) and is_plain:
            return routine.defaults[name] if self._chance(0.9) else level
        if name == "alpha" and self._chance(0.05):
            return 0.0
        if self._chance(0.7):
            return level
        if role in (Role.OFFSET, Role.PADDING, Role.GAP, Role.BAND):
            return random.choice((random.randint(0, 9), 2 ** random.randint(1, 6)))
        if role is Role.INCREMENT:
            return level * random.randint(1, 3)
        if role is Role.SCALAR:
            return level * random.choice((0.25, 0.5, 1.5, -1))
        return level

    def _with_data(self, case: Case) -> Case:
        random = self._random
        if self._chance(_SPECIAL_DATA):
            kind = random.choice(_SPECIAL_KINDS)
            if names := takers(case.routine, kind):
                return case.rerun(data=kind.value, data_in=random.choice(["", *names]))
        if case.routine.degree and self._chance(_SCALED):
            exponents = scales(case)
            return case.rerun(scale=random.randint(min(exponents), max(exponents)))
        return case

    def case(self) -> Case:
        random, is_plain = self._random, self._chance(0.5)
        given = {name: self._value(name, is_plain) for name in self._levels}
        case = self._plain.replace(**given, **self._shape(), seed=random.randrange(10**6))
        case = self._supported.nearest(case)
        if not self._model.is_valid(case):
            return case
        is_empty = not all(getattr(case.args, name) for name in case.routine.dimensions)
        other = self._with_data(touching_guard_page(case, self._model.library))
        if self._chance(_CROWDED) and not is_empty:
            other = random.choice([*crowded(case)] or [case])
        elif self._chance(_IN_USE):
            other = case.rerun(data="ints", usage=random.choice(self._usages).value)
        return other if self._model.is_valid(other) else case


def explored_cases(
    model: Model, plain: Case, device: Device, random: Random, seen: Collection[int]
) -> list[Case]:
    """The library supports every one. There are none if no supported case can be found."""
    levels = factor_sets.factors(plain.routine, plain.precision, model.library.contract_of(plain))
    anchor = find_anchor(model.library, plain, levels)
    if anchor is None:
        return []
    draw = _Draw(model, plain, SupportedPart(model.library, anchor, _USUAL), device, random)
    taken, cases = set(seen), []
    for _ in range(_CASES_PER_JOB):
        for _ in range(_CANDIDATES):
            case = draw.case()
            if (path := path_number(model, case)) not in taken:
                break
        taken.add(path)
        cases.append(case)
    return list(dict.fromkeys(cases))

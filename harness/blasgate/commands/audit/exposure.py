"""From which size on a device meets a row's fault, under its own rows and thresholds."""

from bisect import bisect_left
from collections.abc import Callable, Collection
from math import lcm

from blasgate.cases.model import Model
from blasgate.cases.shapes import lengths_of
from blasgate.libraries.interface import Library
from blasgate.model.audit import Exposure
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.values import ParameterSet

_LONGEST_VECTOR, _LONGEST_SIDE = 1 << 30, 1 << 16


def _least_side(is_reached: Callable[[int], bool], longest: int) -> int:
    """Doubles it and then bisects, since a class of shapes may end again. 0 if there is none."""
    side = 1
    while not is_reached(side):
        if side >= longest:
            return 0
        side *= 2
    return bisect_left(range(side), True, lo=side // 2 + 1, key=is_reached) if side > 1 else 1


def exposure_of(
    library: Library, failing: Case, keys: Collection[str], rows: Parameters
) -> Exposure | None:
    """By the dispatch model. `keys` are those of a device's `rows` that have the faulty values."""
    case, model = failing.with_overrides({}), Model(library, rows)
    family, sizes = library.family(next(iter(keys))), vars(case.args)
    lengths = lengths_of(case.routine)
    longest = _LONGEST_VECTOR if case.routine.level == 1 else _LONGEST_SIDE
    period = lcm(*(edge for key in keys for edge in family.edges(ParameterSet(rows[key])) if edge))

    def gets_there(call: Case) -> bool:
        return any(launch.family in keys for launch in model.kernels(call))

    def square(side: int) -> Case:
        return case.replace(**dict.fromkeys(lengths, side))

    def grown(side: int) -> Case:
        """By whole tiles, so that what is ragged stays so."""
        return case.replace(
            **{name: max(sizes[name], side + (sizes[name] - side) % period) for name in lengths}
        )

    threshold, text = 0, ", ".join(f"{name}={sizes[name]}" for name in lengths)
    if not (family.is_threshold or not model.kernels(case) or gets_there(case)):
        if not (side := _least_side(lambda side: gets_there(grown(side)), longest)):
            return None
        threshold = _least_side(lambda side: gets_there(square(side)), longest) or side
        case, text = grown(max(side, threshold)), "=".join([*lengths, str(threshold)])
    return Exposure(
        device="",
        routine=case.routine.name,
        precision=case.precision.letter,
        case=case.id,
        sizes=text,
        threshold=threshold,
    )

"""Tells which dispatch defects a build has, from what it would launch for a telling call."""

from collections.abc import Callable, Iterator
from itertools import product
from math import lcm

from blasgate.adapters.clblast import dispatch, groups
from blasgate.adapters.clblast.defects import Defect
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.dispatch.trace import Parameters, ceil_to
from blasgate_params.values import ParameterSet

Kernels = tuple[str, ...]
_HIGHEST_THRESHOLD = 4096  # no case gets past a higher one


def _matvecs(case: Case, parameters: Parameters) -> Iterator[Case]:
    fast, rotated = ParameterSet(parameters["XgemvFast"]), ParameterSet(parameters["XgemvFastRot"])
    for layout, group, work in (("row", fast.WGS2, fast.WPT2), ("col", rotated.WGS3, rotated.WPT3)):
        given = {"layout": layout, "trans": "t", "m": group, "n": group * work}
        yield Case(ROUTINES["gemv"], case.precision, given)


def _products(case: Case, parameters: Parameters) -> Iterator[Case]:
    """Indirect ones that are whole tiles under one rule of padding, and not under another."""
    p, threshold = ParameterSet(parameters["Xgemm"]), parameters["GemmRoutine"]
    least = threshold["XGEMM_MIN_INDIRECT_SIZE"]
    if least > _HIGHEST_THRESHOLD:
        return
    whole = ceil_to(max(least, 1), lcm(p.MWG, p.NWG, p.KWG * p.KREG))
    ragged = whole + min(p.MWG, p.NWG)
    routine = case.routine if case.routine.batching else ROUTINES["gemm"]
    in_place = {"layout": "row"} if p.GEMMK else {"layout": "col", "trans_b": "t"}
    changes = [{"m": ragged}, {"n": ragged}, {"k": whole + p.KWG}, {"a_off": 1}]
    for change in changes:
        yield Case(routine, case.precision, in_place | dict.fromkeys("mnk", whole) | change)


def _candidates(case: Case, parameters: Parameters) -> Iterator[Case]:
    if case.routine.name in ("gemv", "trsv"):
        return _matvecs(case, parameters)
    return _products(case, parameters) if case.routine.name in groups.GEMMS else iter(())


def _launches_by_defect(probe: Case, parameters: Parameters, defect: Defect) -> dict[Kernels, bool]:
    """Whether each possible outcome means the defect. Nothing, if one could mean either."""
    meanings: dict[Kernels, bool] = {}
    for choice in product((False, True), repeat=len(Defect)):
        present = {each for each, has in zip(Defect, choice, strict=True) if has}
        kernels = dispatch.expected(probe, parameters, present).kernels
        if meanings.setdefault(kernels, defect in present) != (defect in present):
            return {}
    return meanings


def has_defect(
    defect: Defect, case: Case, parameters: Parameters, rehearse: Callable[[Case], Kernels]
) -> bool | None:
    """None if it makes no difference to this routine with these parameters, or cannot be told.

    A build may refuse a probe for the very defect, so the next one is tried then.
    """
    for probe in _candidates(case, parameters):
        if meanings := _launches_by_defect(probe, parameters, defect):
            launched = rehearse(probe)
            if launched in meanings:
                return meanings[launched]
            # Kernels may have been renamed, and then their number can still tell.
            by_count = {has for kernels, has in meanings.items() if len(kernels) == len(launched)}
            if len(by_count) == 1:
                return by_count.pop()
    return None

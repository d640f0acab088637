"""The builtin library's dispatch, as docs/builtin.md states it."""

from math import prod

from blasgate.adapters.builtin import dispatch_level2, dispatch_level3
from blasgate.adapters.builtin.dispatch_forms import (
    Room,
    choose_form,
    first_elements,
    launch_elementwise,
    splits_sum,
)
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import placements
from blasgate_params.elements import ELEMENTS

# A call's most bytes of workspace, on a device that can allocate as much at once.
WORKSPACE_LIMIT = 1 << 30


def _level1(trace: Trace, case: Case) -> None:
    name, args = case.routine.name, vars(case.args)
    if name in ("rotg", "rotmg"):
        trace.launch("givens" if name == "rotg" else "modified_givens")
        return
    placed = placements(case)
    vectors = [operand for operand in placed.values() if operand.operand.storage == "vector"]
    # A copy to an increment of 0 moves one element, and like any such increment in scalar form.
    contiguous = all(x.step == 1 for x in vectors)
    starts = first_elements(vectors)
    needs_positive_inc = len(vectors) == 1 and name != "nrm2"
    n = 0 if needs_positive_inc and args["x_inc"] <= 0 else args["n"]
    if "result" in placed:
        p = trace["Reduce"]
        form, _ = choose_form(trace, "reduce", p, starts, contiguous=contiguous)
        trace.launch(form, "Reduce")
        if splits_sum(trace, "reduce_finish", p, groups=1, depth=n):
            trace.launch("reduce_finish", "Reduce")
        return
    adds_nothing = name in ("axpy", "had") and args["alpha"] == 0 and args.get("beta", 1) == 1
    if n and args.get("batch") != 0 and not adds_nothing:
        kernel = "rotate" if name in ("swap", "rot", "rotm") else "combine"
        launch_elementwise(trace, starts, contiguous=contiguous, kernel=kernel)


def _room(case: Case, workspace_limit: int) -> Room:
    """Eight times the operands or 16 MiB, whichever is more, within the limit."""
    operands = 0
    for placement in placements(case).values():
        members = placement.batch if placement.batch and placement.stride else 1
        operands += prod(placement.member_shape) * members * placement.dtype.itemsize
    return Room(min(max(8 * operands, 16 << 20), workspace_limit), ELEMENTS[case.precision.letter])


def expected(case: Case, parameters: Parameters, workspace_limit: int = WORKSPACE_LIMIT) -> Trace:
    """The launches of a call, and the decisions that lead to them."""
    trace, routine = Trace(parameters), case.routine
    if routine.level == 1:
        _level1(trace, case)
    elif "x" not in routine.names:
        dispatch_level3.follow(trace, case, _room(case, workspace_limit))
    elif all(getattr(case.args, name) for name in routine.dimensions):
        dispatch_level2.follow(trace, case, _room(case, workspace_limit))
    return trace

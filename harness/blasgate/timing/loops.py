"""The calls that are made between two waits, as a case's `loop` has them."""

from collections.abc import Callable, Iterator
from itertools import count, cycle, islice

from blasgate.cases.shapes import lengths_of
from blasgate.cases.support import is_valid
from blasgate.engine.context import WorkerContext
from blasgate.libraries.interface import Call
from blasgate_golden.storage import placements
from blasgate_golden.usage import Loop

_CALLS_IN_A_ROW, _SHAPES = 16, 8
_SCALAR_STEP, _SCALARS = 2.0**-20, 1 << 14

Step = list[Callable[[], object]]


def _smaller(context: WorkerContext, call: Call) -> Iterator[Call]:
    """The call itself, and then shorter ones in the same buffers."""
    sizes = {name: getattr(call.case.args, name) for name in lengths_of(call.case.routine)}
    for less in range(_SHAPES):
        case = call.case.replace(**{name: max(size - less, 1) for name, size in sizes.items()})
        if is_valid(context.library, case):
            yield call._replace(case=case, placed=placements(case, context.contract(case)))


def _rescaled(call: Call, turn: int) -> Call:
    """Up and down by turns, so that repeated scaling leaves the data as it is."""
    factor = 1 + (-1) ** turn * (turn % _SCALARS + 1) * _SCALAR_STEP
    return call._replace(scalars={name: factor * value for name, value in call.scalars.items()})


def steps(context: WorkerContext, call: Call) -> Iterator[Step]:
    """Without end. Making a step is no part of its time."""
    bind, loop = context.connection.bind, call.case.args.loop
    if loop == Loop.SCALARS:
        fresh = (bind(_rescaled(call, turn)) for turn in count())
        return (list(islice(fresh, _CALLS_IN_A_ROW)) for _ in count())
    calls = _smaller(context, call) if loop == Loop.SHAPES else [call]
    length = 1 if loop == Loop.WAITED else _CALLS_IN_A_ROW
    return cycle([list(islice(cycle(map(bind, calls)), length))])

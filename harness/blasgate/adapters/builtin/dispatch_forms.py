"""Rules that several of the builtin library's kernels follow."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from blasgate_golden.dispatch.trace import Trace, ceil_to
from blasgate_golden.storage import Placement
from blasgate_params.elements import Element
from blasgate_params.values import ParameterSet


class Room(NamedTuple):
    """The workspace that a call may still use."""

    size: int  # in bytes
    element: Element

    def after(self, size: int) -> "Room":
        """What is left once this many bytes are taken. The next part starts on a 256-byte step."""
        return self._replace(size=self.size - ceil_to(size, 256))


class Update(NamedTuple):
    """The step of a solve in which one half's solution is taken out of the other half."""

    edge: int  # where the halves meet
    rows_left: int
    rows_done: int


def ceil_div(value: int, step: int) -> int:
    return (value + step - 1) // step


def cut(count: int, size: int) -> list[range]:
    """The ranges of `size`, and the remainder, that make up `range(count)`."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def first_element(x: Placement) -> int:
    """Where a vector's element 0 lies."""
    return x.offset - min(x.step, 0) * (x.member_shape[0] - 1)


def first_elements(vectors: Iterable[Placement]) -> list[int]:
    """Where element 0 lies in each member of each vector."""
    return [
        start - x.offset + first_element(x) for x in vectors for start in (x.starts or [x.offset])
    ]


def choose_form(
    trace: Trace, kernel: str, p: ParameterSet, starts: list[int], *, contiguous: bool | None = None
) -> tuple[str, int]:
    """The vector or scalar form and its width. `starts` are all offsets and strides in play."""
    aligned = all(start % p.VW == 0 for start in starts)
    conditions = {
        "VW is above 1": p.VW > 1,
        "all is aligned, or ALIGN is 0": aligned or not p.ALIGN,
    }
    if contiguous is not None:
        conditions["all increments are 1"] = contiguous
    if trace.takes(f"{kernel}_vector", conditions):
        return f"{kernel}_vector", p.VW
    return f"{kernel}_scalar", 1


def launch_elementwise(
    trace: Trace, starts: list[int], *, contiguous: bool, kernel: str = "combine"
) -> None:
    form, _ = choose_form(trace, kernel, trace["Vector"], starts, contiguous=contiguous)
    trace.launch(form, "Vector")


def splits_sum(trace: Trace, finisher: str, p: ParameterSet, *, groups: int, depth: int) -> bool:
    """Whether a sum is split, so that the kernel `finisher` must add up its parts."""
    conditions = {
        "the output fills at most half of GROUPS": 2 * groups <= p.GROUPS,
        "the sum is at least two CHUNKs long": depth >= 2 * p.CHUNK,
    }
    return trace.takes(finisher, conditions)


def part_count(p: ParameterSet, *, groups: int, depth: int) -> int:
    """Into how many parts a sum is split."""
    return max(min(p.GROUPS // groups, depth // p.CHUNK), 1)


def solve_steps(start: int, stop: int, block: int, *, forward: bool) -> Iterator[Update | None]:
    """The steps of a solve by halving. None stands for a diagonal block."""
    if stop - start <= block:
        yield None
        return
    done = ceil_to(stop - start, 2 * block) // 2
    if forward:
        edge = start + done
        first, second = range(start, edge), range(edge, stop)
    else:
        edge = stop - done
        first, second = range(edge, stop), range(start, edge)
    yield from solve_steps(first.start, first.stop, block, forward=forward)
    yield Update(edge, rows_left=len(second), rows_done=done)
    yield from solve_steps(second.start, second.stop, block, forward=forward)

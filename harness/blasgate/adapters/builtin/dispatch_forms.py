"""Rules that several of the builtin library's kernels follow."""

from collections.abc import Iterator

from blasgate_golden.dispatch.trace import Trace, ceil_to
from blasgate_params.values import ParameterSet


def form(
    t: Trace, kernel: str, p: ParameterSet, starts: list[int], contiguous: bool | None = None
) -> tuple[str, int]:
    """The vector or scalar form and its width. `starts` are all offsets and strides in play."""
    aligned = all(start % p.VW == 0 for start in starts)
    conditions = {
        "VW is above 1": p.VW > 1,
        "all is aligned, or ALIGN is 0": aligned or not p.ALIGN,
    }
    if contiguous is not None:
        conditions["all increments are 1"] = contiguous
    if t.takes(f"{kernel}_vector", conditions):
        return f"{kernel}_vector", p.VW
    return f"{kernel}_scalar", 1


def elementwise(t: Trace, starts: list[int], contiguous: bool, kernel: str = "combine") -> None:
    t.launch(form(t, kernel, t["Vector"], starts, contiguous)[0], "Vector")


def split(t: Trace, kernel: str, p: ParameterSet, groups: int, depth: int) -> bool:
    conditions = {
        "the output fills at most half of GROUPS": 2 * groups <= p.GROUPS,
        "the sum is at least two CHUNKs long": depth >= 2 * p.CHUNK,
    }
    return t.takes(kernel, conditions)


def halves(
    start: int, stop: int, block: int, forward: bool
) -> Iterator[tuple[int, int, int] | None]:
    """Steps: None for a diagonal block, else (where halves meet, rows left, rows done)."""
    if stop - start <= block:
        yield None
        return
    done = ceil_to(stop - start, 2 * block) // 2
    edge = start + done if forward else stop - done
    parts = [(start, edge), (edge, stop)][:: 1 if forward else -1]
    yield from halves(*parts[0], block, forward)
    yield edge, stop - start - done, done
    yield from halves(*parts[1], block, forward)

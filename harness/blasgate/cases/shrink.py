"""Finds a smaller case that fails in the same way."""

from collections.abc import Callable, Iterator
from typing import Any

from blasgate_golden.case import Case
from blasgate_golden.routine import BANDS
from blasgate_golden.storage import placements


def size(case: Case) -> tuple[bool, int, int]:
    """Orders failing cases: those that need no overrides first, then by memory and description."""
    return (
        bool(case.overrides),
        sum(each.extent for each in placements(case).values()),
        len(case.id),
    )


def _simpler(case: Case) -> Iterator[dict[str, Any]]:
    values, defaults = vars(case.args), case.defaults
    sizes = [name for name in values if name in case.routine.dimensions or name in BANDS]
    special = {n: defaults[n] for n in values if n not in sizes and values[n] != defaults[n]}
    special.pop(f"{case.args.short}_off", None)  # it keeps the short buffer from being empty
    placing = {name: value for name, value in special.items() if name not in case.routine.names}
    yield placing
    for limit in (1, 2):
        yield {name: limit for name in sizes if values[name] > limit}
    yield from ({name: default} for name, default in special.items())
    for name in sizes:
        smaller = dict.fromkeys((1, 2, values[name] // 4, values[name] // 2, values[name] - 1))
        yield from ({name: value} for value in smaller if 0 < value < values[name])


def shrink(case: Case, still_fails: Callable[[Case], bool], tries: int) -> Case:
    tried: set[tuple[Any, ...]] = {()}
    while len(tried) <= tries:
        change = next((c for c in _simpler(case) if tuple(c.items()) not in tried), None)
        if change is None:
            break
        tried.add(tuple(change.items()))
        if still_fails(candidate := case.replace(**change)):
            case = candidate
    return case

"""Finds a smaller case that fails in the same way."""

from collections.abc import Callable, Iterator
from typing import Any

from blasgate_golden.case import Case
from blasgate_golden.routine import Role


def _simplifications(case: Case) -> Iterator[dict[str, Any]]:
    """Changes that make a case simpler, the boldest first."""
    routine, values = case.routine, vars(case.args)
    sizes = routine.named(Role.DIMENSION, Role.BAND)
    resets = {
        name: default
        for name, default in case.defaults.items()
        if name not in sizes and values[name] != default
    }
    resets.pop(f"{case.args.short}_off", None)  # it keeps the short buffer from being empty
    yield {name: default for name, default in resets.items() if name not in routine.names}
    for limit in (1, 2):
        yield {name: limit for name in sizes if values[name] > limit}
    for name, default in resets.items():
        yield {name: default}
    for name in sizes:
        size = values[name]
        for smaller in (1, 2, size // 4, size // 2, size - 1):
            if 0 < smaller < size:
                yield {name: smaller}


def shrink(case: Case, still_fails: Callable[[Case], bool], tries: int) -> Case:
    """The simplest failing case that at most `tries` calls of `still_fails` find."""
    tried: list[dict[str, Any]] = []
    while len(tried) < tries:
        untried = (change for change in _simplifications(case) if change and change not in tried)
        change = next(untried, None)
        if change is None:
            break
        tried.append(change)
        candidate = case.replace(**change)
        if still_fails(candidate):
            case = candidate
    return case

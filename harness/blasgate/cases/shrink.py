"""Finds a smaller case that fails in the same way."""

from collections.abc import Callable, Iterator
from typing import Any

from blasgate.libraries.interface import Library
from blasgate_golden.case import Case, Overrides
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
    resets.pop("usage", None)  # each has a symptom of its own
    resets.pop(f"{case.args.short}_off", None)  # it keeps the short buffer from being empty
    yield {name: default for name, default in resets.items() if name not in routine.names}
    for limit in (1, 2):
        yield {name: limit for name in sizes if values[name] > limit}
    for name, default in resets.items():
        yield {name: default}
    for name in sizes:
        size = values[name]
        for smaller in (1, 2, size // 4, size // 2, size - size // 8, size - 1):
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


def _without(overrides: Overrides, key: str, name: str = "") -> Overrides:
    """Less a family, or one of its parameters, which then has the device's own value."""
    rest = {other: value for other, value in overrides[key].items() if name and other != name}
    return {other: values for other, values in {**overrides, key: rest}.items() if values}


def _simpler_overrides(library: Library, overrides: Overrides) -> Iterator[tuple[str, Overrides]]:
    """Each with a name for the change, the boldest first."""
    for key in overrides:
        yield key, _without(overrides, key)
    for key, values in overrides.items():
        for name in values:
            yield f"{key} {name}", _without(overrides, key, name)
    for key, values in overrides.items():
        for name, value in values.items():
            for lower in sorted(
                other for other in library.family(key).space[name] if other < value
            ):
                yield f"{key} {name} {lower}", {**overrides, key: {**values, name: lower}}


def shrink_parameters(
    library: Library, case: Case, still_fails: Callable[[Case], bool], tries: int
) -> Case:
    """The failing case with as few and as small overrides as `tries` calls can find."""
    tried: set[str] = set()
    while len(tried) < tries:
        changes = _simpler_overrides(library, case.overrides)
        change = next((change for change in changes if change[0] not in tried), None)
        if change is None:
            break
        tried.add(change[0])
        if still_fails(candidate := case.with_overrides(change[1])):
            case = candidate
    return case

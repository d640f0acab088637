"""Finds the usual mistakes in an adapter when it is loaded, while their cause can be named."""

from collections.abc import Iterator, Mapping

from blasgate.errors import near_match
from blasgate.libraries.interface import Library, Support, Tunable, TunedLibrary
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS


def mistakes_in_tunables(tunables: object) -> Iterator[str]:
    if not isinstance(tunables, Mapping):
        yield "`tunables` must be a dictionary, from each family's name to its Tunable"
        return
    for name, tunable in tunables.items():
        if not isinstance(tunable, Tunable) or name != tunable.family.name:
            yield f"tunables[{name!r}] must be a Tunable whose family has that very name"
        elif isinstance(tunable.routines, str):
            yield f"{name}'s routines must be a list of names, such as [{tunable.routines!r}]"
        else:
            unknown = (routine for routine in tunable.routines if routine not in ROUTINES)
            yield from (f"there is no routine {r!r}{near_match(r, ROUTINES)}" for r in unknown)


def mistakes_in(library: Library) -> Iterator[str]:
    if not hasattr(library, "name"):
        yield "it has no `name`"
    yield from mistakes_in_tunables(library.tunables)
    if isinstance(library, TunedLibrary) and not library.databases:
        yield "its constructor must call `super().__init__(database)`"
        return
    calls = (
        Case(routine, PRECISIONS[letter])
        for name, routine in ROUTINES.items()
        for letter in routine.precisions
        if library.has(name, letter)
    )
    if (call := next(calls, None)) is None:
        yield "its `has` is true of no routine; it gets names such as 'gemv' and 's'"
    elif not isinstance(library.support(call), Support):
        yield "its `support` must return Support.VALID, MUST_REFUSE or UNSUPPORTED"

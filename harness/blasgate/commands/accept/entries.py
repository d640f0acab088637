"""Describes failures as narrow entries: none covers a case that was seen to pass."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.commands.accept.separation import Description, Members, Separator, members_of
from blasgate.commands.accept.sightings import Sighting
from blasgate.engine.expectations import device_word
from blasgate.engine.known import KnownEntry, Rule
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure
from blasgate.model.symptoms import DAMAGE
from blasgate_golden.precisions import PRECISIONS


class Fault(NamedTuple):
    """A failure that needs an entry."""

    sighting: Sighting
    failure: Failure
    reason: str  # that someone has given for its like, if anyone has


def _sort_of(fault: Fault) -> Hashable:
    """Faults of one sort may share an entry. Damage to memory shows in many ways."""
    symptom, sighting = fault.failure.signature.symptom, fault.sighting
    is_damage = symptom in DAMAGE and not sighting.outcome.invalidity
    return fault.reason, "" if is_damage else symptom


def _letters(sightings: Iterable[Sighting]) -> str:
    seen = {sighting.case.precision.letter for sighting in sightings}
    return "".join(letter for letter in PRECISIONS if letter in seen)


def _entry(faults: Sequence[Fault]) -> KnownEntry:
    """With all but what narrows it."""
    smallest = min(faults, key=lambda fault: fault.sighting.size)
    return KnownEntry(
        reason=smallest.reason or smallest.failure.message,
        routines=smallest.sighting.case.routine.name,
        precisions=_letters(fault.sighting for fault in faults),
        symptoms=" ".join(sorted({fault.failure.signature.symptom for fault in faults})),
        examples=[smallest.sighting.case.id],
    )


def _described(faults: Sequence[Fault], description: Description) -> KnownEntry:
    return replace(
        _entry(faults),
        when=[test.condition for test in description.tests if test.condition],
        kernels=" ".join(test.kernel for test in description.tests if test.kernel) or [],
    )


def _listed(faults: Sequence[Fault]) -> KnownEntry:
    sightings = sorted({fault.sighting for fault in faults}, key=lambda sighting: sighting.size)
    return replace(_entry(faults), cases=[s.case.id for s in sightings], examples=[])


class _OnOneDevice:
    def __init__(self, sightings: Sequence[Sighting], library: Library) -> None:
        """They are of one routine."""
        self._sightings, self._separator = sightings, Separator(sightings, library)
        self._bits = {sighting: 1 << place for place, sighting in enumerate(sightings)}

    def _members(self, faults: Iterable[Fault]) -> Members:
        return sum({self._bits[fault.sighting] for fault in faults})

    def _describe(self, faults: Sequence[Fault], symptoms: set[str]) -> Description | None:
        letters = _letters(fault.sighting for fault in faults)
        passing = members_of(
            sighting.case.precision.letter in letters and sighting.is_clear_of(symptoms)
            for sighting in self._sightings
        )
        return self._separator.describe(self._members(faults), passing)

    def entries(self, faults: Sequence[Fault]) -> Iterator[KnownEntry]:
        """For faults of one sort."""
        symptoms = {fault.failure.signature.symptom for fault in faults}
        while faults and (description := self._describe(faults, symptoms)):
            inside = [f for f in faults if self._bits[f.sighting] & description.members]
            faults = [f for f in faults if not self._bits[f.sighting] & description.members]
            yield _described(inside, description)
        if faults:
            yield _listed(faults)


def _unstable_entries(faults: Sequence[Fault]) -> Iterator[KnownEntry]:
    yield from ()


def new_entries(
    faults: Sequence[Fault], sightings: Sequence[Sighting], library: Library
) -> Iterator[KnownEntry]:
    """For one routine. An entry names its device, unless it is seen on a CPU and holds on all."""
    by_device = grouped(sightings, lambda sighting: sighting.device.slot)
    for own in sorted(by_device, key=lambda group: not group[0].device.is_opencl_cpu):
        device = own[0].device
        if not (here := [fault for fault in faults if fault.sighting.device == device]):
            continue
        on_device = _OnOneDevice(own, library)
        for entry in (e for alike in grouped(here, _sort_of) for e in on_device.entries(alike)):
            rule = Rule(0, entry, library)
            others = (sighting for sighting in sightings if sighting.device != device)
            passes = (s.is_covered_by(rule) and s.is_clear_of(rule.symptoms) for s in others)
            if not rule.is_at_home_on(device) or any(passes):
                entry = replace(entry, device=device_word(device))
                rule = Rule(0, entry, library)
            faults = [f for f in faults if f.failure not in f.sighting.accepted_by(rule)]
            yield entry


def merged(entries: Iterable[KnownEntry], ran: Callable[[str], str]) -> Iterator[KnownEntry]:
    """Joins those that differ only in their routine. `ran` gives a routine's precisions."""

    def likeness(entry: KnownEntry) -> Hashable:
        spared = set(ran(str(entry.routines))) - set(entry.precisions)
        return repr(replace(entry, routines="", precisions="".join(sorted(spared)), examples=[]))

    for group in grouped(entries, likeness):
        letters = "".join(p for p in PRECISIONS if any(p in entry.precisions for entry in group))
        yield replace(
            group[0],
            routines=" ".join(str(entry.routines) for entry in group),
            precisions=letters,
            examples=[case for entry in group for case in entry.examples],
        )

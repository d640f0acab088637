"""Describes failures as narrow entries: none covers a case that was seen to pass."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from blasgate.commands.accept.separation import Separator
from blasgate.commands.accept.sightings import Sighting
from blasgate.commands.description_search import Description, Members, Test, members_of
from blasgate.engine.expectations import device_word
from blasgate.engine.known import KnownEntry, Rule
from blasgate.engine.stability import and_their_kin, on_any_data
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure
from blasgate.model.symptoms import DAMAGE
from blasgate_golden.precisions import PRECISIONS

_MOSTLY_SOUND = 0.2  # the share of a job's cases that may fail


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
        self._library = library
        self._sightings, self._separator = sightings, Separator(sightings, library)
        self._bits = {sighting: 1 << place for place, sighting in enumerate(sightings)}

    def _members(self, faults: Iterable[Fault]) -> Members:
        return sum({self._bits[fault.sighting] for fault in faults})

    def _describe(
        self, faults: Sequence[Fault], symptoms: set[str], every: Members
    ) -> Description | None:
        letters = _letters(fault.sighting for fault in faults)
        passing = members_of(
            sighting.case.precision.letter in letters and sighting.is_clear_of(symptoms)
            for sighting in self._sightings
        )
        return self._separator.describe(self._members(faults), passing, every)

    def _whole_jobs(self, faults: Sequence[Fault]) -> Description | None:
        """The parameters of unstable jobs, as far as they set those apart from sound ones."""
        unstable = {repr(fault.sighting.case.overrides) for fault in faults}
        valid = [s for s in self._sightings if not s.outcome.invalidity]
        # Where much fails, the rest may have passed by luck, however often it did.
        for jobs in grouped(valid, lambda sighting: repr(sighting.case.overrides)):
            if sum(s.outcome.is_damaged for s in jobs) > _MOSTLY_SOUND * len(jobs):
                unstable.add(repr(jobs[0].case.overrides))
        inside = members_of(repr(s.case.overrides) in unstable for s in self._sightings)
        separator = Separator(self._sightings, self._library, by_parameters=True)
        outside = separator.everyone & ~inside
        return separator.describe(inside, outside) if outside else None

    def _unstable_entries(self, faults: Sequence[Fault]) -> Iterator[KnownEntry]:
        """They have to cover cases that were seen to pass, and so go by parameters or by kernel."""
        while faults:
            overridden = [fault for fault in faults if fault.sighting.case.overrides]
            description = self._whole_jobs(overridden) if overridden else None
            members = description.members if description else 0
            inside = [fault for fault in faults if self._bits[fault.sighting] & members]
            if not (description and inside):
                inside, description, members = list(faults), self._by_kernels(faults), 0
            faults = [fault for fault in faults if fault not in inside]
            # It is for all precisions in which these parameters have done damage.
            alike = (s for s in self._sightings if self._bits[s] & members and s.outcome.is_damaged)
            letters = _letters([*alike, *(fault.sighting for fault in inside)])
            entry = replace(_described(inside, description), precisions=letters)
            reason = inside[0].reason or "it fails by chance, as from a race or a stray access"
            seen = {fault.failure.signature.symptom for fault in inside}
            symptoms = " ".join(sorted(and_their_kin(seen) if members else on_any_data(seen)))
            yield replace(entry, reason=reason, symptoms=symptoms, unstable=True)

    def _by_kernels(self, faults: Sequence[Fault]) -> Description:
        """The least used kernel of each failing call."""
        uses = Counter(kernel for s in self._sightings for kernel in set(s.outcome.kernels))
        rarest = {min(f.failure.kernels, key=uses.__getitem__, default="") for f in faults}
        kernels = () if "" in rarest else sorted(rarest)
        return Description(0, tuple(Test(0, kernel=kernel) for kernel in kernels))

    def entries(self, faults: Sequence[Fault]) -> Iterator[KnownEntry]:
        """For faults of one sort."""
        by_chance = [f for f in faults if f.failure.signature.symptom in f.sighting.by_chance]
        for entry in self._unstable_entries(by_chance):
            rule = Rule(0, entry, self._library)
            faults = [f for f in faults if f.failure not in f.sighting.accepted_by(rule)]
            yield entry
        symptoms = {fault.failure.signature.symptom for fault in faults}
        every = self._members(faults)
        while faults and (description := self._describe(faults, symptoms, every)):
            inside = [f for f in faults if self._bits[f.sighting] & description.members]
            faults = [f for f in faults if not self._bits[f.sighting] & description.members]
            yield _described(inside, description)
        if faults:
            yield _listed(faults)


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
            passes = (
                not entry.unstable and s.is_covered_by(rule) and s.is_clear_of(rule.symptoms)
                for s in others
            )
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

"""Holds a project's entries against what a run has seen, and takes from them what is no more."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from blasgate.commands.accept.entries import Fault
from blasgate.commands.accept.sightings import Sighting, Sightings
from blasgate.engine.known import KnownEntry, Rule
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.failure import Failure

Cell = tuple[str, str]  # a routine and a precision


def _outgrown(rule: Rule, routine: str, seen: Sequence[Sighting], *, is_whole: bool) -> set[Cell]:
    """Where the entry covers more than fails. `seen` is of this routine."""
    at_home = [s for s in seen if s.is_concern_of(rule) and rule.is_at_home_on(s.device)]
    own = {case for case in rule.own_cases if case.routine.name == routine}
    own_seen = [sighting for sighting in at_home if sighting.case in own]
    if rule.entry.unstable:
        is_gone = is_whole and own_seen and not any(s.accepted_by(rule) for s in at_home)
        return {sighting.cell for sighting in at_home} if is_gone else set()
    if not (own_seen or (is_whole and not own)):
        return set()
    if own_seen and not any(sighting.accepted_by(rule) for sighting in own_seen):
        return {sighting.cell for sighting in at_home}
    passing = (s for s in at_home if s.is_clear_of(rule.symptoms) and s.is_covered_by(rule))
    return {sighting.cell for sighting in passing}


def _restricted(rule: Rule, cells: set[Cell]) -> Iterator[KnownEntry]:
    """The entry for these cells alone."""

    def letters(routine: str) -> str:
        return "".join(letter for letter in rule.precisions if (routine, letter) in cells)

    for routines in grouped(filter(letters, rule.routines), letters):
        precisions = letters(routines[0])
        examples = [
            case.id
            for case in rule.own_cases
            if case.routine.name in routines and case.precision.letter in precisions
        ]
        yield replace(
            rule.entry, routines=" ".join(routines), precisions=precisions, examples=examples
        )


def _without_passing_cases(rule: Rule, sightings: Sightings) -> list[KnownEntry] | None:
    seen = (s for s in sightings.of(rule.routines) if s.is_concern_of(rule))
    at_home = [sighting for sighting in seen if rule.is_at_home_on(sighting.device)]
    failing = {sighting.case for sighting in at_home if sighting.accepted_by(rule)}
    passing = {sighting.case for sighting in at_home} - failing
    cases = [case.id for case in rule.own_cases if case not in passing]
    if len(cases) == len(rule.own_cases):
        return None
    return [replace(rule.entry, cases=cases, examples=[])] if cases else []


def remainder(
    rule: Rule, sightings: Sightings, library: Library, *, is_whole: bool
) -> list[KnownEntry] | None:
    """What is left of an entry, or None if it stays as it is."""
    if rule.entry.cases:
        return _without_passing_cases(rule, sightings)
    outgrown: set[Cell] = set()
    for routine in rule.routines:
        outgrown |= _outgrown(rule, routine, sightings.of([routine]), is_whole=is_whole)
    if not outgrown:
        return None
    return list(_restricted(rule, rule.cells_in(library) - outgrown))


def _reason_for(sighting: Sighting, failure: Failure, rules: Sequence[Rule]) -> str:
    """That of an entry which had it, or would have but for its device and its kernels' names."""
    routine, _, symptom = failure.signature
    alike = [rule for rule in rules if routine in rule.routines and symptom in rule.symptoms]
    had_it = (rule for rule in alike if failure in sighting.accepted_by(rule))
    would_have = (
        rule
        for rule in alike
        if rule.names(failure.case, sighting.facts) and sighting.cell[1] in rule.precisions
    )
    return next((rule.reason for rules in (had_it, would_have) for rule in rules), "")


def faults_without_entry(
    sightings: Sequence[Sighting], kept: Sequence[Rule], earlier: Sequence[Rule]
) -> Iterator[Fault]:
    for sighting in (sighting for sighting in sightings if sighting.outcome.failures):
        accepted = [failure for rule in kept for failure in sighting.accepted_by(rule)]
        for failure in sighting.outcome.failures:
            if failure not in accepted:
                yield Fault(sighting, failure, _reason_for(sighting, failure, earlier))

"""Groups the sets that fail alike, and finds what their parameters have in common."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blasgate.commands.description_search import DescriptionSearch, Test, members_of, twins
from blasgate.engine.conditions import Condition
from blasgate.grouping import grouped
from blasgate.model.audit import AuditedSet, Cause, Fault, FaultyRow
from blasgate.model.combine import smallest_finding
from blasgate.model.report import Finding
from blasgate.model.symptoms import DAMAGE
from blasgate_golden.catalogue import ROUTINES
from blasgate_params.values import Values

# A work-group and bytes of local memory that every GPU has.
_MODEST_NEEDS = 256, 16 << 10


class _Failing(NamedTuple):
    audited: AuditedSet
    fault: Fault
    condition: tuple[str, ...] = ()


def _conditions(sets: Sequence[AuditedSet]) -> Iterator[str]:
    """The plainest first."""
    seen = {name: sorted({each.values[name] for each in sets}) for name in sets[0].values}
    yield from (f"{name} == {value}" for name in seen if seen[name] == [0, 1] for value in (1, 0))
    yield from (f"{name} > 1" for name in seen)
    for test in ("!=", "==", "<", ">"):
        yield from (f"{first} {test} {second}" for first, second in twins(list(seen)))
    for test in ("==", ">=", "<=", "!="):
        yield from (f"{name} {test} {value}" for name in seen for value in seen[name])


def _tests(sets: Sequence[AuditedSet]) -> Iterator[Test]:
    facts = [{name.lower(): value for name, value in each.values.items()} for each in sets]
    for text in _conditions(sets):
        condition = Condition.parse(text, dict.fromkeys(facts[0], ()))
        yield Test(members_of(map(condition.holds, facts)), text)


def _with_conditions(
    failing: Sequence[_Failing], judged: Sequence[AuditedSet]
) -> Iterator[_Failing]:
    """Sets that fail in one way in one routine. It may take several conditions to cover them."""
    sets = [each.audited for each in failing]
    sets += (each for each in judged if all(each is not other for other in sets))
    search = DescriptionSearch(_tests(sets), len(sets))
    left, done = (1 << len(failing)) - 1, 0
    passing = search.everyone ^ left
    while left:
        description = search.describe(left, passing, done)
        members = left & description.members if description else left
        condition = tuple(test.condition for test in description.tests) if description else ()
        for position, each in enumerate(failing):
            if members >> position & 1:
                yield each._replace(condition=condition)
        left, done = left ^ members, done | members


def _way(fault: Fault) -> tuple[str, ...]:
    """Damage to memory shows in many ways, and brings others with it."""
    is_damage = any(symptom in DAMAGE for symptom in fault.symptoms)
    return () if is_damage else tuple(fault.symptoms)


def _distance(first: Values, second: Values) -> tuple[int, float]:
    ratios = [(first[name] + 1) / (second[name] + 1) for name in first]
    return sum(ratio != 1 for ratio in ratios), sum(abs(math.log(ratio)) for ratio in ratios)


def _nearest_safe(faulty: AuditedSet, family: Sequence[AuditedSet]) -> dict[str, int] | None:
    """Of those that fit wherever the faulty set does."""
    room = [max(pair) for pair in zip(faulty.needs, _MODEST_NEEDS, strict=True)]
    safe = [
        each.values
        for each in family
        if each.is_safe
        and each.precision == faulty.precision
        and all(need <= most for need, most in zip(each.needs, room, strict=True))
    ]
    return min(safe, key=lambda values: _distance(values, faulty.values), default=None)


def _cause(failing: Sequence[_Failing], family: Sequence[AuditedSet]) -> Cause:
    faults = [each.fault for each in failing]
    message = Counter(fault.message for fault in faults).most_common(1)[0][0]
    sets = [group[0].audited for group in grouped(failing, lambda each: id(each.audited))]
    return Cause(
        family=family[0].family,
        routines=[name for name in ROUTINES if any(fault.routine == name for fault in faults)],
        symptoms=sorted({symptom for fault in faults for symptom in fault.symptoms}),
        message=message,
        replay=next(fault.replay for fault in faults if fault.message == message),
        condition=list(failing[0].condition),
        sets=[
            FaultyRow(
                precision=each.precision,
                values=each.values,
                rows=each.rows,
                devices=each.devices,
                safe=_nearest_safe(each, family),
            )
            for each in sets
        ],
        exposures=[exposure for fault in faults for exposure in fault.exposures],
    )


def _causes_in(family: Sequence[AuditedSet]) -> Iterator[Cause]:
    failing = [_Failing(each, fault) for each in family for fault in each.faults]
    described: list[_Failing] = []
    for alike in grouped(failing, lambda each: (each.fault.routine, _way(each.fault))):
        routine = alike[0].fault.routine
        judged = [
            each
            for each in family
            if routine in each.routines and all(fault.routine != routine for fault in each.faults)
        ]
        described += _with_conditions(alike, judged)

    def likeness(each: _Failing) -> object:
        # Batched routines have kernels and host code of their own.
        return each.condition, _way(each.fault), bool(ROUTINES[each.fault.routine].batching)

    return (_cause(group, family) for group in grouped(described, likeness))


def _causes_with_any_rows(findings: Sequence[Finding]) -> Iterator[Cause]:
    def likeness(finding: Finding) -> tuple[str, str]:
        return (finding.routine, "") if finding.symptom in DAMAGE else ("", finding.symptom)

    for alike in grouped(findings, likeness):
        smallest = smallest_finding(alike)
        yield Cause(
            family="",
            routines=[name for name in ROUTINES if any(f.routine == name for f in alike)],
            symptoms=sorted({finding.symptom for finding in alike}),
            message=smallest.message,
            replay=smallest.replay,
        )


def causes_of(sets: Sequence[AuditedSet], findings: Sequence[Finding]) -> list[Cause]:
    """Those that reach the most devices first, and last those that no row is to blame for."""
    in_order = sorted(sets, key=lambda each: (each.family, each.precision, [*each.values.values()]))
    families = grouped(in_order, lambda each: each.family)
    causes = [cause for family in families for cause in _causes_in(family)]
    causes.sort(key=lambda cause: -len({exposure.device for exposure in cause.exposures}))
    return [*causes, *_causes_with_any_rows([f for f in findings if f.case and not f.file])]

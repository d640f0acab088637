"""What a job has shown of the known-failure entries that concern it."""

from collections.abc import Iterator, Sequence
from functools import cache

from blasgate.engine.conditions import facts_of
from blasgate.engine.known import Rule
from blasgate.model.device import Device
from blasgate.model.failure import Failure
from blasgate.model.report import Entry
from blasgate_golden.case import parse_case
from blasgate_golden.dispatch.trace import Parameters


def entries_of(
    rules: Sequence[Rule],
    device: Device,
    parameters: Parameters,
    ran: Sequence[str],
    *,
    excused: Sequence[Failure],
    unexcused: Sequence[Failure],
) -> Iterator[Entry]:
    facts = cache(lambda case: facts_of(parse_case(case), parameters))
    in_doubt = {failure.case for failure in unexcused}
    in_doubt |= {failure.case for failure in excused if failure.symptom.ends_the_case}
    for rule in rules:
        failing = {f.case for f in (*excused, *unexcused) if rule.accepts(f, facts(f.case))}
        # An unstable entry's example may pass by chance.
        own = {case.id for case in rule.own_cases if not rule.entry.unstable}
        own_that_ran = own.intersection(ran) if rule.is_at_home_on(device) else set()
        if failing or own_that_ran or any(rule.names(case, facts(case)) for case in ran):
            yield Entry(
                rule.number,
                rule.reason,
                used=bool(failing),
                in_doubt=not own and any(rule.names(case, facts(case)) for case in in_doubt),
                needed=len(own) or None,
                passed=tuple(sorted(own_that_ran - failing - in_doubt)),
            )

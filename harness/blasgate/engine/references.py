"""Tells whether a row is to blame for a failure, by making the call with other rows."""

from collections.abc import Sequence
from functools import partial

from blasgate.cases.counterparts import with_same_kernels
from blasgate.cases.model import Model
from blasgate.cases.support import is_supported
from blasgate.engine.context import WorkerContext
from blasgate.engine.one_case import check_case
from blasgate.engine.recovery import confirm_unless_familiar
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.model.failure import CallFailed, Failure
from blasgate.model.symptoms import DAMAGE, Signature
from blasgate_golden.case import Case, Overrides, parse_case

_MOST_TRIES = 3


def _failures_if_supported(context: WorkerContext, case: Case) -> list[Failure]:
    return check_case(context, case).failures if is_supported(context.library, case) else []


def _failures_of_counterpart(
    context: WorkerContext, case: Case, reference: Overrides
) -> list[Failure]:
    """Of the call in which the reference launches what the case does, if that is another call."""
    library, same = context.library, case.with_overrides(reference)
    trace = Model(library, context.apply(case)).trace(case)
    if trace is None:
        return []
    forced = dict(reference)
    for family in {launch.family for launch in trace.launches if launch.family}:
        forced = library.forcing(family, forced)
    forced = dict(library.relevant(forced, case.routine.name, case.precision.letter))
    for start in dict.fromkeys([same, case.with_overrides(forced)]):
        if other := with_same_kernels(Model(library, context.apply(start)), start, trace.kernels):
            return [] if other == same else check_case(context, other).failures
    return []


def _is_alike(ours: Failure, theirs: Failure) -> bool:
    """What a stray access comes to depends on what lies there."""
    return ours.signature == theirs.signature or {ours.symptom, theirs.symptom} <= set(DAMAGE)


class References:
    def __init__(
        self, worker: Worker, references: Sequence[Overrides], familiar: set[Signature]
    ) -> None:
        self._worker, self._references, self._familiar = worker, references, familiar
        self.are_steady, self.do_not_build = True, False

    def _attempt(self, case: Case, call: partial[list[Failure]]) -> list[Failure]:
        for _ in range(_MOST_TRIES):
            try:
                return call()
            except CallFailed as failed:
                fatal = failed.failure.in_case(case.id)
            if confirmed := confirm_unless_familiar(self._worker, fatal, call, self._familiar):
                self.are_steady &= confirmed.is_steady
                self.do_not_build |= confirmed.does_not_build
                return [confirmed]
        raise BlasgateError("the worker keeps being killed, or losing its kernel cache")

    def _like(self, failure: Failure, reference: Overrides) -> list[Failure]:
        """The reference's failures that are like this one, or that would hide it."""
        case, call = parse_case(failure.case), self._worker.call
        attempts = (
            partial(call, _failures_if_supported, case.with_overrides(reference)),
            partial(call, _failures_of_counterpart, case, reference),
        )
        for attempt in attempts:
            theirs = self._attempt(case, attempt)
            if like := [f for f in theirs if _is_alike(failure, f) or f.symptom.ends_the_case]:
                return like
        return []

    def share(self, failure: Failure) -> bool:
        """Whether none of them is free of the failure, which is then the library's own."""
        is_seen = False
        for reference in self._references:
            if not (theirs := self._like(failure, reference)):
                return False
            is_seen |= any(_is_alike(failure, other) for other in theirs)
        return is_seen

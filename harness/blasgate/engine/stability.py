"""Whether a job ends alike each time. What strays outside its buffers finds other things there."""

from collections.abc import Callable, Sequence

from blasgate.engine.results import JobResult
from blasgate.model.symptoms import CHANCE, Signature, Symptom

_RERUNS = 3


def by_chance(runs: Sequence[JobResult]) -> set[str]:
    """The symptoms that come and go among these recorded runs of one job."""
    first, varying = {outcome.case: outcome.symptoms for outcome in runs[0].outcomes}, set[str]()
    for outcome in (outcome for run in runs for outcome in run.outcomes):
        varying |= first.get(outcome.case, outcome.symptoms) ^ outcome.symptoms
        varying |= {f.signature.symptom for f in outcome.failures if f.intermittent}
    return varying


def on_any_data(varying: set[str]) -> set[str]:
    """A wrong value that comes by chance is called inaccurate if it falls on a case's reals."""
    wrong = {Symptom.WRONG_VALUES, Symptom.INACCURATE}
    return varying | wrong if varying & wrong else varying


def and_their_kin(varying: set[str]) -> set[str]:
    """What else the same stray access may come to. A hang alone may be a busy machine's."""
    return varying | set(CHANCE) if varying - {Symptom.HANG} else varying


def with_reruns(first: JobResult, rerun: Callable[[set[Signature]], JobResult]) -> list[JobResult]:
    """A job that does damage runs a few times more, or until its results vary.

    `rerun` gets the crashes that need no second confirmation.
    """
    runs = [first]
    if first.is_judged and any(outcome.is_damaged for outcome in first.outcomes):
        while len(runs) <= _RERUNS and not by_chance(runs):
            runs.append(rerun(first.steady_crashes))
    return runs

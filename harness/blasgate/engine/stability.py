"""Whether a job ends alike each time. What strays outside its buffers finds other things there."""

from collections.abc import Callable, Sequence

from blasgate.engine.results import JobResult

_RERUNS = 3


def vary(runs: Sequence[JobResult]) -> bool:
    """They are recorded runs of one job."""
    symptoms = {outcome.case: outcome.symptoms for outcome in runs[0].outcomes}
    return any(
        symptoms.get(outcome.case, outcome.symptoms) != outcome.symptoms
        or any(failure.intermittent for failure in outcome.failures)
        for run in runs
        for outcome in run.outcomes
    )


def with_reruns(first: JobResult, rerun: Callable[[], JobResult]) -> list[JobResult]:
    """A job that does damage runs a few times more, or until its results vary."""
    runs = [first]
    if first.is_judged and any(outcome.is_damaged for outcome in first.outcomes):
        while len(runs) <= _RERUNS and not vary(runs):
            runs.append(rerun())
    return runs

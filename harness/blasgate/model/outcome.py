"""What became of one case, for the commands that need to know it of every case."""

from typing import NamedTuple

from blasgate.model.failure import Failure
from blasgate.model.symptoms import ACCEPTANCES, DAMAGE, Symptom


class Outcome(NamedTuple):
    case: str
    failures: tuple[Failure, ...] = ()
    kernels: tuple[str, ...] = ()
    invalidity: str = ""  # why the library has to refuse the call, if it has to
    expected: tuple[str, ...] | None = None  # by the adapter's model
    error: float | None = None  # from rounding, in eps of the terms' magnitudes

    @property
    def symptoms(self) -> set[str]:
        return {failure.signature.symptom for failure in self.failures}

    @property
    def is_damaged(self) -> bool:
        return not self.invalidity and any(failure.symptom in DAMAGE for failure in self.failures)

    def fails_like(self, failure: Failure) -> bool:
        return failure.signature.symptom in self.symptoms

    def could_show(self, symptom: str) -> bool:
        """Whether a call of its sort, valid or not, is able to fail in this way."""
        if symptom in (Symptom.CRASH, Symptom.HANG):
            return True
        of_invalid_calls = symptom in (Symptom.TRIPS, Symptom.CHANGES_ON_REFUSAL)
        if self.invalidity:
            return of_invalid_calls or symptom == Symptom.ACCEPTS.spelled_with(self.invalidity)
        return not of_invalid_calls and symptom not in ACCEPTANCES

    @property
    def has_dispatch(self) -> bool:
        """Whether `kernels` are all the launches of a valid call."""
        cut_short = (Symptom.CRASH, Symptom.HANG, Symptom.REFUSES_WITH, Symptom.BREAKS_A_RULE)
        return not self.invalidity and all(f.symptom not in cut_short for f in self.failures)

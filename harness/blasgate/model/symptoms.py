"""The ways in which a library can fail."""

from enum import StrEnum
from typing import NamedTuple

from blasgate_golden.case import Invalidity


class Kind(StrEnum):
    WRONG_RESULT = "wrong-result"
    STRAY_WRITE = "stray-write"
    BAD_STATUS = "bad-status"
    CRASH = "crash"
    HANG = "hang"
    RACE = "race"
    USAGE = "usage"
    DISPATCH = "dispatch"
    INVALID_PARAMETERS = "invalid-parameters"
    SLOWER = "slower"


class Symptom(StrEnum):
    kind: Kind

    def __new__(cls, name: str, kind: Kind) -> "Symptom":
        symptom = str.__new__(cls, name)
        symptom._value_, symptom.kind = name, kind
        return symptom

    WRONG_VALUES = "wrong-values", Kind.WRONG_RESULT
    INACCURATE = "inaccurate", Kind.WRONG_RESULT
    OVERFLOW = "overflow", Kind.WRONG_RESULT
    UNDERFLOW = "underflow", Kind.WRONG_RESULT
    SPECIAL_VALUES = "special-values", Kind.WRONG_RESULT
    WRONG_ON_ZEROS = "wrong-on-zeros", Kind.WRONG_RESULT
    SIGNED_ZEROS = "signed-zeros", Kind.WRONG_RESULT
    SUBNORMALS = "subnormals", Kind.WRONG_RESULT
    WIDE_RANGE = "wide-range", Kind.WRONG_RESULT
    WRONG_INDEX = "wrong-index", Kind.WRONG_RESULT
    NAN_FROM_BETA_0 = "nan-from-beta-0", Kind.WRONG_RESULT
    NAN_FROM_ALPHA_0 = "nan-from-alpha-0", Kind.WRONG_RESULT
    NAN_FROM_DIAGONAL = "nan-from-diagonal", Kind.WRONG_RESULT
    NAN_FROM_UNUSED = "nan-from-unused", Kind.WRONG_RESULT

    PAST_THE_END = "past-the-end", Kind.STRAY_WRITE
    BEFORE_THE_START = "before-the-start", Kind.STRAY_WRITE
    BETWEEN_ELEMENTS = "between-elements", Kind.STRAY_WRITE
    INTO_AN_INPUT = "into-an-input", Kind.STRAY_WRITE
    CHANGES_ON_REFUSAL = "changes-on-refusal", Kind.STRAY_WRITE
    INVALID_WRITE = "invalid-write", Kind.STRAY_WRITE

    # These two are followed by the library's status, and by what is invalid.
    REFUSES_WITH = "refuses-with", Kind.BAD_STATUS
    ACCEPTS = "accepts", Kind.BAD_STATUS
    TRIPS = "trips", Kind.BAD_STATUS

    CRASH = "crash", Kind.CRASH
    INVALID_ACCESS = "invalid-access", Kind.CRASH
    HANG = "hang", Kind.HANG
    RACE = "race", Kind.RACE

    NO_EVENT = "no-event", Kind.USAGE
    EARLY_EVENT = "early-event", Kind.USAGE
    LEAK = "leak", Kind.USAGE
    TOO_MUCH_SCRATCH = "too-much-scratch", Kind.USAGE
    UNWAITED_CALLS = "unwaited-calls", Kind.USAGE
    SECOND_QUEUE = "second-queue", Kind.USAGE
    SECOND_CONTEXT = "second-context", Kind.USAGE
    THREADS = "threads", Kind.USAGE
    OUT_OF_ORDER = "out-of-order", Kind.USAGE
    SHARED_BUFFER = "shared-buffer", Kind.USAGE
    INTERLEAVED_BATCH = "interleaved-batch", Kind.USAGE

    WRONG_KERNEL = "wrong-kernel", Kind.DISPATCH
    WRONG_PARAMETERS = "wrong-parameters", Kind.DISPATCH
    UNREACHED = "unreached", Kind.DISPATCH

    BREAKS_A_RULE = "breaks-a-rule", Kind.INVALID_PARAMETERS
    UNREACHABLE_ROW = "unreachable-row", Kind.INVALID_PARAMETERS
    INCOMPLETE_GROUP = "incomplete-group", Kind.INVALID_PARAMETERS
    REMOVED_ROW = "removed-row", Kind.INVALID_PARAMETERS
    BEST_NOT_IN_RESULTS = "best-not-in-results", Kind.INVALID_PARAMETERS

    SLOWER = "slower", Kind.SLOWER
    SLOW_CHOICE = "slow-choice", Kind.SLOWER
    CLIFF = "cliff", Kind.SLOWER
    MISPLACED_THRESHOLD = "misplaced-threshold", Kind.SLOWER

    @property
    def ends_the_case(self) -> bool:
        """Whether a case that fails so is tried no further, and may hide other faults."""
        cut_short = Symptom.CRASH, Symptom.HANG, Symptom.REFUSES_WITH, Symptom.BREAKS_A_RULE
        return self in (*cut_short, Symptom.WRONG_VALUES, Symptom.WRONG_INDEX)

    def spelled_with(self, detail: str) -> str:
        """The name that reports and known-failure files use."""
        if self is Symptom.REFUSES_WITH:
            return f"{self}-{detail.replace(' ', '')}"
        if self is Symptom.ACCEPTS:
            return f"{self}-{detail.replace(',', '').replace(' ', '-')}"
        return self.value


# What a kernel that strays outside its operands may come to, depending on what lies there.
DAMAGE = (
    *(Symptom.WRONG_VALUES, Symptom.INACCURATE, Symptom.NAN_FROM_UNUSED),
    *(Symptom.CRASH, Symptom.HANG, Symptom.PAST_THE_END, Symptom.BEFORE_THE_START),
    *(Symptom.BETWEEN_ELEMENTS, Symptom.INTO_AN_INPUT),
)
# With the leaks, which stray NaNs can pass for.
CHANCE = (*DAMAGE, Symptom.NAN_FROM_BETA_0, Symptom.NAN_FROM_ALPHA_0)
ACCEPTANCES = tuple(Symptom.ACCEPTS.spelled_with(invalidity) for invalidity in Invalidity)
# All names but those that hold a library's status.
SYMPTOM_NAMES = (
    *(s.value for s in Symptom if s not in (Symptom.REFUSES_WITH, Symptom.ACCEPTS)),
    *ACCEPTANCES,
)


class Signature(NamedTuple):
    """Failures with equal signatures are the same failure.

    Findings group them, a known-failure entry lists them, and a comparison with a base looks for
    them in the same case.
    """

    routine: str
    precision: str
    symptom: str  # in lower case

"""The report, which the JSON file holds as it is."""

from enum import StrEnum
from typing import Annotated

import msgspec

from blasgate.model.audit import AuditedSet, Cause
from blasgate.model.curve import Curve
from blasgate.model.explanation import Explanation
from blasgate.model.symptoms import Kind, Signature, Symptom

VERSION = 1
_Shard = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,6}/[0-9]{1,6}$")]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """Cases that fail alike. All but `count` describes the smallest of them."""

    kind: Kind
    routine: str = ""
    precision: str = ""
    device: str = ""
    count: int = 0
    case: str = ""
    message: str
    symptom: str = ""
    kernels: tuple[str, ...] = ()
    where: str = ""
    samples: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    operands: tuple[str, ...] = ()
    replay: str = ""
    known: str = ""  # the reason for which it is excused
    file: str = ""  # of the database row that causes it
    line: int = 0

    @classmethod
    def of_file(
        cls, symptom: Symptom, message: str, file: str, line: int = 0, precision: str = ""
    ) -> "Finding":
        """Something in a tuning file that is well-formed, and wrong all the same."""
        return cls(
            kind=symptom.kind,
            symptom=symptom.value,
            message=message,
            precision=precision,
            file=file,
            line=line,
        )

    @property
    def signature(self) -> Signature:
        return Signature(self.routine, self.precision, self.symptom.lower())


class Skipped(msgspec.Struct, frozen=True):
    """Checks that could not be made."""

    device: str
    reason: str
    what: tuple[str, ...]
    blocks: bool = False  # the run cannot pass without them
    output: tuple[str, ...] = ()  # a log that tells more


class Evidence(msgspec.Struct, kw_only=True):
    """What a verdict rests on. A task is a job of `check`, a timed case, a row or a family."""

    tasks: int = 0
    tasks_judged: int = 0
    planned: int = 0  # cases, as are the rest
    run: int = 0
    passed: int = 0
    excused: int = 0

    def add(self, other: "Evidence") -> None:
        for name in self.__struct_fields__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Cell(msgspec.Struct, frozen=True):
    routine: str
    precision: str
    device: str
    cases: int


class Scratch(msgspec.Struct, frozen=True, order=True):
    """The temporary memory that one call allocated."""

    bytes: int
    operand_bytes: int
    case: str


class Coverage(msgspec.Struct, kw_only=True):
    device: str
    slot: str = ""  # the device's place in the run, by which shards are joined
    kernels: list[str] = []
    unreachable: dict[str, str] = {}
    reached: list[tuple[str, str, str]] = []  # routine, kernel, layout and transposes
    branches: list[tuple[str, str, bool]] = []  # variant, condition, whether it held
    families: list[str] = []  # whose parameters were at work in a case that passed
    most_scratch: Scratch | None = None
    required: bool = True
    unreached: list[str] = []
    one_sided: list[str] = []


class Entry(msgspec.Struct, frozen=True):
    """An entry of the known-failures file whose cases ran."""

    number: int
    reason: str
    used: bool
    in_doubt: bool = False  # one of its cases fails in another way
    # How many cases of its own it lists, or None if this run cannot tell that it is stale.
    needed: int | None = 0
    passed: tuple[str, ...] = ()  # of those

    @property
    def is_stale(self) -> bool:
        has_passed = self.needed is not None and len(self.passed) >= self.needed
        return has_passed and not (self.used or self.in_doubt)


class DifferenceKind(StrEnum):
    FIXED = "fixed"
    DISPATCH = "dispatch"
    ACCURACY = "accuracy"


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    """Cases in which the library differs alike from the other side of `--against`."""

    kind: DifferenceKind
    routine: str
    precision: str
    device: str
    count: int
    case: str  # the smallest
    before: str = ""  # the symptom, or the launches
    after: str = ""
    errors: tuple[float, float] | None = None  # of rounding: the sums over its cases, as above


class Setting(msgspec.Struct, kw_only=True):
    """What was tested on one device, as a bug report needs it."""

    device: str
    library: str
    version: str
    sha256: str
    driver: str
    limits: dict[str, int]
    rows: dict[str, dict[str, int]] = {}  # in effect, by family and precision


class TimingVerdict(StrEnum):
    NOT_TIMED = "not timed"
    FASTER = "faster"
    SAME = "same"
    SLOWER = "slower"
    INCONCLUSIVE = "inconclusive"
    NO_BASELINE = "no baseline"
    SAVED = "saved"

    @property
    def is_acceptable(self) -> bool:
        return self in (TimingVerdict.FASTER, TimingVerdict.SAME, TimingVerdict.SAVED)


class Timing(msgspec.Struct):
    case: str
    device: str
    verdict: TimingVerdict
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    seconds: float | None = None
    baseline_seconds: float | None = None
    first_call_seconds: float | None = None
    rate: float | None = None
    ceiling: float | None = None
    unit: str = ""
    note: str = ""
    calls: int = 0  # how often a file of cases has it


class Workload(msgspec.Struct, frozen=True, kw_only=True):
    """The calls of a file of cases, each taken as often as its count says."""

    device: str
    calls: int
    seconds: float
    baseline_seconds: float | None = None  # if every call has one
    untimed: int = 0  # calls that are in neither


class RowVerdict(StrEnum):
    NOT_RUN = "not run"
    PASS = "pass"
    BLOCKED = "blocked"
    ACCEPTED = "accepted"  # by the project, although it is faulty
    VALID = "valid"  # as far as static checks can tell


class Change(msgspec.Struct):
    family: str
    precision: str
    device: str
    before: dict[str, int] | None
    after: dict[str, int] | None
    verdict: RowVerdict = RowVerdict.NOT_RUN
    timing: TimingVerdict = TimingVerdict.NOT_TIMED
    affects: str = ""
    wide: bool = False  # a fallback for a vendor or more: it reaches devices that nobody named
    dispatch: str = ""
    notes: list[str] = []
    file: str = ""
    line: int = 0


class Report(msgspec.Struct):
    command: str
    library: str
    version: int = VERSION
    status: int = 2
    plan: str = ""  # a digest of all that was to be done, before it was cut into shards
    fingerprint: str = ""  # of the subject
    evidence: Evidence = msgspec.field(default_factory=Evidence)
    cases: int = 0
    seconds: float = 0.0
    devices: list[str] = []
    shards: list[_Shard] = []
    exhaustive: bool = False  # nothing was filtered out, so every kernel must be reached
    overridden: list[str] = []  # the families of `--set`, each of which must be reached
    reaching: list[str] = []  # the kernels and families that were named, as must each of these
    against: str = ""
    findings: list[Finding] = []
    differences: list[Difference] = []
    settings: list[Setting] = []
    known: list[Finding] = []
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    notes: list[str] = []
    timings: list[Timing] = []
    curves: list[Curve] = []
    workloads: list[Workload] = []
    explanations: list[Explanation] = []
    changes: list[Change] = []
    lost_devices: list[str] = []  # that had rows of their own before the change
    sets: list[AuditedSet] = []
    causes: list[Cause] = []
    cells: list[Cell] = []
    coverage: list[Coverage] = []

    @property
    def stale(self) -> list[Entry]:
        is_whole = not self.missing_shards and self.evidence.tasks == self.evidence.tasks_judged
        return [entry for entry in self.entries if entry.is_stale and is_whole]

    @property
    def missing_shards(self) -> list[str]:
        total = max((int(shard.partition("/")[2]) for shard in self.shards), default=0)
        every = (f"{number}/{total}" for number in range(1, total + 1))
        present = set(self.shards)
        return [shard for shard in every if shard not in present]

    @property
    def verdict(self) -> str:
        """The status in words."""
        if count := len(self.findings):
            return "1 finding" if count == 1 else f"{count} findings"
        if self.status:
            return "incomplete" if self.evidence.tasks_judged or self.cases else "not run"
        if self.command == "accept":
            return "accepted"
        return "nothing found in what was judged" if self.skipped else "passed"

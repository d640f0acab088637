"""The report, which the JSON file holds as it is."""

import msgspec

VERSION = 1


class Finding(msgspec.Struct, frozen=True):
    """Cases that fail alike. All but `count` describes the smallest of them."""

    kind: str
    routine: str
    precision: str
    device: str
    count: int
    case: str
    message: str
    symptom: str = ""
    kernels: tuple[str, ...] = ()
    where: str = ""
    samples: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()
    replay: str = ""
    known: str = ""  # the reason for which it is accepted
    file: str = ""  # of the database row that causes it
    line: int = 0


class Skipped(msgspec.Struct, frozen=True):
    device: str
    reason: str
    what: tuple[str, ...]
    blocks: bool = False  # the run cannot pass without it


class Cell(msgspec.Struct, frozen=True):
    routine: str
    precision: str
    device: str
    cases: int


class Coverage(msgspec.Struct):
    device: str
    kernels: list[str]
    unreachable: dict[str, str]
    reached: list[tuple[str, str, str]]  # routine, kernel, layout and transposes
    branches: list[tuple[str, str, bool]]  # variant, condition, whether it held
    required: bool = True
    unreached: list[str] = []
    one_sided: list[str] = []


class Entry(msgspec.Struct, frozen=True):
    """An entry of the known-failures file whose cases ran."""

    number: int
    reason: str
    used: bool


class Timing(msgspec.Struct):
    case: str
    device: str
    verdict: str  # faster, same, slower, inconclusive, no baseline, or saved
    ratio: float | None = None
    interval: tuple[float, float] | None = None
    seconds: float | None = None
    baseline_seconds: float | None = None
    first_call_seconds: float | None = None
    rate: float | None = None
    ceiling: float | None = None
    unit: str = ""
    note: str = ""


class Change(msgspec.Struct):
    family: str
    precision: str
    device: str
    before: dict[str, int] | None
    after: dict[str, int] | None
    verdict: str = "not run"  # pass, blocked, not run, or with --static, valid
    timing: str = "not timed"
    affects: str = ""
    wide: bool = (
        False  # a fallback for a whole vendor or more: it reaches devices that nobody named
    )
    dispatch: str = ""
    notes: list[str] = []
    file: str = ""
    line: int = 0


class Report(msgspec.Struct):
    command: str
    library: str
    version: int = VERSION
    status: int = 0
    cases: int = 0
    seconds: float = 0.0
    devices: list[str] = []
    shards: list[str] = []
    exhaustive: bool = False  # nothing was filtered out, so every kernel must be reached
    findings: list[Finding] = []
    known: list[Finding] = []
    entries: list[Entry] = []
    skipped: list[Skipped] = []
    notes: list[str] = []
    timings: list[Timing] = []
    changes: list[Change] = []
    cells: list[Cell] = []
    coverage: list[Coverage] = []

    @property
    def stale(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.used]

    @property
    def verdict(self) -> str:
        count = len(self.findings)
        if self.status:
            return f"{count} finding{'s' * (count != 1)}" if count else "incomplete"
        unjudged = any(each.verdict in ("inconclusive", "no baseline") for each in self.timings)
        return "nothing found in what was judged" if unjudged or self.skipped else "passed"

"""Every flag, declared once for the command line, pytest, pyproject.toml and the Python API.

A flag is a field of a group, and a command's options are made of groups. `--help` imports this
module, so it imports nothing heavy.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any, NamedTuple, dataclass_transform


class Form(Enum):
    """What a flag's text is, where that matters to how it is read."""

    PLAIN = auto()
    LIST = auto()  # words between commas
    INPUT = auto()  # a path that is read
    OUTPUT = auto()  # a path that is written
    SUBJECT = auto()  # a name, or a path that is read


class Flag(NamedTuple):
    metavar: str  # empty for a switch
    help: str
    form: Form = Form.PLAIN
    short: str = ""
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    stands: bool = True  # it may have a default in pyproject.toml
    name: str = ""  # of its field, as are the next two
    type: Any = None
    default: Any = None

    @property
    def spelling(self) -> str:
        return self.name.replace("_", "-")

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)


def flag(default: Any, metavar: str, help: str, **more: Any) -> Any:
    return field(default=default, metadata={"flag": Flag(metavar, help, **more)})


def flags_of(options: Any) -> Iterator[Flag]:
    """The flags of an options type, or of an instance of one."""
    for member in fields(options):
        if declared := member.metadata.get("flag"):
            yield declared._replace(name=member.name, type=member.type, default=member.default)


@dataclass_transform(kw_only_default=True, frozen_default=True)
def group(cls: Any) -> Any:
    return dataclass(frozen=True, kw_only=True)(cls)


_SECONDS = (1e-9, 1e6)
_OVERRIDE = "FAMILY:NAME=VALUE,..."


@group
class Options:
    from_project: frozenset[str] = frozenset()  # the flags whose values pyproject.toml gave


@group
class SubjectFlags(Options):
    library: str = flag(
        "builtin",
        "NAME",
        "builtin (the default), git:REVISION of it, clblast, a shared library, a kernel's .toml, "
        "or an adapter.",
        form=Form.SUBJECT,
    )
    database: str = flag(
        "", "DIR", "A tuning database of your own, for the library to read.", form=Form.INPUT
    )
    contract: str = flag(
        "", "FILE", "Where the library says that it differs from Netlib.", form=Form.INPUT
    )
    known: str = flag(
        "",
        "FILE",
        "Accepted failures, with the accepted dispatch beside it; or none. "
        "Default: the library's in .blasgate/.",
        form=Form.INPUT,
    )
    device: str = flag(
        "",
        "DEVICE",
        "cpu, gpu, an index, part of a name, or a host library's set of kernels. "
        "Default: one CPU and every GPU.",
        form=Form.LIST,
    )
    repo: str = flag(
        ".",
        "DIR",
        "The git repository that revisions belong to. Default: this folder.",
        form=Form.INPUT,
    )
    timeout: float = flag(
        120.0,
        "SECONDS",
        "The limit for one call, its build included. Default: 120.",
        bounds=_SECONDS,
    )


@group
class PrecisionFlag(Options):
    precision: str = flag("", "LETTERS", "Of h,s,d,c,z.", form=Form.LIST)


@group
class FilterFlags(PrecisionFlag):
    routine: str = flag("", "NAMES", "Such as gemv,gemm. Default: all.", form=Form.LIST)


@group
class SetFlag(Options):
    set: tuple[str, ...] = flag((), _OVERRIDE, "Override parameters; the others keep their value.")


@group
class AsDeviceFlags(SetFlag, SubjectFlags):
    as_device: str = flag("", "NAME", "Apply the rows that the database has for this device.")


@group
class CaseFlag(Options):
    case: tuple[str, ...] = flag((), "ID", "Run just this case, and any routines that are named.")


@group
class CasesFlag(Options):
    cases: tuple[str, ...] = flag(
        (), "FILE", "Add the cases in this file, which has an id a line.", form=Form.INPUT
    )


@group
class ShapeFlag(Options):
    shape: tuple[str, ...] = flag((), "ID", "A case of your own to time.")


@group
class ShardFlag(Options):
    shard: str = flag("", "I/N", "Run one of N shares of the work.")


@group
class JobsFlag(Options):
    jobs: int = flag(
        0,
        "N",
        "Processes that check side by side. Default: one for each core, and fewer on a GPU.",
        short="-n",
        bounds=(0, 1024),
    )


@group
class FamilyFlags(Options):
    family: str = flag(
        "", "NAMES", "Kernel families. Default: all that the routines use.", form=Form.LIST
    )
    budget: float | None = flag(
        None, "SECONDS", "End after this long. The next run goes on from there.", bounds=_SECONDS
    )


@group
class SlowdownFlag(Options):
    slowdown: float | None = flag(
        None,
        "PERCENT",
        "The slowdown that matters. Default: 10 on a CPU, 5 on a GPU; twice that to a baseline.",
        bounds=(0.1, 1e5),
    )

    @property
    def slowdown_share(self) -> float | None:
        return self.slowdown and self.slowdown / 100


@group
class ReportFlags(Options):
    json: str = flag("", "FILE", "Write a JSON report.", form=Form.OUTPUT)
    junit: str = flag("", "FILE", "Write a JUnit report.", form=Form.OUTPUT)
    html: str = flag("", "FILE", "Write an HTML report.", form=Form.OUTPUT)
    markdown: str = flag("", "FILE", "Write a Markdown summary.", form=Form.OUTPUT)


# Help lists a command's flags from its last group to its first, and then its own.
@group
class CheckOptions(
    ReportFlags,
    JobsFlag,
    ShardFlag,
    CasesFlag,
    CaseFlag,
    FilterFlags,
    AsDeviceFlags,
):
    tier: str = flag(
        "default",
        "TIER",
        "quick, default or full; or none, to run only --cases.",
        choices=("quick", "default", "full", "none"),
    )
    # pyproject.toml's `against` and `family` are for timing, and must not weaken a check.
    against: str = flag(
        "",
        "SUBJECT",
        "Run this library or build on the same cases, and report only what is new.",
        form=Form.SUBJECT,
        stands=False,
    )
    kernel: str = flag(
        "",
        "NAMES",
        "Only the cases that launch these kernels; or with --against, `changed`.",
        form=Form.LIST,
        stands=False,
    )
    family: str = flag(
        "", "NAMES", "Only the cases that use these kernel families.", form=Form.LIST, stands=False
    )
    shrink: bool = flag(False, "", "Find the smallest call that fails as a --case does.")


@group
class ExploreOptions(ReportFlags, JobsFlag, CasesFlag, FilterFlags, SubjectFlags):
    budget: float = flag(
        60.0, "SECONDS", "Start no more work after this long. Default: 60.", bounds=_SECONDS
    )
    seed: int | None = flag(
        None, "N", "Which cases are drawn. Default: a new one.", bounds=(0, 2**63 - 1)
    )
    output: str = flag(
        "",
        "FILE",
        "Where failing cases are added. Default: the first of --cases, or else explored.cases.",
        form=Form.INPUT,
    )


@group
class BenchOptions(
    ReportFlags,
    ShardFlag,
    SlowdownFlag,
    CasesFlag,
    ShapeFlag,
    CaseFlag,
    SetFlag,
    FilterFlags,
    SubjectFlags,
):
    baselines: str = flag(
        "golden/baselines",
        "DIR",
        "Where baselines are kept. Default: golden/baselines.",
        form=Form.INPUT,
    )
    save: bool = flag(False, "", "Store the times as the baseline.")
    require_baseline: bool = flag(False, "", "Do not even time a case that has no baseline.")
    against: str = flag(
        "",
        "LIBRARY",
        "Compare with this library, run side by side, and not with a baseline.",
        form=Form.SUBJECT,
    )
    against_set: tuple[str, ...] = flag(
        (), _OVERRIDE, "Compare with these parameters, run side by side."
    )


@group
class SweepOptions(ReportFlags, SetFlag, FilterFlags, SubjectFlags):
    vary: str = flag(
        "",
        "NAMES",
        "The dimensions that grow together, such as m,n; or m:n for their ratio at a steady "
        "product. Default: all together, and then each while the others are large.",
        stands=False,
    )
    sizes: str = flag("", "LIST", "Such as 16..2048, or 100,200,300.", form=Form.LIST, stands=False)
    against: str = flag(
        "", "LIBRARY", "Show this library's times beside them.", form=Form.SUBJECT, stands=False
    )
    slowdown: float = flag(
        50.0,
        "PERCENT",
        "How much slower than another way is a finding. Default: 50.",
        bounds=(1, 1e5),
        stands=False,
    )


@group
class ExplainOptions(PrecisionFlag, AsDeviceFlags):
    json: str = flag("", "FILE", "Write it as JSON too.", form=Form.OUTPUT, stands=False)


@group
class ReproOptions(AsDeviceFlags):
    symptom: str = flag("", "NAME", "Which fault to show, if the case has several.", stands=False)


@group
class RecordOptions(Options):
    output: str = flag("", "FILE", "Where the cases go.", form=Form.OUTPUT, stands=False)


@group
class TuneOptions(
    ReportFlags, JobsFlag, CasesFlag, ShapeFlag, FamilyFlags, FilterFlags, SubjectFlags
):
    output: str = flag(
        "",
        "DIR",
        "Where results go. Default: --database, the library's own folder, or tuning/.",
        form=Form.INPUT,
    )


@group
class AuditOptions(ReportFlags, JobsFlag, ShardFlag, FamilyFlags, FilterFlags, SubjectFlags):
    pass


@group
class GateOptions(SlowdownFlag, AuditOptions):
    static: bool = flag(False, "", "Run only the checks that need no device.")
    timings: str = flag(
        "",
        "FILE",
        "The database.json of CLBlast's importer. Default: the one in scripts/database.",
        form=Form.INPUT,
    )
    write: bool = flag(
        False, "", "Put the rows of a tuner's files that pass into the headers.", stands=False
    )


@group
class MergeOptions(ReportFlags):
    pass


ALL_OPTIONS = (
    CheckOptions,
    ExploreOptions,
    BenchOptions,
    SweepOptions,
    ExplainOptions,
    TuneOptions,
    GateOptions,
    MergeOptions,
)

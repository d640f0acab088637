"""What the flags select, and which of it a library can run on a device."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from blasgate.cases.representatives import representatives
from blasgate.cases.support import is_supported
from blasgate.commands.blas_words import read_case
from blasgate.commands.case_files import read_cases
from blasgate.commands.flags import CasesFlag, FilterFlags, SubjectFlags
from blasgate.engine.one_case import refuse_impossible
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError, near_match
from blasgate.libraries.interface import Library
from blasgate.model.device import Device
from blasgate.model.report import Skipped
from blasgate.reports.wording import skipped_line
from blasgate_golden.case import Case, CaseError, Overrides, parse_overrides
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.precisions import PRECISIONS
from blasgate_params.values import family_of


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def subject_of(options: SubjectFlags, *, with_database: bool = True) -> Subject:
    database = options.database if with_database else ""
    return Subject.named(
        options.library, database, options.contract, options.known, repo=options.repo
    )


def routines_named(text: str) -> list[str]:
    names = list(dict.fromkeys(ALIASES.get(name, name) for name in _words(text)))
    for name in names:
        if name not in ROUTINES:
            raise BlasgateError(f"there is no routine {name!r}{near_match(name, ROUTINES)}")
    return names


def narrowing_routines(options: FilterFlags) -> list[str]:
    """Those to run rows through. A project's standing list picks rows, and weakens no verdict."""
    is_given = "routine" not in options.from_project
    return (routines_named(options.routine) if is_given else []) or list(ROUTINES)


def precisions_named(text: str) -> str:
    for letter in _words(text):
        if letter not in PRECISIONS:
            raise BlasgateError(f"there is no precision {letter!r}; they are h, s, d, c and z")
    return "".join(_words(text))


def keys_named(library: Library, text: str) -> list[str]:
    """The families and shape classes that `--family` names: all, if it names none."""
    named = {library.canonical_key(name) for name in text.replace(",", " ").split()}
    return [key for key in library.keys if not named or named & {key, family_of(key)}]


def cases_named(flag: str, texts: Iterable[str]) -> list[Case]:
    try:
        cases = [read_case(text) for text in texts]
    except CaseError as error:
        raise BlasgateError(f"{flag}: {error}") from None
    for case in cases:
        refuse_impossible(case)
    return cases


def cases_in_files(paths: Iterable[str]) -> Counter[Case]:
    """With how often each is called."""
    counts: Counter[Case] = Counter()
    for path in paths:
        counts.update(read_cases(Path(path)))
    return counts


def workload_in_files(options: CasesFlag, wanted: "Filter", notes: list[str]) -> Counter[Case]:
    """The cases to time. A project's standing file is its regressions, and no workload."""
    every = cases_in_files(() if "cases" in options.from_project else options.cases)
    counts = Counter({case: count for case, count in every.items() if wanted.includes(case)})
    if every and not counts:
        raise BlasgateError("nothing is selected: no case of the file fits the other flags")
    chosen = representatives(counts)
    if len(chosen) < len(counts):
        notes.append(f"{len(chosen)} cases stand for the {len(counts):,} of the workload.")
    return chosen


def overrides_named(library: Library, flag: str, texts: Iterable[str]) -> Overrides:
    try:
        return library.canonical(parse_overrides(list(texts)))
    except CaseError as error:
        raise BlasgateError(f"{flag}: {error}") from None


def merged_overrides(library: Library, case: Case, overrides: Overrides) -> Overrides:
    """A case's own with `--set` on top, of the families that can matter to it."""
    own = library.canonical(case.overrides)
    merged = {key: {**own.get(key, {}), **overrides.get(key, {})} for key in {**own, **overrides}}
    return library.relevant(merged, case.routine.name, case.precision.letter)


def under_overrides(library: Library, case: Case, overrides: Overrides) -> Case:
    """A user's case with `--set` on top. The library must support it."""
    routine, precision = case.routine.name, case.precision.letter
    if not library.has(routine, precision):
        raise BlasgateError(f"{library.name} has no {routine} in precision {precision}")
    case = case.with_overrides(merged_overrides(library, case, overrides))
    if not is_supported(library, case):
        message = f"{library.name} does not support {case.id}"
        raise BlasgateError(": ".join(filter(None, (message, library.why_unsupported(case)))))
    return case


class Shard(NamedTuple):
    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        given = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip() or "1/1", re.ASCII)
        if not given or not 1 <= int(given[1]) <= int(given[2]):
            raise BlasgateError(f"--shard must be I/N with I from 1 to N, not {text!r}")
        return cls(int(given[1]), int(given[2]))

    @property
    def names(self) -> list[str]:
        """For the report: this shard, if the run is one."""
        return [f"{self.number}/{self.total}"] if self.total > 1 else []

    def share[T](self, items: Sequence[T]) -> list[T]:
        return list(items[self.number - 1 :: self.total])


class Filter(NamedTuple):
    """`--routine` and `--precision`. What they name must run; the rest runs where it can."""

    named_routines: list[str]
    named_precisions: str

    @classmethod
    def of(cls, options: FilterFlags) -> "Filter":
        return cls(routines_named(options.routine), precisions_named(options.precision))

    @property
    def routines(self) -> list[str]:
        return self.named_routines or list(ROUTINES)

    @property
    def precisions(self) -> str:
        return self.named_precisions or "".join(PRECISIONS)

    def includes(self, case: Case) -> bool:
        return case.routine.name in self.routines and case.precision.letter in self.precisions

    def runnable(
        self, libraries: Sequence[Library], device: Device, skipped: list[Skipped]
    ) -> dict[str, str]:
        """The precisions of each routine that all these libraries can run on the device."""
        runs: dict[str, str] = {}
        reasons: dict[tuple[str, str], str] = {}
        for routine in self.routines:
            for letter in (p for p in self.precisions if p in ROUTINES[routine].precisions):
                why_not = (lib.why_not_runnable(routine, letter, device) for lib in libraries)
                if reason := next(filter(None, why_not), ""):
                    reasons[routine, letter] = reason
                else:
                    runs[routine] = runs.get(routine, "") + letter
        idle_routines = [routine for routine in self.named_routines if routine not in runs]
        idle_precisions = [p for p in self.named_precisions if p not in "".join(runs.values())]
        both_named = bool(self.named_routines and self.named_precisions)
        for (routine, letter), reason in reasons.items():
            blocks = both_named or routine in idle_routines or letter in idle_precisions
            if blocks or libraries[0].has(routine, letter):
                skipped.append(Skipped(device.label, reason, (f"{routine}/{letter}",), blocks))
        unknown = [
            r for r in idle_routines if not set(ROUTINES[r].precisions) & set(self.precisions)
        ]
        unknown += (f"precision {p}" for p in idle_precisions if all(p != q for _, q in reasons))
        if unknown:
            reason = "the routines that were named do not exist in the precisions that were"
            skipped.append(Skipped("", reason, tuple(unknown), blocks=True))
        return runs

    def unmet_by(self, cases: Sequence[Case]) -> Iterator[Skipped]:
        """The precisions that were named, for a run of nothing but these cases."""
        present = {case.precision.letter for case in cases}
        if absent := [f"precision {p}" for p in self.named_precisions if p not in present]:
            yield Skipped("", "no --case has it", tuple(absent), blocks=True)


def runnable_cases(
    libraries: Sequence[Library], device: Device, cases: Iterable[Case], skipped: list[Skipped]
) -> Iterator[Case]:
    """The user's cases that all these libraries can run on the device. Any other blocks the run."""
    for case in cases:
        routine, precision = case.routine.name, case.precision.letter
        reasons = (library.why_not_runnable(routine, precision, device) for library in libraries)
        reason = next(filter(None, reasons), "")
        if not (reason or is_supported(libraries[0].on(device), case)):
            reason = f"{libraries[0].name} does not support it with this device's parameters"
        if reason:
            skipped.append(Skipped(device.label, reason, (case.id,), blocks=True))
        else:
            yield case


def unused_overrides(
    flag: str, overrides: Overrides, used: Iterable[Overrides]
) -> Iterator[Skipped]:
    keys = {key for applied in used for key in applied}
    if unused := [f"{flag} {key}" for key in overrides if key not in keys]:
        yield Skipped("", "no routine that is selected uses it", tuple(unused), blocks=True)


def unused_database(
    options: SubjectFlags, library: Library, devices: Sequence[Device], calls: Collection[Case]
) -> Iterator[Skipped]:
    """Blocks the run if no row of `--database` applies to it.

    `calls` stand for the routines and precisions that are run. Without any, and for a project's
    standing database, a row for one of the devices is enough.
    """
    if not (options.database and library.databases):
        return
    places = {(key, p) for key in library.keys for p in library.family(key).precisions}
    if calls and "database" not in options.from_project:
        places = {
            (key, call.precision.letter)
            for call in calls
            for tunable in library.families_of(call.routine.name, call.precision.letter)
            for key in tunable.family.keys
        }
    own = library.databases[0]
    for device in devices:
        if any(own.lookup(device.identity, key, p, device.limits) for key, p in places):
            return
    reason = "none of its rows applies to the devices and routines of this run"
    yield Skipped("", reason, (f"--database {options.database}",), blocks=True)


def nothing_selected(skipped: Iterable[Skipped]) -> BlasgateError:
    lines = list(dict.fromkeys(map(skipped_line, skipped)))
    return BlasgateError("\n".join(["nothing is selected.", *lines[:8]]))

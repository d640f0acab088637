"""Divides a run into jobs: a device, routine, precision and set of parameters each."""

from collections.abc import Iterator, Sequence

import msgspec

from blasgate.cases.variants import WIDENING
from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Library
from blasgate.reports.model import Skipped
from blasgate.settings import Settings
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES

# The order in which precisions take turns where one has to stand for all.
_TURNS = "scdzh"


class Job(msgspec.Struct, frozen=True):
    device: Device
    routine: str
    precision: str
    effort: str
    overrides: dict[str, dict[str, int]] = {}
    path: str = ""  # forced, by name
    variant: int | None = None  # which member of each family's covering set
    case: str = ""  # this one case, in place of generated ones

    @property
    def name(self) -> str:
        variant = "" if self.variant is None else f"set{self.variant + 1}"
        parts = (f"device{self.device.index}", self.case or f"{self.routine}-{self.precision}")
        return "-".join(filter(None, (*parts, self.path, variant)))


def _in_turn(letters: str, turn: int) -> str:
    start = turn % len(_TURNS)
    return next(letter for letter in _TURNS[start:] + _TURNS[:start] if letter in letters)


def _plain(overrides: object) -> dict[str, dict[str, int]]:
    return msgspec.convert(overrides, dict[str, dict[str, int]])


def _routine_jobs(
    library: Library, settings: Settings, device: Device, routine: str, letters: str
) -> Iterator[Job]:
    tier, simulated = settings.tier, device.kind == "simulator"
    turn, thorough = 2 * list(ROUTINES).index(routine), tier == "full" or bool(settings.precision)
    varied = "simulated" if simulated else "full variant" if tier == "full" else "variant"
    if (tier == "quick" or simulated) and not settings.precision:
        letters = _in_turn(letters, turn)
    overrides = library.spelled(settings.overrides)
    for letter in letters:
        own = _plain(library.relevant(overrides, routine, letter))
        yield Job(device, routine, letter, varied if simulated else tier, own)
        used = [each.family.name for each in library.families_of(routine, letter)]
        for path in library.paths if tier != "quick" else ():
            # Other routines share the kernels of these two, which get every precision.
            in_turn = letter == _in_turn(letters, turn) or routine in ("gemm", "gemv")
            if path.family in used and path.family not in own and (in_turn or thorough):
                yield Job(device, routine, letter, varied, own, path.name)
    if tier != "quick" and not overrides:
        available = "".join(
            filter(lambda letter: library.has(routine, letter), settings.precisions)
        )
        letters = "".join(x for x in available if not library.obstacle(routine, x, device))
        sets = max(
            (each.family.set_count for each in library.families_of(routine, letters[0])), default=0
        )
        for variant in range(sets * (WIDENING if varied == "full variant" else 1)):
            yield Job(device, routine, _in_turn(letters, variant), varied, variant=variant)


def replayed(library: Library, settings: Settings, case: Case) -> Case:
    """A user's case with `--set` on top, and only the overrides that can matter to it."""
    routine, letter = case.routine.name, case.precision.letter
    if not library.has(routine, letter):
        raise BlasgateError(f"{library.name} has no {routine} in precision {letter}")
    if not case.expressible(library.contract):
        raise BlasgateError(f"{library.name} cannot take the negative increment of {case.id}")
    own, given = library.spelled(case.overrides), library.spelled(settings.overrides)
    merged = {key: {**own.get(key, {}), **given.get(key, {})} for key in {**own, **given}}
    return case.with_overrides(library.relevant(merged, routine, letter))


def plan_jobs(
    library: Library, settings: Settings, devices: Sequence[Device]
) -> tuple[list[Job], list[Skipped]]:
    jobs: list[Job] = []
    skipped: dict[tuple[str, str], list[str]] = {}

    def runs(device: Device, routine: str, letter: str) -> bool:
        if obstacle := library.obstacle(routine, letter, device):
            skipped.setdefault((device.label, obstacle), []).append(f"{routine}/{letter}")
        return not obstacle

    cases = [replayed(library, settings, case) for case in settings.cases]
    for device in devices:
        for case in cases:
            if runs(device, case.routine.name, case.precision.letter):
                jobs.append(Job(device, case.routine.name, case.precision.letter, "", case=case.id))
        for routine in () if cases else settings.routines:
            held = [letter for letter in settings.precisions if library.has(routine, letter)]
            if letters := "".join(letter for letter in held if runs(device, routine, letter)):
                jobs += _routine_jobs(library, settings, device, routine, letters)
            elif settings.routine and not held:
                reason = f"{library.name} does not have it in the precisions asked for"
                skipped.setdefault((device.label, reason), []).append(routine)
        used = {key for job in jobs for key in job.overrides}
        used |= {key for case in cases for key in case.overrides}
        for key in library.spelled(settings.overrides).keys() - used:
            skipped.setdefault((device.label, "no routine that is selected uses it"), []).append(
                f"--set {key}"
            )
    # Neighbours share programs, and a worker keeps to neighbours.
    jobs.sort(key=lambda job: (job.device.index, job.precision, job.variant or 0))
    shard, shards = settings.share
    return jobs[shard::shards], [Skipped(*key, tuple(what)) for key, what in skipped.items()]

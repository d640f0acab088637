"""A job: the cases of one device, routine, precision and set of parameters."""

from collections.abc import Iterable, Iterator

import msgspec

from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """It describes its cases, and the worker makes them: they depend on the device's parameters."""

    device: Device
    routine: str
    precision: str
    effort: str = ""  # a key of EFFORTS
    leads: bool = False  # among its routine's precisions, and so gets the costliest cases
    overrides: dict[str, dict[str, int]] = {}
    sized_for: dict[str, dict[str, int]] = {}  # other overrides, whose cases it runs
    path: str = ""  # forced, by name
    variant: int | None = None  # which member of the covering sets
    family: str = ""  # the one family whose set is meant, if not all that the routine uses
    wide_sets: bool = False
    seed: str = ""  # of random cases and parameters, in place of generated ones
    seen: frozenset[int] = frozenset()  # the dispatch paths that those are to steer away from
    case: str = ""  # this one case, in place of generated ones
    shrinks: bool = False  # that case, if it fails
    listed: tuple[str, ...] = ()  # these cases, in place of generated ones
    also: tuple[str, ...] = ()  # of these, the ones with the job's overrides join its cases
    with_table: bool = False  # and so do the rows of its routine's accepted dispatch
    reaching: frozenset[str] = frozenset()  # only the cases that get to these kernels or families
    # Every case's outcome is kept, and its kernels are noted and not judged.
    is_recorded: bool = False
    measures_error: bool = False

    @property
    def name(self) -> str:
        variant = "" if self.variant is None else f"set{self.variant + 1}"
        if self.effort == "races":
            variant = variant.replace("set", "races") or "races"
        subject = self.case or f"{self.routine}-{self.precision}"
        return "-".join(
            filter(None, (self.device.slot, subject, self.path, self.family, variant, self.seed))
        )

    @property
    def plain_case(self) -> Case:
        """Its routine and precision with default arguments, under its overrides."""
        return Case(ROUTINES[self.routine], PRECISIONS[self.precision], overrides=self.overrides)


def jobs_of(device: Device, cases: Iterable[Case]) -> Iterator[Job]:
    for case in cases:
        routine, precision = case.routine.name, case.precision.letter
        yield Job(device=device, routine=routine, precision=precision, case=case.id)

"""The jobs that each tier has on one device."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from functools import partial

from blasgate.cases.effort import CENTRAL_ROUTINES
from blasgate.cases.variants import WIDENING, racing_sets
from blasgate.commands.given_parameters import GivenParameters
from blasgate.engine.jobs import Job
from blasgate.libraries.interface import Library
from blasgate.model.device import Device, DeviceKind
from blasgate_golden.catalogue import ROUTINES
from blasgate_params.elements import ELEMENTS
from blasgate_params.values import ParameterSet, Values

# The order in which precisions take turns where one has to stand for all.
_TURNS = "scdzh"


class Tier(StrEnum):
    NONE = "none"  # for a run of nothing but the cases that are given
    QUICK = "quick"
    DEFAULT = "default"
    FULL = "full"


def _in_turn(precisions: str, turn: int) -> str:
    start = turn % len(_TURNS)
    return next(letter for letter in _TURNS[start:] + _TURNS[:start] if letter in precisions)


class TierJobs:
    def __init__(
        self,
        library: Library,
        device: Device,
        tier: Tier,
        routines: Mapping[str, str],
        given: GivenParameters,
        *,
        all_named: bool,
        races_only: bool = False,
    ) -> None:
        """`routines` has each one's precisions.

        `all_named` says that the user named those, so that none stands for another.
        """
        self._routines, self._races_only = routines, races_only
        self._library, self._device, self._tier = library, device, tier
        self._given, self._all_named = given, all_named
        self._simulated = device.kind is DeviceKind.SIMULATOR
        self._racing_sets: dict[str, list[Values]] = {}
        # A host library's other sets of kernels share the code that divides work among threads.
        self._repeats_real_sizes = tier is Tier.FULL or not device.variables
        self._wide_sets = tier is Tier.FULL and not self._simulated
        prefix = "full " if tier is Tier.FULL else ""
        efforts = tier.value, f"{prefix}path", f"{prefix}variant"
        if self._simulated:
            efforts = ("simulated",) * 3
        self._own_effort, self._path_effort, self._set_effort = efforts

    def _own_precisions(self, routine: str, precisions: str, turn: int) -> str:
        """Those in which the routine runs with the device's own parameters."""
        if self._all_named:
            return precisions
        if self._simulated:
            return _in_turn(precisions, turn)
        if self._tier is not Tier.QUICK:
            return precisions
        most_used = "sd" if routine == "gemm" else "s"
        return "".join(p for p in precisions if p in most_used) or _in_turn(precisions, turn)

    def _with_own_parameters(self, routine: str, precisions: str) -> Iterator[Job]:
        library, turn = self._library, 2 * list(ROUTINES).index(routine)
        precisions = self._own_precisions(routine, precisions, turn)
        everywhere = self._tier is Tier.FULL or self._all_named or routine in CENTRAL_ROUTINES
        for precision in precisions:
            relevant = self._given.of(routine, precision)
            overrides = {key: dict(values) for key, values in relevant.items()}
            job = partial(
                Job, device=self._device, routine=routine, precision=precision, overrides=overrides
            )
            leads = self._tier is Tier.FULL or precision == _in_turn(precisions, 0)
            yield job(effort=self._own_effort, leads=leads)
            used = [tunable.family.name for tunable in library.families_of(routine, precision)]
            for path in library.paths if self._tier is not Tier.QUICK else ():
                if path.family not in used or path.family in self._given.set:
                    continue
                # A forced path replaces another device's threshold.
                others = {key: values for key, values in overrides.items() if key != path.family}
                job = partial(job, overrides=others)
                if not path.needs_real_sizes:
                    if everywhere or precision == _in_turn(precisions, turn):
                        yield job(effort=self._path_effort, path=path.name)
                elif self._repeats_real_sizes:
                    yield job(effort=self._own_effort, leads=leads, path=path.name)

    def _with_covering_sets(self, routine: str, precisions: str) -> Iterator[Job]:
        job = partial(
            Job,
            device=self._device,
            routine=routine,
            effort=self._set_effort,
            wide_sets=self._wide_sets,
        )
        widening = WIDENING if self._wide_sets else 1
        tunables = [t for t in self._library.tunables.values() if routine in t.routines]
        in_turns = []
        for family in (tunable.family for tunable in tunables):
            its_precisions = [
                p
                for p in precisions
                if p in family.precisions and family.runs_on(self._device.limits, p)
            ]
            if len(its_precisions) == len(precisions):
                in_turns.append(family.set_count * widening)
                continue
            # Its sets' turns might fall on precisions that it does not have.
            for variant in range(family.set_count * widening):
                are_few = len(its_precisions) <= 2
                for p in its_precisions if are_few else _in_turn("".join(its_precisions), variant):
                    yield job(precision=p, variant=variant, family=family.name)
        for variant in range(max(in_turns, default=0)):
            yield job(precision=_in_turn(precisions, variant), variant=variant)

    def _runs_without_solving(self, family: str) -> bool:
        """Whether another routine of the run has its kernels, which a solve launches often."""
        users = self._library.tunables[family].routines
        return any(name in self._routines and not ROUTINES[name].solves for name in users)

    def _for_races(self, routine: str, precisions: str) -> Iterator[Job]:
        """A job for each family that uses local memory. An adapter with none gets one in all."""
        precision, limits = _in_turn(precisions, 0), self._device.limits
        job = partial(
            Job, device=self._device, routine=routine, precision=precision, effort="races"
        )
        families = [tunable.family for tunable in self._library.families_of(routine, precision)]
        if not families:
            yield job()
        for family in families:
            if ROUTINES[routine].solves and self._runs_without_solving(family.name):
                continue
            if family.name not in self._racing_sets:
                self._racing_sets[family.name] = racing_sets(family, limits)
            implementations = set()
            for variant, values in enumerate(self._racing_sets[family.name]):
                implementation = values.get(family.implementation)
                if implementation in implementations and routine not in CENTRAL_ROUTINES:
                    continue
                implementations.add(implementation)
                memory = family.local_memory(ParameterSet(values), ELEMENTS[precision])
                if memory and family.runs_on(limits, precision):
                    yield job(family=family.name, variant=variant)

    def _of(self, routine: str, precisions: str) -> Iterator[Job]:
        if self._simulated and self._tier is not Tier.QUICK and not self._given:
            yield from self._for_races(routine, precisions)
        if self._races_only:
            return
        yield from self._with_own_parameters(routine, precisions)
        if self._tier is not Tier.QUICK and not self._given:
            yield from self._with_covering_sets(routine, precisions)

    def __iter__(self) -> Iterator[Job]:
        for routine, precisions in self._routines.items():
            yield from self._of(routine, precisions)

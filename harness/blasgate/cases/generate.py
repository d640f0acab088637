"""All cases for one routine, precision and set of parameters."""

from collections.abc import Iterator
from random import Random

from blasgate.cases import factors as factor_sets
from blasgate.cases.anchors import ragged_shape
from blasgate.cases.boundaries import boundary_cases, spoiled_anchors
from blasgate.cases.designs import covering_cases, ordinary_cases, sized_cases
from blasgate.cases.edges import edge_cases, empty_sums
from blasgate.cases.effort import CENTRAL_ROUTINES, Effort, RealSizes
from blasgate.cases.model import Model
from blasgate.cases.paths import PathCover
from blasgate.cases.real_sizes import RealSizeCases, far_offsets
from blasgate.cases.shapes import aligned_shapes, third_tile_shapes
from blasgate.cases.simulated import largest_of_each_kernel, looping_cases
from blasgate.cases.special import special_data_cases
from blasgate.cases.support import SupportedPart, find_anchor, is_supported, is_valid
from blasgate.cases.thresholds import threshold_cases
from blasgate.cases.uses import use_cases
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.device import Device, DeviceKind
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.storage import BUFFER_ALIGNMENT, placements, work
from blasgate_golden.usage import Usage
from blasgate_params.values import ParameterSet, family_of

# Routines that take only scalars get this many seeds in place of shapes.
_SEEDS = 28


def edges_of(library: Library, case: Case, parameters: Parameters, only: str = "") -> list[int]:
    """The tile sizes, vector widths and thresholds in effect for the case's routine, ascending."""
    edges = set() if only else set(library.edges)
    for tunable in library.families_of(case.routine.name, case.precision.letter):
        family = tunable.family
        for key in family.keys:
            if key in parameters and only in ("", family.name):
                edges.update(family.edges(ParameterSet(parameters[key])))
    return sorted(edges - {0, 1})


def touching_guard_page(case: Case, library: Library) -> Case:
    """Moves odd offsets so that buffers, which start aligned, end exactly at the guard page."""
    if case.args.buffers != "end":
        return case
    offsets = {}
    for name, placement in placements(case, library.contract_of(case)).items():
        if placement.offset % 2:
            alignment = BUFFER_ALIGNMENT // placement.dtype.itemsize
            offsets[f"{name}_off"] = placement.offset + -placement.extent % alignment
    if not offsets:
        return case
    touching = case.replace(**offsets)
    return touching if is_supported(library, touching) else case


class _Generator:
    def __init__(
        self, model: Model, plain: Case, supported: SupportedPart, edges: list[int], effort: Effort
    ) -> None:
        self._model, self._plain, self._supported = model, plain, supported
        self._edges, self._effort = edges, effort
        self._random = Random(plain.id)
        self._contract = model.library.contract_of(plain)
        levels = factor_sets.factors(plain.routine, plain.precision, self._contract)
        self._levels = supported.supported_levels(factor_sets.with_bands(levels, edges))
        self._anchors: list[Case] = []

    def _expected(self, case: Case) -> Trace | None:
        return self._model.trace(self._supported.nearest(case))

    def _design(self) -> list[Case]:
        plain, levels, effort, random = self._plain, self._levels, self._effort, self._random
        if plain.routine.dimensions:
            cases = sized_cases(plain, levels, self._edges, effort, random)
            whole_tiles = aligned_shapes(plain.routine, self._edges, effort)
            cases += boundary_cases(plain, levels, whole_tiles, self._expected, random)
            thin = third_tile_shapes(plain.routine, self._edges, effort)
            if thin and plain.overrides and not effort.each_kernel:
                cases += covering_cases(plain, levels, thin, effort._replace(strength=1), random)
        else:
            cases = covering_cases(plain, levels, [{}] * _SEEDS, effort, random)
        return self._supported.design(cases, levels, effort.strength)

    def _completing_paths(self, design: list[Case]) -> list[Case]:
        cover = PathCover(self._model, self._plain, self._levels, self._edges)
        cover.complete(design)
        self._anchors = list(cover.anchors.values())
        spoiled = spoiled_anchors(cover.unmet_before, self._model.trace)
        added = [*cover.added, *filter(self._model.is_valid, spoiled)]
        return [case.rerun(data="ints") for case in added]  # rounding does not depend on these

    def _for_simulator(self, design: list[Case], family: str) -> list[Case]:
        model, effort, cases = self._model, self._effort, list[Case]()
        if family:
            cover = PathCover(model, self._plain, self._levels, self._edges)
            anchors = sorted(cover.find_anchors(design).items(), key=lambda pair: work(pair[1]))
            for (kernel, anchor), *_ in grouped(anchors, lambda pair: pair[0].kernel):
                if family_of(kernel.family) == family:
                    edges = edges_of(model.library, anchor, model.parameters, only=family)
                    cases += looping_cases(model, kernel, anchor, edges, effort)
        cases = cases or largest_of_each_kernel(design, model, kept=effort.each_kernel)
        return [case.rerun(data="ints") for case in dict.fromkeys(cases)]

    def _ordinary(self) -> Iterator[Case]:
        return map(self._supported.nearest, ordinary_cases(self._plain, self._levels, self._random))

    def small_cases(self, family: str) -> list[Case]:
        library, effort = self._model.library, self._effort
        cases = [touching_guard_page(case, library) for case in self._design()]
        if effort.each_kernel:
            cases = self._for_simulator(cases, family)
        else:
            cases += self._completing_paths(cases)
        if effort.edge_cases:
            is_thorough = effort.strength > 2
            edges = edge_cases(self._ordinary(), self._contract, each_orientation=is_thorough)
            cases += self._supported.edge_cases(edges)
        elif not effort.each_kernel:
            cases += self._supported.edge_cases(empty_sums(self._ordinary()))
        first_seed = self._random.randrange(100)
        return [case.rerun(seed=seed) for seed, case in enumerate(cases, start=first_seed)]

    def examples(self) -> list[Case]:
        """A few ordinary valid calls: with contiguous and strided vectors, and for every kernel."""
        routine, found = self._plain.routine, []
        for increment in (1, 2) if routine.increments else (1,):
            changes = ragged_shape(routine) | dict.fromkeys(routine.increments, increment)
            if "form" in routine.options:
                changes["form"] = routine.defaults["form"]  # which leaves nothing out
            found.append(self._supported.nearest(next(self._ordinary()).replace(**changes)))
        found = list(filter(self._model.is_valid, found))
        found += self._model.covering(self._anchors, given=found)
        return [case.rerun(seed=self._random.randrange(100)) for case in found]

    def large_cases(
        self, sizes: RealSizes, device: Device, examples: list[Case], leads: bool
    ) -> Iterator[Case]:
        model, plain = self._model, self._plain
        large = RealSizeCases(model, self._supported, plain, device, self._random)
        yield from large.cases(sizes, leads=leads)
        if leads or plain.routine.name in CENTRAL_ROUTINES:
            on_gpu = device.kind is DeviceKind.GPU
            terms = sizes.threshold_side**3 if on_gpu else sizes.threshold_terms
            reach = Effort(elements=sizes.threshold_side**2, terms=terms)
            yield from threshold_cases(model, plain, self._effort, reach)
        if sizes.far_offsets:
            yield from far_offsets(examples, device)


def _through_both_apis(library: Library, cases: list[Case]) -> list[Case]:
    """They share kernels, and so take turns. Each has its own checks and early returns, though."""
    both = []
    for number, case in enumerate(cases):
        twin = case.rerun(api="fortran")
        if not is_supported(library, twin):
            both.append(case)
        elif is_valid(library, case) and not _has_little_to_do(case):
            both.append(twin if number % 2 else case)
        else:
            both += case, twin
    return both


def _has_little_to_do(case: Case) -> bool:
    args, sizes = vars(case.args), case.routine.dimensions
    return not sizes or any(args.get(name) == 0 for name in ("alpha", *sizes))


def generate(
    library: Library,
    plain: Case,
    parameters: Parameters,
    effort: Effort,
    device: Device | None = None,
    *,
    leads: bool = False,
    family: str = "",
) -> list[Case]:
    """The cases of one job. `plain` gives the routine, precision and overrides.

    The library supports every one. There are none if no supported case can be found. Real sizes and
    ways of use depend on the device. The costliest of them go to the precision that `leads`.
    A simulator gets only the kernels of `family`, if one is named.
    """
    levels = factor_sets.factors(plain.routine, plain.precision, library.contract_of(plain))
    anchor = find_anchor(library, plain, levels)
    if anchor is None:
        return []
    model, supported = Model(library, parameters), SupportedPart(library, anchor, effort)
    edges = sorted({*edges_of(library, plain, parameters), *supported.edges})
    generator = _Generator(model, plain, supported, edges, effort)
    cases = generator.small_cases(family)
    examples = generator.examples() if effort.special_data or effort.uses else []
    more: list[Case] = []
    if examples and effort.special_data:
        more += special_data_cases(examples)
    if examples and device and effort.uses:
        more += use_cases(model, device, examples, leads=leads)
    if examples and device and effort.real_sizes and not device.is_emulated:
        more += generator.large_cases(effort.real_sizes, device, examples, leads)
    cases += filter(model.is_valid, more)
    if library.contract_of(plain).fortran_api:
        cases = _through_both_apis(library, cases)
    # Threads must find the routine's programs unbuilt, and its lazy set-up still to be done.
    return sorted(dict.fromkeys(cases), key=lambda case: case.args.usage != Usage.THREADS)

"""What generation promises of each dispatch path, held against a search by brute force."""

from itertools import product
from random import Random

import pytest
from msgspec.structs import replace

import blasgate
from blasgate.cases.effort import EFFORTS
from blasgate.cases.factors import factors
from blasgate.cases.generate import edges_of, generate
from blasgate.cases.model import Model
from blasgate.cases.shapes import lengths_of
from blasgate.cases.variants import covering_set, racing_sets
from blasgate.commands.check.request import Request
from blasgate.commands.flags import CheckOptions
from blasgate.engine.subject import Subject
from blasgate.model.device import DeviceKind
from blasgate_golden.case import parse_case, parse_overrides
from blasgate_params.identity import Limits

LIBRARIES = {name: Subject.named(name).library for name in ("builtin", "clblast")}


def parameters_of(library, plain, variant):
    found = {}
    for family, *_ in library.families_of(plain.routine.name, plain.precision.letter):
        sets = covering_set(family, Limits(256, 32768))
        found |= dict.fromkeys(family.keys, sets[variant % len(sets)])
    return found


def settings(model, cases, levels):
    """Each kernel with each level and each orientation that it meets."""
    found = set()
    for case in cases:
        values, routine = vars(case.args), case.routine
        if all(values[name] > 1 for name in lengths_of(routine)):
            own = [(name, values[name]) for name in levels]
            own.append(tuple(values[name] for name in routine.orientation))
            found.update(product(model.kernels(case), own))
    return found


@pytest.mark.parametrize("variant", [0, 1, 2])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        *product(["builtin"], ["axpy/s", "dotc/c", "gemv/s", "ger/s", "symv/s", "syrk/s"]),
        *product(["clblast"], ["axpy/s", "gemv/c", "omatcopy/s", "symm/s"]),
    ],
)
def test_each_kernel_meets_all_that_random_calls_show_it_can_take(name, text, variant):
    library, plain, random = LIBRARIES[name], parse_case(text), Random(variant)
    parameters = parameters_of(library, plain, variant)
    model, levels = (
        Model(library, parameters),
        factors(plain.routine, plain.precision, library.contract),
    )
    sizes = [37, *(edge for edge in edges_of(library, plain, parameters) if edge <= 256)]

    def drawn():
        given = {name: random.choice(values) for name, values in levels.items()}
        placing = [name for name in given if "_" in name and "trans" not in name]
        for name in placing:
            given[name] = given[name] if random.random() < 0.3 else plain.defaults[name]
        return plain.replace(
            **given, **{name: random.choice(sizes) for name in lengths_of(plain.routine)}
        )

    possible = settings(model, [drawn() for _ in range(1500)], levels)
    cases = generate(library, plain, parameters, EFFORTS["variant"])
    assert possible - settings(model, cases, levels) == set()


@pytest.mark.parametrize(("group", "share"), list(product((16, 32, 64, 128, 256), (2, 4))))
def test_a_size_condition_holds_on_each_dimension_alone_in_each_orientation(group, share):
    """Under every such row, CLBlast's fast gemv needs on n what its dispatcher asks only of m."""
    library, tile = LIBRARIES["clblast"], group * share
    rows = [f"XgemvFast:VW2=1,WGS2={group},WPT2={share}", "XgemvFastRot:VW3=4,WGS3=16,WPT3=4"]
    parameters = parse_overrides([*rows, "Xgemv:WGS1=64,WPT1=1"])
    alone = {
        (args.layout, args.trans, args.m % tile == 0)
        for case in generate(library, parse_case("gemv/s"), parameters, EFFORTS["variant"])
        if (args := case.args).m % group == args.n % group == args.a_off == 0
        and (args.m % tile == 0) != (args.n % tile == 0)
    }
    assert alone >= {(*way, on_m) for way in [("row", "t"), ("col", "n")] for on_m in (True, False)}


@pytest.mark.parametrize("tile", [32, 64, 128, 256])
def test_a_triangular_result_reaches_a_third_tile_in_each_triangle(tile):
    library, plain = LIBRARIES["clblast"], parse_case("syrk/s")
    parameters = parameters_of(library, plain, 0)
    parameters["Xgemm"] = {**parameters["Xgemm"], "MWG": tile, "NWG": tile}
    varied = plain.with_overrides({"Xgemm": parameters["Xgemm"]})
    cases = generate(library, varied, parameters, EFFORTS["variant"])
    assert {case.args.uplo for case in cases if case.args.n > 2 * tile} == {"upper", "lower"}


@pytest.mark.parametrize("threshold", [320, 896])
def test_a_threshold_is_crossed_wherever_it_lies(threshold, present_device):
    library, plain = LIBRARIES["clblast"], parse_case("gemm/s")
    parameters = parameters_of(library, plain, 0)
    parameters["GemmRoutine"] = {"XGEMM_MIN_INDIRECT_SIZE": threshold}
    cases = generate(library, plain, parameters, EFFORTS["default"], present_device)
    cubes = {case.args.m for case in cases if case.args.m == case.args.n == case.args.k}
    assert {threshold - 1, threshold} <= cubes


def test_only_the_full_tier_on_a_gpu_reruns_and_no_case_exceeds_the_device(present_device):
    library, plain = LIBRARIES["builtin"], parse_case("dot/s")
    parameters, gpu = parameters_of(library, plain, 0), replace(present_device, kind=DeviceKind.GPU)

    def cases(tier, device):
        return generate(library, plain, parameters, EFFORTS[tier], device, leads=True)

    for tier, device in product(("default", "full"), (present_device, gpu)):
        reruns = any(case.args.usage == "reruns" for case in cases(tier, device))
        assert reruns == (tier == "full" and device is gpu)
    small = cases("full", replace(gpu, memory_bytes=8 << 20))
    assert 2**20 < max(max(case.args.n, case.args.x_off) for case in small) < 2**21


@pytest.mark.parametrize(
    ("name", "kernels"),
    [
        ("builtin", "reduce_vector reduce_finish gemv_general gemv_dot_scalar gemv_axpy_vector"),
        ("builtin", "solve_rows transpose gemm_direct gemm_pack gemm_local"),
        ("builtin", "gemm_pipelined gemm_unpack gemv_mirrored gemv_finish"),
        ("clblast", "XamaxEpilogue XgemvFast XgemvFastRot trsv_forward TransposeMatrixFast Xgemm"),
    ],
)
def test_the_simulator_gets_the_kernels_with_local_memory(name, kernels, present_device):
    request, library = Request(CheckOptions(library=name)), LIBRARIES[name]
    device = replace(present_device, kind=DeviceKind.SIMULATOR, limits=Limits(1024, 32768))
    reached, wanted = set(), set(kernels.split())
    for job in request.tier_jobs(device, [], races_only=True):
        if job.routine not in ("dot", "amax", "gemv", "symv", "trsv", "gemm", "trsm", "omatcopy"):
            continue
        parameters = parameters_of(library, job.plain_case, 0)
        parameters[job.family] = racing_sets(library.family(job.family), device.limits)[job.variant]
        parameters = library.merged(
            parameters,
            library.reaching(job.family, parameters[job.family], job.plain_case).overrides,
        )
        parameters.pop("GemmTensor", None)
        cases = generate(
            library, job.plain_case, parameters, EFFORTS[job.effort], family=job.family
        )
        assert len(cases) <= 12
        reached.update(*(library.expected(case, parameters).kernels for case in cases))
    assert wanted <= reached


@pytest.mark.parametrize(
    ("routine", "condition"),
    [
        ("dot", "'reduce_finish' in kernels and x_inc == -2"),
        pytest.param(
            "gemv",
            "'gemv_finish' in kernels and (layout, trans) == ('col', 'c')",
            marks=pytest.mark.nightly,
        ),
        pytest.param("syrk", "'gemm_unpack' in kernels and beta == -1", marks=pytest.mark.nightly),
    ],
)
def test_the_default_tier_catches_a_fault_on_one_path(routine, condition, monkeypatch):
    monkeypatch.setenv("SPOILS_WHEN", condition)
    monkeypatch.setattr("blasgate.engine.runner.USUAL_TRIES", 0)
    library = "planted_in_use:SpoilsWhen"
    report = blasgate.check(library=library, device="cpu", routine=routine, precision="s")
    assert "wrong-values" in {finding.symptom for finding in report.findings}

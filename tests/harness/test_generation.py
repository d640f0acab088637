from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate.cases.covering import covering_array
from blasgate.cases.effort import EFFORTS
from blasgate.cases.factors import factors
from blasgate.cases.generate import generate
from blasgate.cases.real_sizes import element_count
from blasgate.cases.shrink import shrink
from blasgate.cases.support import is_supported
from blasgate.cases.uses import crowded
from blasgate.cases.variants import covering_set, relations, tile_shape
from blasgate.engine.subject import Subject
from blasgate.libraries.interface import Library, Support
from blasgate_golden.case import Case, Invalidity, parse_case, parse_overrides
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB
from blasgate_golden.dispatch.trace import Trace
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import DataKind, Role
from blasgate_golden.storage import placements, work
from blasgate_params.elements import ELEMENTS
from blasgate_params.identity import Limits

CLBLAST = Subject.named("clblast").library
GEMV = parse_overrides(
    ["Xgemv:WGS1=64,WPT1=1", "XgemvFast:VW2=2,WGS2=16,WPT2=2", "XgemvFastRot:VW3=4,WGS3=16,WPT3=4"]
)


@given(st.lists(st.integers(1, 4), min_size=3, max_size=6), st.integers(1, 3))
def test_a_covering_array_holds_every_combination(levels, strength):
    rows = covering_array(tuple(levels), strength)
    for group in combinations(range(len(levels)), strength):
        held = {tuple(row[factor] for factor in group) for row in rows}
        assert held == set(product(*(range(levels[factor]) for factor in group)))


def gemv_cases():
    return generate(CLBLAST, parse_case("gemv/s"), GEMV, EFFORTS["default"])


def test_cases_are_the_same_each_time_and_lie_around_the_tiles():
    cases = gemv_cases()
    assert cases == gemv_cases()
    for name in "mn":
        assert {0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65} <= {getattr(c.args, name) for c in cases}
    assert all(case.expressible(CLBLAST.contract) for case in cases)


def test_each_dispatch_condition_alone_decides_some_case():
    valid = [case for case in gemv_cases() if not case.invalidity(CLBLAST.contract)]
    decisions = [decision for case in valid for decision in CLBLAST.expected(case, GEMV).decisions]
    failing = {(variant, *(c for c in held if not held[c])) for variant, held in decisions}
    for variant, conditions in decisions[:2]:
        assert {(variant,), *((variant, condition) for condition in conditions)} <= failing


@pytest.mark.parametrize("name", ["builtin", "clblast"])
def test_covering_sets_are_valid_and_varied(name):
    library, limits = Subject.named(name).library, Limits(512, 32768)
    for tunable in library.tunables.values():
        family = tunable.family
        sets = covering_set(family, limits)
        assert len(sets) == family.set_count
        for values, letter in product(sets, family.precisions):
            assert family.violations(values, ELEMENTS[letter], limits) == []
        for parameter, choices in {**family.space, **family.quick_space}.items():
            assert max(choices) == 1 or any(values[parameter] > 1 for values in sets), parameter
        seen = {relation for values in sets for relation in relations(family, values)}
        assert seen == {(kind, (index, not holds)) for kind, (index, holds) in seen}, family.name
        if family.implementation:
            assert {values[family.implementation] for values in sets} == {0, 1}
        if family.implementation and family.tiles:
            tile_shapes = {tile_shape(family, values) for values in sets}
            assert tile_shapes == set(product((0, 1), (-1, 0, 1)))


def test_copy_gets_an_output_increment_of_0_with_each_kind_of_input_increment():
    cases = [case for case in generated(Narrow(), "copy/s") if case.args.y_inc == 0]
    assert {0, 1, -2} <= {case.args.x_inc for case in cases}
    assert not any(case.invalidity(NETLIB) for case in cases)


class Narrow(Library):
    """Supports only the cases that meet all its conditions."""

    name = "narrow"
    has = connect = None

    def __init__(self, *conditions):
        self.conditions = conditions

    def support(self, case):
        if all(condition(case) for condition in self.conditions):
            return super().support(case)
        return Support.UNSUPPORTED

    def expected(self, case, parameters):
        assert is_supported(self, case)
        trace = Trace(parameters)
        wide = trace.takes("wide", {"32 divides every size": all(n % 32 == 0 for n in sizes(case))})
        trace.launch("wide" if wide else "narrow")
        return trace


def sizes(case):
    return tuple(getattr(case.args, name) for name in case.routine.dimensions)


def at_defaults(*roles):
    def condition(case):
        routine = case.routine
        return all(
            getattr(case.args, name) == routine.defaults[name] for name in routine.named(*roles)
        )

    return condition


def tiled(case):
    return all(size % 16 == 0 for size in sizes(case))


def square(case):
    return len(set(sizes(case))) <= 1


def small(case):
    return all(size <= 64 for size in sizes(case))


PLAIN = at_defaults(Role.OPTION, Role.SCALAR, Role.OFFSET, Role.INCREMENT)


def generated(library, text, effort="default"):
    cases = generate(library, parse_case(text), {}, EFFORTS[effort])
    assert all(is_supported(library, case) for case in cases)
    return cases


def ordinary(cases):
    """Those that are valid, not empty, and run on plain data."""
    valid = [case for case in cases if not case.invalidity(NETLIB)]
    return [
        case
        for case in valid
        if all(sizes(case)) and case.args.data == "both" and not case.args.scale
    ]


def pairs(cases, names):
    found = set()
    for case in cases:
        found.update(combinations([(name, getattr(case.args, name)) for name in names], 2))
    return found


def all_pairs(levels):
    by_factor = [[(name, value) for value in values] for name, values in levels.items()]
    return {pair for first, second in combinations(by_factor, 2) for pair in product(first, second)}


@pytest.mark.parametrize("name", ROUTINES)
def test_a_narrow_library_gets_valid_cases_of_every_routine(name):
    library = Narrow(PLAIN, square, small)
    assert len(ordinary(generated(library, f"{name}/{ROUTINES[name].precisions[0]}", "quick"))) > 5


@pytest.mark.parametrize("condition", [tiled, square, small])
@pytest.mark.parametrize("text", ["gemm/s", "gemv/c", "axpy/d"])
def test_a_narrow_library_gets_all_pairs_of_its_levels_and_varied_sizes(text, condition):
    plain = parse_case(text)
    routine = plain.routine
    levels = factors(routine, plain.precision, NETLIB)
    for name in routine.named(Role.OFFSET, Role.SCALAR):
        levels[name] = [routine.defaults[name]]
    cases = ordinary(generated(Narrow(at_defaults(Role.OFFSET, Role.SCALAR), condition), text))
    assert pairs(cases, levels) >= all_pairs(levels)
    for name in routine.dimensions:
        assert len({getattr(case.args, name) for case in cases}) >= 4
    assert max(work(case)[0] for case in cases) <= 8 * EFFORTS["default"].terms


def test_levels_that_are_supported_only_together_are_covered():
    def two_kernels(case):
        args = case.args
        if (args.layout, args.trans_a, args.trans_b) == ("col", "t", "n"):
            return tiled(case) and args.beta == 1
        return (args.layout, args.trans_a, args.trans_b) == ("row", "n", "t")

    cases = ordinary(generated(Narrow(two_kernels, at_defaults(Role.OFFSET)), "gemm/s"))
    levels = factors(ROUTINES["gemm"], PRECISIONS["s"], NETLIB)
    wanted = {name: levels[name] for name in ("layout", "alpha", "a_pad", "b_pad", "buffers")}
    assert pairs(cases, wanted) >= all_pairs(wanted)
    assert {case.args.beta for case in cases} == set(levels["beta"])


def test_a_level_that_needs_other_sizes_is_covered():
    def transposes_whole_tiles(case):
        return case.args.trans == "n" or (case.args.m % 128 == 0 and tiled(case))

    cases = ordinary(generated(Narrow(transposes_whole_tiles, at_defaults(Role.OFFSET)), "gemv/s"))
    routine = ROUTINES["gemv"]
    levels = factors(routine, PRECISIONS["s"], NETLIB)
    levels |= {name: [0] for name in routine.named(Role.OFFSET)}
    assert pairs(cases, levels) >= all_pairs(levels)
    assert any(case.args.m % 2 for case in cases)


def test_a_narrow_library_gets_the_edge_cases_that_it_supports():
    cases = generated(Narrow(PLAIN, tiled), "gemm/s")
    assert {case.args.data for case in cases} == {"both", *DataKind} - {"reals", "steady"}
    assert {case.args.short for case in cases} == {"", "a", "b", "c"}
    assert any(case.invalidity(NETLIB) == Invalidity.SMALL_LD for case in cases)
    assert len({case.args.scale for case in cases}) == 3
    for name in "mnk":
        assert any(getattr(case.args, name) == 0 for case in cases)


def test_a_short_buffer_is_never_empty():
    short = [case for case in generated(Narrow(PLAIN), "dot/s") if case.args.short]
    assert {case.args.short for case in short} == {"x", "y"}
    assert all(placements(case)[case.args.short].extent > 1 for case in short)


@pytest.mark.parametrize("effort", ["quick", "variant"])
def test_tiles_beyond_the_budget_still_get_several_shapes(effort):
    def large_tiles(case):
        return case.args.m % 128 == case.args.n % 96 == case.args.k % 8 == 0

    shapes = {
        sizes(case) for case in ordinary(generated(Narrow(PLAIN, large_tiles), "gemm/s", effort))
    }
    assert (128, 96, 8) in shapes
    assert all(len(set(dimension)) > 1 for dimension in zip(*shapes, strict=True))


def test_a_library_that_supports_no_square_and_no_default_gets_cases():
    library = Narrow(lambda case: case.args.m > 2 * case.args.n and case.args.x_inc == 2)
    assert len({sizes(case) for case in ordinary(generated(library, "gemv/s"))}) > 5


def test_a_narrow_library_gets_both_sides_of_its_dispatch():
    library = Narrow(PLAIN, tiled)
    cases = ordinary(generated(library, "gemm/s", "quick"))
    assert {library.expected(case, {}).kernels for case in cases} == {("wide",), ("narrow",)}


def test_a_library_that_supports_nothing_gets_no_cases():
    assert generated(Narrow(lambda case: False), "gemm/s") == []


def test_shrinking_can_keep_to_supported_cases():
    library = Narrow(tiled)
    case = Case(ROUTINES["gemm"], PRECISIONS["s"], {"m": 64, "n": 32, "k": 16, "a_off": 3})
    smallest = shrink(case, lambda candidate: is_supported(library, candidate), tries=100)
    assert (sizes(smallest), smallest.args.a_off) == ((16, 16, 16), 0)


@pytest.mark.parametrize(("k", "ways"), [(19, 4), (70001, 3)])
def test_a_tall_and_a_wide_block_share_a_matrix_only_if_it_stays_small(k, ways):
    cases = list(crowded(parse_case(f"gemmstridedbatched/s/m=3,n=3,k={k},batch=3")))
    assert len(cases) == ways and max(map(element_count, cases)) < 20_000_000

from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate.cases.covering import covering_array
from blasgate.cases.effort import EFFORTS
from blasgate.cases.generate import generate
from blasgate.cases.variants import covering_set, relations, tile_shape
from blasgate.libraries import load_library
from blasgate_golden.case import parse_case, parse_overrides
from blasgate_params.elements import ELEMENTS
from blasgate_params.identity import Limits

CLBLAST = load_library("clblast")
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
    library, limits = load_library(name), Limits(256, 32768)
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
            tile_shapes = {tile_shape(family, values) for values in sets}
            assert tile_shapes == set(product((0, 1), (-1, 0, 1)))

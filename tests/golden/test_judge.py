from fractions import Fraction

import numpy as np
import pytest

from blasgate_golden.algebra import product
from blasgate_golden.case import parse_case
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.data import Inputs
from blasgate_golden.judge import expected_outputs, judge
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements


def posed(text, kind, contract=NETLIB):
    case = parse_case(text)
    return Inputs(case, DataKind(kind), placements(case), contract)


def dot(inputs, terms, summed_in):
    products = (inputs.dense["x"].astype(summed_in) * inputs.dense["y"].astype(summed_in))[terms]
    return {"result": np.cumsum(products, dtype=summed_in)[-1:].astype(inputs.case.precision.dtype)}


@pytest.mark.parametrize(("letter", "n"), [("h", 16384), ("s", 1000000), ("d", 1000000)])
def test_one_dropped_term_shows_at_any_size(letter, n):
    inputs = posed(f"dot/{letter}/n={n}", "ints")
    assert judge(inputs, dot(inputs, slice(None), np.float64)) is None
    assert judge(inputs, dot(inputs, slice(1, None), np.float64))


def test_double_summed_in_single_shows_on_reals_alone():
    for kind, wrong in (("ints", False), ("reals", True)):
        inputs = posed("dot/d/n=500", kind)
        assert bool(judge(inputs, dot(inputs, slice(None), np.float32))) == wrong


def test_half_summed_in_half_shows_only_where_the_contract_says_float():
    for contract, wrong in (
        (NETLIB, False),
        (Contract(half_rounded_once=frozenset(["dot"])), True),
    ):
        inputs = posed("dot/h/n=2000", "reals", contract)
        assert judge(inputs, dot(inputs, slice(None), np.float32)) is None
        assert bool(judge(inputs, dot(inputs, slice(None), np.float16))) == wrong


def test_a_solve_is_judged_by_its_residual():
    inputs = posed("trsv/s/n=40", "reals")
    answer = np.linalg.solve(inputs.dense["a"].astype(float), inputs.dense["x"]).astype(np.float32)
    assert judge(inputs, {"x": answer}) is None
    answer[7] *= 1.0001
    assert np.flatnonzero(judge(inputs, {"x": answer}).wrong).tolist() == [7]


def test_a_later_tie_passes_only_where_the_contract_allows_it():
    for first_tie in (True, False):
        inputs = posed("amax/s/n=200,seed=1", "ints", Contract(first_tie=first_tie))
        sizes = np.abs(inputs.dense["x"])
        ties = np.flatnonzero(sizes == sizes.max()).astype(np.uint32)
        assert judge(inputs, {"result": ties[:1]}) is None
        assert bool(judge(inputs, {"result": ties[-1:]})) == first_tie
        assert judge(inputs, {"result": np.uint32([sizes.argmin()])})


def test_an_infinity_needs_its_sign_and_a_nan_matches_no_number():
    inputs = posed("copy/s/n=1", "inf")
    assert judge(inputs, {"y": np.float32([np.inf])}) is None
    assert all(judge(inputs, {"y": np.float32([value])}) for value in (-np.inf, np.nan, 1))
    assert judge(posed("copy/s/n=1", "reals"), {"y": np.float32([np.nan])})


def test_the_split_product_beats_double_precision():
    a, b = np.random.RandomState(0).uniform(-1, 1, (2, 40, 40))
    exact = sum(Fraction(x) * Fraction(y) for x, y in zip(a[3], b[:, 5], strict=True))
    got = product(a.astype(np.longdouble), b.astype(np.longdouble))[3, 5]
    assert abs(Fraction(*got.as_integer_ratio()) - exact) <= 16 * float(np.finfo(np.longdouble).eps)


@pytest.mark.parametrize("text", ["gemv/d/m=3,n=4", "herk/z/n=4,k=3", "trsv/d/n=4"])
def test_the_quick_look_at_doubles_passes_nothing_beyond_the_bound(text):
    inputs = posed(text, "reals")
    if inputs.case.routine.solves:
        right = {"x": np.linalg.solve(inputs.dense["a"], inputs.dense["x"])}
    else:
        dtype = inputs.case.precision.dtype
        right = {name: values.astype(dtype) for name, values in expected_outputs(inputs).items()}
    assert judge(inputs, right) is None
    for fault in (2e-14, np.nan, np.inf):
        ((name, wrong),) = ((name, values.copy()) for name, values in right.items())
        wrong.flat[1] += fault
        assert judge(inputs, {name: wrong})

"""The judge on large operands and on special data, and where Netlib leaves a choice."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate_golden import blocks, checksum, storage
from blasgate_golden.algebra import Band, op
from blasgate_golden.case import parse_case
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.data import Inputs
from blasgate_golden.judge import expected_outputs, judge
from blasgate_golden.routine import DataKind
from blasgate_golden.sharing import why_undefined
from blasgate_golden.storage import placements


def posed(text, kind="ints", contract=NETLIB):
    case = parse_case(text)
    return Inputs(case, DataKind(kind), placements(case), contract)


def right(inputs):
    outputs = expected_outputs(inputs).items()
    return {name: values.astype(inputs.placed[name].dtype) for name, values in outputs}


@given(
    st.sampled_from(["gbmv/c/m=9,n=5,kl={},ku=1", "gbmv/c/m=3,n=9,kl=2,ku={}", "hbmv/c/n=6,kd={}"]),
    st.integers(0, 10),
    st.sampled_from(["row", "col"]),
    st.sampled_from(["n", "t", "c"]),
    st.sampled_from(["upper", "lower"]),
)
def test_a_band_by_its_diagonals_is_the_dense_one(template, width, layout, trans, uplo):
    option = f"trans={trans}" if "gbmv" in template else f"uplo={uplo}"
    text = f"{template.format(width)},layout={layout},{option},a_off=2,a_pad=1"
    dense = placements(parse_case(text))["a"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "LARGEST_DENSE_BAND", 0)
        inputs = posed(text)
    buffer = np.full(dense.extent, np.nan, np.complex64)
    inputs.placed["a"].write(buffer, inputs.dense["a"])
    matrix = dense.read(buffer)
    if "hbmv" in template:
        matrix, trans = matrix + matrix.T.conj() - np.diag(matrix.diagonal()), "n"
    band, x = inputs.dense_args().a, inputs.dense["x"]
    assert isinstance(band, Band) and np.array_equal(op(band, trans) @ x, op(matrix, trans) @ x)
    assert np.count_nonzero(~np.isnan(buffer)) == dense.mask.sum()


@pytest.mark.parametrize("kind", ["ints", "reals"])
@pytest.mark.parametrize(
    "text",
    [
        "swap/s/n=300",
        "nrm2/z/n=300",
        "sdsdot/s/n=300,bias=2",
        "gemv/d/m=300,n=3,trans=t,beta=2",
        "gerc/c/m=3,n=300",
        "her2k/c/n=2,k=300,alpha=1j,beta=2",
        "gemmbatched/s/m=2,n=2,k=2,batch=90,alpha=2,beta=3",
        "trmm/s/m=2,n=300",
    ],
)
def test_blocks_give_the_same_verdict_and_place(text, kind, monkeypatch):
    inputs = posed(text, kind)
    outputs = right(inputs)
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 16)
    assert any(blocks.find_cut(inputs, through_outputs=way) for way in (True, False))
    assert judge(inputs, outputs) is None
    name, values = list(outputs.items())[-1]
    values.flat[-1] += 1
    mismatch = judge(inputs, outputs)
    assert (mismatch.operand, np.flatnonzero(mismatch.wrong).tolist()) == (name, [values.size - 1])


@pytest.mark.parametrize(
    "text",
    [
        "gemm/c/m=210,n=220,k=230,trans_a=c,trans_b=t,alpha=1j,beta=2",
        "her2k/z/n=210,k=205,uplo=lower,trans=c,alpha=1+1j,beta=2",
        "syrk/c/n=210,k=205,beta=1",
        "trmm/s/m=210,n=205,side=right,trans=t",
    ],
)
def test_the_checksum_sees_any_one_wrong_element(text):
    inputs = posed(text)
    ((name, values),) = right(inputs).items()
    assert checksum.checksum_agrees(inputs, {name: values})
    held = np.flatnonzero(values)
    for position in (held[0], held[-1], held[held.size // 2]):
        for error in (1, 1j) if values.dtype.kind == "c" else (1,):
            wrong = values.copy()
            wrong.flat[position] += error
            assert np.flatnonzero(judge(inputs, {name: wrong}).wrong).tolist() == [position]


@pytest.mark.parametrize("text", ["dot/s", "axpy/s", "nrm2/s", "gemv/s/m=1"])
def test_judging_takes_little_memory_beside_the_operands(text):
    inputs = posed(f"{text}/n=4000000", "reals")
    outputs = right(inputs)
    tracemalloc.start()
    assert judge(inputs, outputs) is None
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 0.5 * sum(dense.nbytes for dense in inputs.dense.values())


def test_a_tall_band_takes_memory_only_for_the_rows_that_it_reaches():
    inputs = posed("gbmv/c/layout=col,m=1100009,n=2,kl=70,ku=1")
    assert inputs.dense["a"].shape == (72, 72)
    outputs = right(inputs)
    assert judge(inputs, outputs) is None
    outputs["y"][71] += 1
    assert np.flatnonzero(judge(inputs, outputs).wrong).tolist() == [71]


def test_a_plain_loop_over_a_million_squares_is_right_and_a_lost_part_is_not():
    for kind, lost in (("reals", 10_000), ("ints", 100)):
        inputs = posed("nrm2/s/n=1100009", kind)
        sums = np.sqrt(np.cumsum(inputs.dense["x"] ** 2, dtype=np.float32))
        assert judge(inputs, {"result": sums[-1:]}) is None
        assert judge(inputs, {"result": sums[-lost:][:1]})


@pytest.mark.parametrize(("routine", "n"), [("asum", 8_388_615), ("nrm2", 16_777_244)])
def test_a_plain_loop_over_both_parts_may_stall_at_the_last_exact_integer(routine, n):
    inputs = posed(f"{routine}/c/n={n}", "ints")
    stalled = np.float32([2**24 if routine == "asum" else 2**12])
    assert judge(inputs, {"result": stalled}) is None
    assert judge(inputs, {"result": 4 * stalled})


def test_a_search_may_stop_at_a_nan_or_pass_over_it():
    inputs = posed("amax/s/n=9,seed=2", "nan")
    sizes = np.abs(inputs.dense["x"])
    accepted = {index for index in range(11) if not judge(inputs, {"result": np.uint32([index])})}
    assert accepted == {np.isnan(sizes).argmax(), np.nanargmax(sizes)}


def test_rotmg_may_leave_a_weight_on_the_limit_but_not_a_wrong_rotation():
    inputs = posed("rotmg/d/seed=15", "reals")
    outputs = right(inputs)
    outputs["d1"] /= 4096**2
    assert judge(inputs, outputs)
    outputs["x1"] *= 4096
    outputs["param"][[1, 3]] *= 4096
    assert outputs["d1"][0] == 2**-24 and judge(inputs, outputs) is None
    outputs["param"][4] *= 1.001
    assert judge(inputs, outputs)


def test_netlib_promises_nothing_of_an_output_increment_of_0():
    case = parse_case("axpy/s/n=3,y_inc=0")
    assert not case.expressible(NETLIB)
    for refusing in (
        Contract(refuses_zero_output_increments=True),
        Contract(zero_increments=False),
    ):
        assert case.expressible(refusing) and case.invalidity(refusing)
    assert parse_case("gemv/s/y_inc=0").expressible(NETLIB)


@pytest.mark.parametrize(
    "text", ["axpy/h/n=40", "gemv/s/m=9,n=8,beta=1", "trsv/z/n=9", "nrm2/d/n=9"]
)
def test_subnormals_may_vanish_only_where_they_are_not_promised(text):
    for keeps in (True, False):
        inputs = posed(text, "subnormal", Contract(keeps_subnormals=keeps))
        ((name, values),) = right(inputs).items()
        assert 0 < np.abs(values.real).max() < np.finfo(values.dtype).smallest_normal
        assert judge(inputs, {name: values}) is None
        assert bool(judge(inputs, {name: np.zeros_like(values)})) == keeps
        assert judge(inputs, {name: np.ones_like(values)})


def test_a_nan_must_not_vanish_from_a_solve():
    inputs = posed("trsv/s/n=5", "nan")
    assert judge(inputs, {"x": np.full(5, np.nan, np.float32)}) is None
    assert judge(inputs, {"x": inputs.solution})


@given(*[st.integers(1, 4)] * 3, *[st.integers(0, 6)] * 2)
def test_outputs_collide_exactly_if_they_share_an_element(n, x_inc, y_inc, x_off, y_off):
    text = f"n={n},x_inc={x_inc},y_inc={y_inc},x_off={x_off},y_off={y_off},buffers=shared"
    shared = {x_off + i * x_inc for i in range(n)} & {y_off + i * y_inc for i in range(n)}
    assert bool(why_undefined(parse_case(f"axpy/s/{text}"))) == bool(shared)
    inputs = posed(f"dot/s/{text},result_off=99")
    for position in shared:
        x, y = (position - x_off) // x_inc, (position - y_off) // y_inc
        assert inputs.dense["x"][x] == inputs.dense["y"][y]


@pytest.mark.parametrize("kind", ["inf", "nan"])
@pytest.mark.parametrize(
    ("text", "operand"),
    [("gemv/s/m=3,n=90", "y"), ("gemv/s/m=3,n=90", "x"), ("gemm/d/m=2,n=2,k=90", "c")],
)
def test_a_sum_in_blocks_keeps_what_is_not_finite(text, operand, kind, monkeypatch):
    inputs = posed(f"{text},beta=-1,data={kind},data_in={operand}", kind)
    whole = right(inputs)
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", 16)
    assert blocks.find_cut(inputs, through_outputs=False) and judge(inputs, whole) is None

"""The references, index maps and error bounds against an independent BLAS: scipy's OpenBLAS."""

import ctypes
from pathlib import Path

import numpy as np
import pytest
import scipy
from scipy import signal

from blasgate.cases.effort import EFFORTS
from blasgate.cases.generate import generate
from blasgate.engine import poison
from blasgate.libraries.interface import Library
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB, Contract
from blasgate_golden.data import Inputs, data_kinds
from blasgate_golden.judge import expected_outputs, judge
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements

ENUMS = {"row": 101, "col": 102, "n": 111, "t": 112, "c": 113, "upper": 121, "lower": 122}
ENUMS |= {"nonunit": 131, "unit": 132, "left": 141, "right": 142}
# Checked further down, in other ways.
NOT_IN_CBLAS = {"had", "sum", "max", "min", "im2col", "col2im", "convgemm", "rotmg", "gemmtr"}
CONTRACT = Contract(zero_increments=False)


class Openblas(Library):
    name, contract = "openblas", CONTRACT
    has = connect = None


@pytest.fixture(scope="module")
def cblas():
    found = list(Path(scipy.__file__).parent.parent.glob("scipy.libs/libscipy_openblas*"))
    if not found:
        pytest.skip("this scipy does not bring its own OpenBLAS")
    return ctypes.CDLL(str(found[0]))


def symbol(name, letter):
    mixed = {"c": "cs", "z": "zd"}.get(letter, letter)
    real_first = {"c": "sc", "z": "dz"}.get(letter, letter)
    special = {
        "rscal": f"{mixed}scal",
        "rot": f"{mixed}rot",
        "dsdot": "dsdot",
        "sdsdot": "sdsdot",
        "nrm2": f"{real_first}nrm2",
        "asum": f"{real_first}asum",
        "amax": f"i{letter}amax",
        "amin": f"i{letter}amin",
        "dotu": f"{letter}dotu_sub",
        "dotc": f"{letter}dotc_sub",
    }
    single = name.removesuffix("batched").removesuffix("strided")
    return f"scipy_cblas_{special.get(name, letter + single)}"


def call_cblas(cblas, inputs, images, member):
    case, arguments, keep = inputs.case, [], []
    real = ctypes.c_float if case.precision.letter in "sc" else ctypes.c_double
    for name in case.routine.names:
        if name in inputs.scalars:
            value = np.atleast_1d(inputs.scalars[name])
            value = value[member % len(value)].item()
            keep.append(np.array(value, case.precision.dtype))
            arguments.append(keep[-1].ctypes if isinstance(value, complex) else real(value))
        elif name in inputs.placed and name != "result":
            placement = inputs.placed[name]
            arguments.append(
                images[name][(placement.starts or [placement.offset])[member] :].ctypes
            )
            if placement.operand.storage in ("vector", "matrix", "banded"):
                arguments.append(placement.step)
        elif name not in ("result", "batch", "form"):
            value = getattr(case.args, name)
            arguments.append(ENUMS.get(value, value))
    function = getattr(cblas, symbol(case.routine.name, case.precision.letter))
    if "result" not in images:
        return function(*arguments)
    result = images["result"][inputs.placed["result"].offset :]
    if result.dtype.kind == "c":
        return function(*arguments, result.ctypes)
    function.restype = np.ctypeslib.as_ctypes_type(result.dtype)
    result[0] = function(*arguments)
    return None


def differs_from_netlib(case):
    """Where OpenBLAS goes its own way, or Netlib says nothing."""
    args, name = vars(case.args), case.routine.name
    if any(args[size] == 0 for size in case.routine.dimensions) or args["data"] != "both":
        return True
    rounds_in_single = name in ("dsdot", "sdsdot") and args["n"] > 16  # its vector kernels do
    backwards = args.get("x_inc", 1) < 0 and name in ("amax", "amin", "asum", "nrm2")
    return (
        rounds_in_single or backwards or args["scale"] or (name == "omatcopy" and not args["alpha"])
    )


@pytest.mark.parametrize(
    ("name", "letter"),
    [
        (n, x)
        for n, r in ROUTINES.items()
        for x in r.precisions
        if x != "h" and n not in NOT_IN_CBLAS
    ],
)
def test_openblas_passes(cblas, name, letter):
    plain, compared = Case(ROUTINES[name], PRECISIONS[letter]), 0
    for case in generate(Openblas(), plain, {}, EFFORTS["quick"]._replace(elements=2000)):
        if case.invalidity(CONTRACT) or differs_from_netlib(case):
            continue
        if name == "omatcopy" and case.args.trans == "c" and letter in "sd":
            continue
        for kind in data_kinds(case):
            inputs, images = Inputs(case, kind, placements(case), CONTRACT), {}
            for slot, (operand, placement) in enumerate(inputs.placed.items()):
                images[operand] = np.empty(placement.extent + 64, placement.dtype)
                poison.fill(images[operand], slot, [Symptom.NAN_FROM_UNUSED])
                if placement.operand.role != "out":
                    placement.write(images[operand], inputs.dense[operand])
            for member in range(vars(case.args).get("batch", 1)):
                call_cblas(cblas, inputs, images, member)
            outputs = {n: p.read(images[n]) for n, p in inputs.placed.items() if p.operand.written}
            assert judge(inputs, outputs) is None, f"{case.id} on {kind}"
            compared += 1
    assert compared > 20


def solved(text):
    case = parse_case(text)
    inputs = Inputs(case, DataKind.INTS, placements(case), CONTRACT)
    return inputs.dense, expected_outputs(inputs)


@pytest.mark.parametrize("mode", ["correlation", "convolution"])
def test_convgemm_is_scipys_convolution(mode):
    window = "height=7,width=9,kernel_h=2,kernel_w=3,pad_h=1,pad_w=2,stride_w=2,dilation_h=3"
    given, outputs = solved(f"convgemm/d/mode={mode},channels=2,kernels=3,batch=2,{window}")
    images = np.pad(given["im"].reshape(2, 2, 7, 9), [(0, 0), (0, 0), (1, 1), (2, 2)])
    filters = np.zeros((3, 2, 4, 3))
    filters[:, :, ::3] = given["weights"].reshape(3, 2, 2, 3)
    slide = signal.correlate2d if mode == "correlation" else signal.convolve2d
    wanted = [
        [sum(slide(i, f, "valid") for i, f in zip(im, w, strict=True)) for w in filters]
        for im in images
    ]
    assert outputs["result"].tolist() == np.array(wanted)[..., ::2].ravel().tolist()


@pytest.mark.parametrize("mode", ["correlation", "convolution"])
def test_col2im_is_the_adjoint_of_im2col(mode):
    shape = f"mode={mode},channels=2,height=8,width=5,kernel_h=3,kernel_w=2"
    shape += ",pad_h=2,stride_h=2,dilation_h=2"
    (image, columns), (given, gathered) = solved(f"im2col/d/{shape}"), solved(f"col2im/d/{shape}")
    assert columns["col"] @ given["col"] == image["im"] @ (gathered["im"] - given["im"]) != 0


@pytest.mark.parametrize("kind", list(DataKind))
@pytest.mark.parametrize("letter", "hdc")
@pytest.mark.parametrize("x_inc", [0, 1, 3, -2])
@pytest.mark.parametrize("n", [0, 1, 6])
def test_copy_into_one_element_is_netlibs_loop(n, x_inc, letter, kind):
    case = parse_case(f"copy/{letter}/n={n},x_off=1,x_inc={x_inc},y_off=2,y_inc=0")
    placed = placements(case)
    inputs = Inputs(case, kind, placed, NETLIB)
    x, y = (np.zeros(placed[name].extent, case.precision.dtype) for name in "xy")
    placed["x"].write(x, inputs.dense["x"])
    position = 1 if x_inc >= 0 else 1 + (1 - n) * x_inc
    for _ in range(n):
        y[2] = x[position]
        position += x_inc
    got = placed["y"].read(y)
    assert np.array_equal(expected_outputs(inputs)["y"], got, equal_nan=True)
    assert judge(inputs, {"y": got}) is None
    if n > 1 and x_inc != 0 and kind == DataKind.REALS:
        y[2] = inputs.dense["x"][0]
        assert judge(inputs, {"y": placed["y"].read(y)})


def test_gemmtr_is_a_triangle_of_gemm():
    shared = "trans_a=c,trans_b=t,n=5,k=3,alpha=2,beta=3"
    triangle, whole = solved(f"gemmtr/z/uplo=lower,{shared}")[1], solved(f"gemm/z/m=5,{shared}")[1]
    assert np.array_equal(triangle["c"], np.tril(whole["c"]))


def test_the_extensions_by_their_definitions():
    given, outputs = solved("had/z/n=9,alpha=2,beta=3")
    assert outputs["z"].tolist() == [
        2 * x * y + 3 * z for x, y, z in zip(*given.values(), strict=True)
    ]
    given, outputs = solved("sum/z/n=9")
    assert outputs["result"][0] == sum(given["x"].tolist())
    for name, pick in (("max", max), ("min", min)):
        given, outputs = solved(f"{name}/z/n=40,seed=2")
        parts = given["x"].real.tolist()
        assert outputs["result"][0] == parts.index(pick(parts))


@pytest.mark.parametrize("seed", range(16))
def test_rotmg_zeroes_y1_and_agrees_with_scipy(seed):
    given, got = solved(f"rotmg/d/seed={seed}")
    d1, d2, x1, y1 = (given[name][0] for name in ("d1", "d2", "x1", "y1"))
    flag, h11, h21, h12, h22 = got["param"]
    if all(2**-20 < abs(weight) < 2**20 for weight in (d1, d2)):
        theirs = scipy.linalg.blas.drotmg(d1, d2, x1, y1)
        used = {-1: [0, 1, 2, 3, 4], 0: [0, 2, 3], 1: [0, 1, 4]}[flag]
        assert got["param"][used].astype(float) == pytest.approx(theirs[used])
    forms = {-2: (1, 0, 0, 1), 0: (1, h21, h12, 1), 1: (h11, -1, 1, h22)}
    h11, h21, h12, h22 = forms.get(flag, (h11, h21, h12, h22))
    assert flag == -2 or abs(h21 * x1 + h22 * y1) <= 1e-12 * abs(h21 * x1)
    if got["d1"][0]:
        assert float(got["d1"][0] * got["x1"][0] ** 2) == pytest.approx(d1 * x1**2 + d2 * y1**2)

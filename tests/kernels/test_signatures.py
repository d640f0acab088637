"""What help(), editors and type checkers see, and what a wrong argument gets."""

import ast
import inspect
from contextlib import suppress

import numpy as np
import pyopencl as cl
import pytest

from blasgate_kernels import Blas, BlasError, banded, matrix, packed, stub, vector
from blasgate_kernels.preparation import Preparer
from blasgate_kernels.routine import PLANNERS

WRONG = [
    None,
    "x",
    2.5,
    -1,
    10**400,
    1j,
    b"x",
    [[]],
    {},
    (1, "x"),
    np.ones(3),
    np.ones((2, 2)),
    len,
]


def test_the_stub_is_that_of_todays_routines():
    written, wanted = (ast.dump(ast.parse(text)) for text in (stub.PATH.read_text(), stub.text()))
    assert written == wanted, stub.__doc__


def test_a_signature_has_the_operands_the_keywords_and_their_defaults():
    text = str(inspect.signature(Blas.gemv))
    assert text.startswith("(self, a: OperandLike, x: OperandLike, y: OperandLike, /, *, alpha: ")
    assert "beta: ScalarLike = 0, trans: Literal['n', 't', 'c'] = 'n', wait_for" in text
    assert "plan" not in text and "wait_for" in Blas.gemv.__doc__
    assert "alpha: RealLike = 1" in str(inspect.signature(Blas.herk))


def test_a_wrong_count_or_name_is_refused(blas, put):
    x = put([1])
    for message, call in {
        "axpy takes x, y": lambda: blas.axpy(x),
        "scal takes x": lambda: blas.scal(alpha=2),
        "scal: needs the keyword alpha": lambda: blas.scal(x),
        "trsv: needs the keyword uplo": lambda: blas.trsv(put([[1]]), x),
        "scal: has no keyword beta; it takes alpha": lambda: blas.scal(x, alpha=2, beta=1),
    }.items():
        with pytest.raises(BlasError, match=message):
            call()


def good_call(name, put):
    """Arguments that are right, or nearly so."""
    planner, size = PLANNERS[name], 5 if name == "rotm" else 1
    dtype = {"h": np.float16, "s": np.float32, "c": np.complex64}[planner.precisions[0]]
    has_vectors = "x" in planner.operands
    operands = [
        put(
            np.ones(
                size if operand == "param" else (1, 1) if operand == "a" or not has_vectors else 1
            ),
            dtype,
        )
        for operand in planner.operands
    ]
    required = {"uplo": "upper", "image": (1, 1, 1), "kernel": (1, 1), "kernels": 1}
    keywords = {
        key: required.get(key, 2) if default is inspect.Parameter.empty else default
        for key, default in planner.keywords.items()
    }
    return operands, keywords


@pytest.mark.parametrize("name", PLANNERS)
def test_no_wrong_argument_raises_anything_but_a_blas_error(blas, put, monkeypatch, name):
    monkeypatch.setattr(Preparer, "_build", lambda self, plan: [])  # nothing is launched
    (operands, keywords), method, refused = good_call(name, put), getattr(blas, name), 0
    for wrong in WRONG:
        calls = [(operands, keywords | {key: wrong}) for key in keywords]
        calls += [
            ([*operands[:i], wrong, *operands[i + 1 :]], keywords) for i in range(len(operands))
        ]
        for arguments, options in calls:
            try:
                method(*arguments, **options)
            except BlasError:
                refused += 1
    assert refused >= len(WRONG) * len(operands)


def test_nor_does_one_for_a_description_or_a_setting(blas, queue):
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 64)
    good = {"buffer": buffer, "dtype": "f", "queue": queue, "family": "Vector", "precision": "s"}
    good |= {"values": {"WPT": 2}, **dict.fromkeys(["rows", "columns", "n", "kl", "ku"], 1)}
    for function in (vector, matrix, banded, packed, Blas, blas.override, blas.parameters):
        names = inspect.signature(function).parameters
        given = {name: good[name] for name in names if name in good}
        function(**given)
        for name in names:
            for wrong in [*WRONG, {"WPT": "x"}, {1: 1}]:
                with suppress(BlasError):
                    function(**given | {name: wrong})

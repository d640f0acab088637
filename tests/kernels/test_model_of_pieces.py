"""The harness's model of the dispatch predicts the launches of calls that are done in pieces."""

import numpy as np
import pyopencl as cl
import pytest

from blasgate.adapters.builtin import dispatch
from blasgate_golden.case import parse_case
from blasgate_kernels import Blas, banded, executor
from blasgate_kernels.families import FAMILIES

LIMIT = 1 << 16

# `zeros` makes a device array of a shape.
CALLS = {
    "gemm/s/m=20,n=30,k=700": lambda blas, zeros: blas.gemm(
        zeros(20, 700), zeros(700, 30), zeros(20, 30)
    ),
    "gemm/s/m=1100,n=40,k=150": lambda blas, zeros: blas.gemm(
        zeros(1100, 150), zeros(150, 40), zeros(1100, 40)
    ),
    "gemmstridedbatched/s/m=9,n=7,k=400,batch=5": lambda blas, zeros: blas.gemmstridedbatched(
        zeros(5, 9, 400), zeros(5, 400, 7), zeros(5, 9, 7)
    ),
    "trmm/s/m=4,n=9000,uplo=upper": lambda blas, zeros: blas.trmm(
        zeros(4, 4), zeros(4, 9000), uplo="upper"
    ),
    "tbmv/s/n=9000,kd=2,uplo=lower": lambda blas, zeros: blas.tbmv(
        banded(zeros(9000, 3).data, np.float32, 9000, 9000, kl=2, ku=0), zeros(9000), uplo="lower"
    ),
}

FUSED = {
    "gemm/s/m=100,n=100,k=5000": lambda blas, zeros: blas.gemm(
        zeros(100, 5000), zeros(5000, 100), zeros(100, 100)
    ),
    "trmm/s/m=40,n=900,uplo=upper": lambda blas, zeros: blas.trmm(
        zeros(40, 40), zeros(40, 900), uplo="upper"
    ),
}


@pytest.mark.parametrize("case_id", CALLS | FUSED)
def test_the_model_agrees(queue, put, monkeypatch, case_id):
    launched = []

    def record(queue, kernel, *arguments):
        launched.append(kernel.function_name)
        return cl.enqueue_marker(queue)

    monkeypatch.setattr(executor, "_enqueue", record)
    blas = Blas(queue, workspace_limit=LIMIT)
    if case_id not in FUSED:
        blas.override("GemmRoutine", "s", {"MAX_FUSED_SIDE": 0})
    (CALLS | FUSED)[case_id](blas, lambda *shape: put(np.zeros(shape)))
    parameters = {
        key: blas.parameters(key, "s").values
        for family in FAMILIES.values()
        if "s" in family.precisions
        for key in family.keys
    }
    case = parse_case(case_id)
    assert tuple(launched) == dispatch.expected(case, parameters, workspace_limit=LIMIT).kernels
    assert tuple(launched) != dispatch.expected(case, parameters).kernels

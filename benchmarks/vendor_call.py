"""The worker's side of ceilings.py: the same call in numpy's OpenBLAS, or in cuBLAS."""

from functools import lru_cache
from statistics import median
from time import perf_counter

import numpy as np

from blasgate.timing.calibration import is_large
from blasgate.timing.stopwatch import stopwatch
from blasgate_golden.algebra import op
from blasgate_golden.data import Inputs
from blasgate_golden.routine import DataKind
from blasgate_golden.storage import placements


@lru_cache(maxsize=1)
def _bound(context, case):
    """A function that makes the call and waits for it."""
    args, contract = case.args, context.library.contract
    dense = Inputs(case, DataKind.STEADY, placements(case), contract).dense
    order = "F" if vars(args).get("layout") == "col" else "C"
    v = {name: np.asarray(array, order=order) for name, array in dense.items()}
    name, trans = case.routine.name, vars(args).get("trans", "n")
    if "a" in v:
        v["a"] = op(v["a"], trans)
    if context.device.kind == "cpu":
        calls = {
            "gemm": lambda: np.matmul(v["a"], v["b"], out=v["c"]),
            "gemv": lambda: np.matmul(v["a"], v["x"], out=v["y"]),
            "dot": lambda: v["x"] @ v["y"],
        }
        return calls[name]
    import torch

    v = {name: torch.from_numpy(array).cuda() for name, array in v.items()}
    torch.backends.cuda.matmul.allow_tf32 = False
    solve = torch.linalg.solve_triangular
    call = {
        "gemm": lambda: torch.mm(v["a"], v["b"], out=v["c"]),
        "gemv": lambda: torch.mv(v["a"], v["x"], out=v["y"]),
        "dot": lambda: torch.dot(v["x"], v["y"]),
        "axpy": lambda: v["y"].add_(v["x"]),
        "trsm": lambda: solve(v["a"], v["b"], upper=True),
        "trsv": lambda: solve(v["a"], v["x"][:, None], upper=True),
    }[name]
    return lambda: (call(), torch.cuda.synchronize())


def _on_cuda(call, large):
    """As the stopwatch does it, but within CUDA, since changing contexts is slow."""
    import torch

    ballast, times = torch.zeros(1 << 27 if large else 0, device="cuda"), []
    for _ in range(6):
        ballast.sum()
        torch.cuda.synchronize()
        started = perf_counter()
        call()
        times.append(perf_counter() - started)
    return median(times[1:])


def sample(context, case):
    if context.device.kind == "cpu":
        return stopwatch(context).time(
            _bound(context, case), flushed=is_large(case, context.device)
        )
    return _on_cuda(_bound(context, case), is_large(case, context.device))


def openblas_kernel(context):
    from threadpoolctl import threadpool_info

    return next(pool["architecture"] for pool in threadpool_info() if "architecture" in pool)

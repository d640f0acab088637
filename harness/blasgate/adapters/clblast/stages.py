"""What CLBlast's own tuners do for each family, which its importer expects of every file."""

from collections.abc import Mapping
from typing import NamedTuple

from blasgate.libraries.trials import with_precision
from blasgate_golden.case import Case

_WINDOW = "channels=32,height=66,width=66,kernel_h=3,kernel_w=3,kernels=32,batch=16"


class Stage(NamedTuple):
    """What CLBlast's own tuner does for a family. Its importer expects these arguments."""

    stem: str
    kernel: str
    call: str  # the same work through the public API, where there is such a call
    scalars: tuple[str, ...] = ("alpha",)
    fixed: Mapping[str, str] | None = None  # its sizes, where they are not the call's


_BOTH, _MOVE = ("alpha", "beta"), "omatcopy/m=1024,n=1024"
STAGES = {
    "Xaxpy": Stage("xaxpy", "XaxpyFastest", "axpy/n=4194304"),
    "Xdot": Stage("xdot", "Xdot", "dot/n=2097152", ()),
    "Xgemv": Stage("xgemv", "Xgemv", "gemv/layout=col,m=2048,n=2048,a_off=1", _BOTH),
    "XgemvFast": Stage("xgemv_fast", "XgemvFast", "gemv/layout=col,m=2048,n=2048", _BOTH),
    "XgemvFastRot": Stage("xgemv_fast_rot", "XgemvFastRot", "gemv/m=2048,n=2048", _BOTH),
    "Xger": Stage("xger", "Xger", "ger/m=1024,n=1024"),
    "Copy": Stage("copy", "CopyMatrixFast", _MOVE),
    "Pad": Stage("pad", "CopyPadMatrix", f"{_MOVE},a_off=1"),
    "Transpose": Stage("transpose", "TransposeMatrixFast", f"{_MOVE},trans=t"),
    "Padtranspose": Stage("padtranspose", "TransposePadMatrix", f"{_MOVE},trans=t,a_off=1"),
    "Xgemm": Stage("xgemm", "Xgemm", "gemm/m=1024,n=1024,k=1024", _BOTH),
    "XgemmDirect": Stage("xgemm_direct", "XgemmDirectTN", "gemm/m=256,n=256,k=256", _BOTH),
    "Xconvgemm": Stage("xconvgemm", "XconvgemmNormal", f"convgemm/{_WINDOW}", ()),
    "Invert": Stage(
        "invert", "TripleMatMul16Part1Lower", "", (), {"n": "128", "m": "64", "k": "16"}
    ),
    "GemmRoutine": Stage(
        "gemm_routine", "gemm_kernel_selection", "", (), {"from": "64", "to": "2048", "step": "64"}
    ),
    "TrsvRoutine": Stage("trsv_routine", "trsv_routine", "trsv/n=1024", ()),
}
FAMILY_OF_STEM = {stage.stem: family for family, stage in STAGES.items()}
_ARGUMENTS = {
    name: name for name in ("m", "n", "k", "channels", "height", "width", "kernel_h", "kernel_w")
}
_ARGUMENTS |= {"kernels": "num_kernels", "batch": "batch_count"}


def standard_case(key: str, precision: str) -> Case | None:
    return with_precision(call, precision) if (call := STAGES[key].call) else None


def arguments(key: str, precision: str, case: Case | None = None) -> dict[str, str]:
    """A file's `arg_` fields for this call, or for the standard one."""
    stage, given = STAGES[key], dict[str, str]()
    if stage.fixed is not None:
        given |= stage.fixed
    elif call := case or standard_case(key, "s"):
        own = (name for name in _ARGUMENTS if name in call.routine.names)
        given |= {_ARGUMENTS[name]: str(getattr(call.args, name)) for name in own}
    # No time depends on the scalars.
    scalar = {"h": "2.000000", "s": "2.00", "d": "2.00"}.get(precision, "2.00+0.50i")
    given |= dict.fromkeys(stage.scalars, scalar)
    return {f"arg_{name}": value for name, value in given.items()}

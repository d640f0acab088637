"""The calls on which each of CLBlast's families is timed."""

from blasgate.libraries import trials
from blasgate.libraries.trials import Large, first_tuned, rectangles


@first_tuned
def _gemv_at_an_offset(large: Large) -> list[str]:
    return rectangles("gemv/", large.level_2, ",a_off=1")


@first_tuned
def _copy(large: Large) -> list[str]:
    return rectangles("omatcopy/", large.level_2 // 2)


@first_tuned
def _copy_at_an_offset(large: Large) -> list[str]:
    return rectangles("omatcopy/", large.level_2 // 2, ",a_off=1")


@first_tuned
def _transpose_at_an_offset(large: Large) -> list[str]:
    return rectangles("omatcopy/trans=t,", large.level_2 // 2, ",a_off=1")


@first_tuned
def _convgemm(large: Large) -> list[str]:
    return [f"convgemm/{image},kernels=32,batch=4" for image in trials.images(large)]


TRIALS = {
    "Xaxpy": trials.axpy,
    "Xdot": trials.dot,
    "Xgemv": _gemv_at_an_offset,
    "XgemvFast": trials.gemv_by_columns,
    "XgemvFastRot": trials.gemv_by_rows,
    "Xger": trials.ger,
    "Copy": _copy,
    "Pad": _copy_at_an_offset,
    "Transpose": trials.transpose,
    "Padtranspose": _transpose_at_an_offset,
    "Xgemm": trials.gemm,
    "XgemmDirect": trials.direct_gemm,
    "Xconvgemm": _convgemm,
    "Invert": trials.trsm,
    "GemmRoutine": trials.gemm_threshold,
    "TrsvRoutine": trials.trsv,
}

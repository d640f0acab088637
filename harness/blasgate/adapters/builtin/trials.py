"""The calls on which each of the builtin library's families is timed."""

from blasgate.libraries import trials
from blasgate.libraries.trials import Large, alternate_tuned, cube, first_tuned


@first_tuned
def _small_gemv(large: Large) -> list[str]:
    return ["gemv/m=64,n=64", "gemv/layout=col,m=128,n=96", "gemv/m=24,n=200"]


@alternate_tuned
def _gemv_threshold(large: Large) -> list[str]:
    sides = (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768)
    return [f"gemv/layout=col,m={side},n={side}" for side in sides]


@first_tuned
def _gemv_by_short_rows(large: Large) -> list[str]:
    side = large.level_2
    return [f"gemv/m={m},n={n}" for m, n in ((8 * side, 512), (side, 1024), (8 * side, 100))]


@first_tuned
def _windows(large: Large) -> list[str]:
    square, awkward, _ = trials.images(large)
    return [f"im2col/{square}", f"col2im/{square}", f"im2col/{awkward}"]


@first_tuned
def _small_gemm(large: Large) -> list[str]:
    return [cube(1024), cube(512, ",layout=col"), cube(777, ",trans_b=t")]


@first_tuned
def _skinny_gemm(large: Large) -> list[str]:
    side = large.level_3
    shapes = (32, 2 * side, side), (2 * side, 64, side), (48, 48, 8 * side)
    return [f"gemm/m={m},n={n},k={k}" for m, n, k in shapes]


@first_tuned
def _mirrored(large: Large) -> list[str]:
    side = large.level_2
    return [f"symv/n={side}", f"spmv/uplo=lower,n={side - 37}", f"sbmv/n={4 * side},kd=100"]


@first_tuned
def _thin_gemm(large: Large) -> list[str]:
    side = 2 * large.level_3
    return [f"gemm/trans_b={way},m={m},n={side},k={side}" for way, m in (("t", 8), ("n", 4))]


@first_tuned
def _narrow_gemm(large: Large) -> list[str]:
    side = 2 * large.level_3
    return [f"gemm/trans_b={way},m={m},n={side},k={side}" for way, m in (("t", 32), ("n", 16))]


@first_tuned
def _tiny_batches(large: Large) -> list[str]:
    return [f"gemmstridedbatched/m={n},n={n},k={n},batch={8 * large.level_2}" for n in (8, 4, 13)]


@first_tuned
def _compact_gemm(large: Large) -> list[str]:
    batch = f"gemmstridedbatched/m=32,n=32,k=32,batch={large.level_2}"
    return [batch, f"gemm/trans_b=t,m=24,n=24,k={64 * large.level_2}"]


_FUSED = [trials.gemm, _thin_gemm, _narrow_gemm, _small_gemm, _compact_gemm]
# For each family, and then for each of its shape classes.
TRIALS = {
    "Vector": [trials.axpy],
    "Reduce": [trials.dot],
    "Gemv": [_small_gemv],
    "GemvRoutine": [_gemv_threshold],
    "GemvDot": [trials.gemv_by_rows, _gemv_by_short_rows],
    "GemvAxpy": [trials.gemv_by_columns],
    "GemvMirrored": [_mirrored],
    "Rank": [trials.ger],
    "Trsv": [trials.trsv],
    "Trsm": [trials.trsm],
    "Transpose": [trials.transpose],
    "Image": [_windows],
    "GemmRoutine": [trials.gemm_threshold],
    "GemmDirect": [trials.direct_gemm],
    "Gemm": [trials.gemm, _small_gemm, _skinny_gemm],
    "GemmTensor": [trials.gemm],
    "GemmFused": _FUSED,
    "GemmMma": _FUSED,
    "GemmWgmma": _FUSED,
    "GemmTiny": [_tiny_batches],
}

"""The calls on which a kernel family's parameters are timed."""

from functools import cache
from typing import NamedTuple

from blasgate.timing.workload import SIZES, WINDOW_3X3, with_precision
from blasgate_golden.case import Case

_CUBES = (24, 40, 56, 80, 112, 160, 224, 320, 448, 640, 896, 1280)


class Trials(NamedTuple):
    tuned: list[Case]
    held_out: list[Case]  # on which a winner must not be slower


def _cube(size: int, more: str = "") -> str:
    return f"gemm/m={size},n={size},k={size}{more}"


def _rectangles(start: str, side: int, more: str = "") -> list[str]:
    shapes = [(2 * side, 2 * side), (side // 2, 4 * side), (side + 128, side - 128)]
    return [f"{start}m={m},n={n}{more}" for m, n in shapes]


@cache
def trials(name: str, letter: str, kind: str) -> Trials:
    n, side, large, image = SIZES.get(kind, SIZES["cpu"])
    dot = "dotu" if letter in "cz" else "dot"
    window = f"{','.join(f'{key}={value}' for key, value in WINDOW_3X3.items())},channels=32"
    images = [
        f"{window},height={h},width={w}" for h, w in ((image, image), (29, 31), (14, 4 * image))
    ]
    biggest = 2 * large if kind == "gpu" else 3 * large
    table = {
        "axpy": [f"axpy/n={n}", f"axpy/n={n // 16}", f"axpy/n={n // 4 + 3},x_off=1"],
        "dot": [f"{dot}/n={n}", f"nrm2/n={n // 16}", f"amax/n={n // 4 + 3}"],
        "small gemv": ["gemv/m=64,n=64", "gemv/layout=col,m=128,n=96", "gemv/m=24,n=200"],
        "gemv threshold": [
            f"gemv/layout=col,m={s},n={s}"
            for s in (16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768)
        ],
        "gemv by rows": _rectangles("gemv/", side),
        "gemv by short rows": [
            f"gemv/m={m},n={k}" for m, k in ((8 * side, 512), (side, 1024), (8 * side, 100))
        ],
        "gemv by columns": _rectangles("gemv/layout=col,", side),
        "gemv at an offset": _rectangles("gemv/", side, ",a_off=1"),
        "ger": _rectangles("geru/" if letter in "cz" else "ger/", side // 2),
        "trsv": [
            f"trsv/n={side}",
            f"trsv/layout=col,n={side // 2 + 5}",
            f"trsv/uplo=lower,n={side // 8}",
        ],
        "trsm": [
            f"trsm/m={large},n={large}",
            f"trsm/layout=col,m={large // 2 + 5},n={large}",
            "trsm/m=128,n=128",
        ],
        "copy": _rectangles("omatcopy/", side // 2),
        "copy at an offset": _rectangles("omatcopy/", side // 2, ",a_off=1"),
        "transpose": [f"omatcopy/trans=t,m={s},n={s}" for s in (side, side // 2, side + 256)],
        "transpose at an offset": _rectangles("omatcopy/trans=t,", side // 2, ",a_off=1"),
        "im2col": [f"im2col/{images[0]}", f"col2im/{images[0]}", f"im2col/{images[1]}"],
        "convgemm": [f"convgemm/{each},kernels=32,batch=4" for each in images],
        "gemm threshold": [
            *(_cube(size) for size in _CUBES if size <= 2 * large),
            *(f"gemm/m={m},n={8 * side},k=96" for m in (12, 28)),
        ],
        "direct gemm": [
            _cube(large // 8),
            _cube(48, ",layout=col"),
            _cube(large // 8 - 13, ",trans_b=t"),
            f"gemm/m=16,n={8 * side},k=96",
        ],
        "gemm": [
            _cube(biggest),
            _cube(large * 3 // 2 + 1 if kind == "gpu" else 1601, ",layout=col"),
            f"gemm/trans_a=t,m=1536,n=2048,k={large // 2}",
        ],
        "small gemm": [_cube(1024), _cube(512, ",layout=col"), _cube(777, ",trans_b=t")],
        "skinny gemm": [
            f"gemm/m=32,n={2 * large},k={large}",
            f"gemm/m={2 * large},n=64,k={large}",
            f"gemm/m=48,n=48,k={8 * large}",
        ],
    }
    cases = [with_precision(template, letter) for template in table[name]]
    return Trials(cases[::2], cases[1::2]) if "threshold" in name else Trials(cases[:1], cases[1:])

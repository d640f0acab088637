"""The calls that are timed: small, large, skinny and awkward shapes, sized for the kind of device."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from blasgate_golden.case import Case, parse_case
from blasgate_golden.routine import BANDS, Routine


class Sizes(NamedTuple):
    """What counts as large."""

    vector: int
    level_2: int
    level_3: int
    image: int


SIZES = {"cpu": Sizes(1 << 21, 1024, 512, 64), "gpu": Sizes(1 << 25, 4096, 2048, 128)}
# Shapes that people quote, timed beside the others.
_LANDMARKS = {
    "cpu": ["dot/n=16777216", "gemm/m=1024,n=1024,k=1024", "gemm/m=1025,n=1025,k=1025"],
    "gpu": ["gemm/m=1024,n=1024,k=1024", "gemm/m=4096,n=4096,k=4096", "trsm/m=4096,n=4096"],
}
_GEMV_LANDMARKS = [f"gemv/layout={layout},m=2048,n=16384" for layout in ("row", "col")]
_WINDOW = {"kernel_h": 3, "kernel_w": 3, "pad_h": 1, "pad_w": 1}


def _with_precision(template: str, letter: str) -> Case:
    return parse_case(template.replace("/", f"/{letter}/", 1))


def _shapes(routine: Routine, sizes: Sizes) -> Iterator[dict[str, Any]]:
    """Small, large, skinny where there can be such, and awkward."""
    names = [name for name in routine.dimensions if name != "batch"]
    batch = 8 if routine.batching else 1
    odd = {name: 1 for name in routine.defaults if name.endswith(("_off", "_pad"))}
    if not names:
        yield {}
    elif "channels" in names:
        side = sizes.image
        for channels, height, width in ((3, 16, 16), (32, side, side), (4, 8, 16 * side), (7, 45, 51)):
            counts = {"kernels": max(channels, 8), "batch": 4} if "kernels" in names else {}
            shape = {"channels": channels, "height": height, "width": width} | _WINDOW | counts
            yield shape | (odd | {"stride_w": 2} if height % 2 else {})
    elif routine.level == 1:
        spread = {name: 3 for name in routine.defaults if name.endswith("_inc")}
        large = sizes.vector // batch
        yield from ({"n": 1024}, {"n": large}, {"n": large // 32} | spread, {"n": large // 10 | 1} | odd)
    else:
        large = (sizes.level_2 if routine.level == 2 else sizes.level_3) // (2 if batch > 1 else 1)
        bands = [name for name in routine.names if name in BANDS]
        yield dict.fromkeys(names, 64) | dict.fromkeys(bands, 8)
        yield dict.fromkeys(names, large) | dict.fromkeys(bands, large // 8)
        if len(names) > 1 or bands:
            thin = {"n": 2 * large, names[0 if "m" in names else -1]: 32} if not bands else {}
            yield dict.fromkeys(names, large) | dict.fromkeys(bands, 2) | thin
        awkward = {name: large // 2 - 11 + 14 * turn for turn, name in enumerate(names)}
        others = {name: each[-1] for name, each in routine.options.items() if name != "layout"}
        others |= {name: "t" for name in others if name.startswith("trans") and "t" in routine.options[name]}
        yield awkward | dict.fromkeys(bands, 37) | odd | others


def workload(routine: Routine, letter: str, kind: str) -> list[Case]:
    plain = parse_case(f"{routine.name}/{letter}")
    given: dict[str, Any] = {"batch": 8} if routine.batching else {}
    if routine.zero_alpha_reads:
        given["alpha"] = -1.0  # a scaling by 1 may return at once
    layouts = [{"layout": layout} for layout in routine.options.get("layout", ())] or [{}]
    shapes = _shapes(routine, SIZES.get(kind, SIZES["cpu"]))
    cases = [plain.replace(**given | shape | layout) for shape, layout in product(shapes, layouts)]
    landmarks = [each for each in _LANDMARKS.get(kind, []) + _GEMV_LANDMARKS if each.startswith(f"{routine.name}/")]
    return cases + [_with_precision(each, letter) for each in landmarks if letter in "hsd"]


def _cube(size: int, more: str = "") -> str:
    return f"gemm/m={size},n={size},k={size}{more}"


def _rectangles(start: str, side: int, more: str = "") -> list[str]:
    shapes = [(2 * side, 2 * side), (side // 2, 4 * side), (side + 128, side - 128)]
    return [f"{start}m={m},n={n}{more}" for m, n in shapes]


def trials(name: str, letter: str, kind: str) -> list[Case]:
    """For tuning: the call to tune on, and then others on which a winner must hold."""
    n, side, large, image = SIZES.get(kind, SIZES["cpu"])
    dot = "dotu" if letter in "cz" else "dot"
    window = f"{','.join(f'{key}={value}' for key, value in _WINDOW.items())},channels=32"
    images = [f"{window},height={h},width={w}" for h, w in ((image, image), (29, 31), (14, 4 * image))]
    biggest = 2 * large if kind == "gpu" else 3 * large
    table = {
        "axpy": [f"axpy/n={n}", f"axpy/n={n // 16}", f"axpy/n={n // 4 + 3},x_off=1"],
        "dot": [f"{dot}/n={n}", f"nrm2/n={n // 16}", f"amax/n={n // 4 + 3}"],
        "small gemv": ["gemv/m=64,n=64", "gemv/layout=col,m=128,n=96", "gemv/m=24,n=200"],
        "gemv threshold": [f"gemv/layout=col,m={s},n={s}" for s in (24, 48, 96, 192, 384, 768)],
        "gemv by rows": _rectangles("gemv/", side),
        "gemv by short rows": [f"gemv/m={m},n={k}" for m, k in ((8 * side, 512), (side, 1024), (8 * side, 100))],
        "gemv by columns": _rectangles("gemv/layout=col,", side),
        "gemv at an offset": _rectangles("gemv/", side, ",a_off=1"),
        "ger": _rectangles("geru/" if letter in "cz" else "ger/", side // 2),
        "trsv": [f"trsv/n={side}", f"trsv/layout=col,n={side // 2 + 5}", f"trsv/uplo=lower,n={side // 8}"],
        "trsm": [f"trsm/m={large},n={large}", f"trsm/layout=col,m={large // 2 + 5},n={large}", "trsm/m=128,n=128"],
        "copy": _rectangles("omatcopy/", side // 2),
        "copy at an offset": _rectangles("omatcopy/", side // 2, ",a_off=1"),
        "transpose": [f"omatcopy/trans=t,m={s},n={s}" for s in (side, side // 2, side + 256)],
        "transpose at an offset": _rectangles("omatcopy/trans=t,", side // 2, ",a_off=1"),
        "im2col": [f"im2col/{images[0]}", f"col2im/{images[0]}", f"im2col/{images[1]}"],
        "convgemm": [f"convgemm/{each},kernels=32,batch=4" for each in images],
        "gemm threshold": [_cube(size) for size in (40, 80, 160, 320, 640, 1280) if size <= 2 * large],
        "direct gemm": [_cube(large // 8), _cube(48, ",layout=col"), _cube(large // 8 - 13, ",trans_b=t")],
        "gemm": [_cube(biggest), _cube(large * 3 // 2 + 1 if kind == "gpu" else 1601, ",layout=col"), f"gemm/trans_a=t,m=1536,n=2048,k={large // 2}"],
        "small gemm": [_cube(1024), _cube(512, ",layout=col"), _cube(777, ",trans_b=t")],
        "skinny gemm": [f"gemm/m=32,n={2 * large},k={large}", f"gemm/m={2 * large},n=64,k={large}", f"gemm/m=48,n=48,k={8 * large}"],
    }
    return [_with_precision(template, letter) for template in table[name]]

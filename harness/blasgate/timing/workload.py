"""The calls that are timed: small, large, skinny and awkward shapes, sized by kind of device."""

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


SIZES = {"cpu": Sizes(1 << 21, 1024, 512, 64), "gpu": Sizes(1 << 24, 4096, 2048, 128)}
# Shapes that people quote, timed beside the others.
_LANDMARKS = {
    "cpu": ["dot/n=16777216", "gemm/m=1024,n=1024,k=1024", "gemm/m=1025,n=1025,k=1025"],
    "gpu": ["gemm/m=1024,n=1024,k=1024", "gemm/m=4096,n=4096,k=4096", "trsm/m=4096,n=4096"],
}
_GEMV_LANDMARKS = [f"gemv/layout={layout},m=2048,n=16384" for layout in ("row", "col")]
WINDOW_3X3 = {"kernel_h": 3, "kernel_w": 3, "pad_h": 1, "pad_w": 1}


def with_precision(template: str, letter: str) -> Case:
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
        for channels, height, width in (
            (3, 16, 16),
            (32, side, side),
            (4, 8, 16 * side),
            (7, 45, 51),
        ):
            counts = {"kernels": max(channels, 8), "batch": 4} if "kernels" in names else {}
            shape = {"channels": channels, "height": height, "width": width} | WINDOW_3X3 | counts
            yield shape | (odd | {"stride_w": 2} if height % 2 else {})
    elif routine.level == 1:
        spread = {name: 3 for name in routine.defaults if name.endswith("_inc")}
        large = sizes.vector // batch
        yield from (
            {"n": 1024},
            {"n": large},
            {"n": large // 32} | spread,
            {"n": large // 10 | 1} | odd,
        )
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
        others |= {
            name: "t"
            for name in others
            if name.startswith("trans") and "t" in routine.options[name]
        }
        yield awkward | dict.fromkeys(bands, 37) | odd | others


def workload(routine: Routine, letter: str, kind: str) -> list[Case]:
    plain = parse_case(f"{routine.name}/{letter}")
    given: dict[str, Any] = {"batch": 8} if routine.batching else {}
    if routine.zero_alpha_reads:
        given["alpha"] = -1.0  # a scaling by 1 may return at once
    layouts = [{"layout": layout} for layout in routine.options.get("layout", ())] or [{}]
    shapes = _shapes(routine, SIZES.get(kind, SIZES["cpu"]))
    cases = [plain.replace(**given | shape | layout) for shape, layout in product(shapes, layouts)]
    landmarks = [
        each
        for each in _LANDMARKS.get(kind, []) + _GEMV_LANDMARKS
        if each.startswith(f"{routine.name}/")
    ]
    return cases + [with_precision(each, letter) for each in landmarks if letter in "hsd"]

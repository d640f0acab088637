"""The calls that are timed: small, large, skinny and awkward shapes, sized by kind of device."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from blasgate.cases.support import supported_like
from blasgate.errors import BlasgateError
from blasgate.libraries.interface import Library
from blasgate.libraries.trials import WINDOW_3X3, Large, Trials, with_precision
from blasgate.model.device import DeviceKind
from blasgate_golden.case import Case, parse_case
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.routine import Role, Routine
from blasgate_golden.storage import work
from blasgate_golden.usage import Loop
from blasgate_params.values import family_of

Shape = dict[str, Any]
_BATCH = 8
# Shapes that people quote, timed beside the others.
_GEMV_LANDMARKS = ["layout=row,m=2048,n=16384", "layout=col,m=2048,n=16384"]
_LANDMARKS = {
    DeviceKind.CPU: {
        "dot": ["n=16777216"],
        "gemm": ["m=1024,n=1024,k=1024", "m=1025,n=1025,k=1025"],
    },
    DeviceKind.GPU: {
        "gemm": ["m=1024,n=1024,k=1024", "m=4096,n=4096,k=4096"],
        "trsm": ["m=4096,n=4096"],
    },
}


def _misaligned(routine: Routine) -> Shape:
    return dict.fromkeys(routine.named(Role.OFFSET, Role.PADDING), 1)


def _image_shapes(routine: Routine, side: int) -> Iterator[Shape]:
    for channels, height, width in ((3, 16, 16), (32, side, side), (4, 8, 16 * side), (7, 45, 51)):
        shape = {"channels": channels, "height": height, "width": width} | WINDOW_3X3
        if "kernels" in routine.dimensions:
            shape |= {"kernels": max(channels, 8), "batch": 4}
        if height % 2:
            shape |= _misaligned(routine) | {"stride_w": 2}
        yield shape


def _vector_shapes(routine: Routine, large: int) -> Iterator[Shape]:
    yield {"n": 1024}
    yield {"n": large}
    yield {"n": large // 32} | dict.fromkeys(routine.named(Role.INCREMENT), 3)
    yield {"n": large // 10 | 1} | _misaligned(routine)


def _unusual_options(routine: Routine) -> Shape:
    """Each option's last choice, but a plain transpose where there is one."""
    return {
        name: "t" if "t" in choices else choices[-1]
        for name, choices in routine.options.items()
        if name != "layout"
    }


def _matrix_shapes(routine: Routine, large: int) -> Iterator[Shape]:
    names = [name for name in routine.dimensions if name != "batch"]
    bands = routine.named(Role.BAND)
    yield dict.fromkeys(names, 64) | dict.fromkeys(bands, 8)
    yield dict.fromkeys(names, large) | dict.fromkeys(bands, large // 8)
    if bands:
        yield dict.fromkeys(names, large) | dict.fromkeys(bands, 2)
    elif len(names) > 1:
        thin_side = "m" if "m" in names else names[-1]
        yield dict.fromkeys(names, large) | {"n": 2 * large, thin_side: 32}
    awkward = {name: large // 2 - 11 + 14 * turn for turn, name in enumerate(names)}
    yield awkward | dict.fromkeys(bands, 37) | _misaligned(routine) | _unusual_options(routine)


def _shapes(routine: Routine, large: Large) -> Iterator[Shape]:
    if not routine.dimensions:
        return iter([{}])
    if "channels" in routine.dimensions:
        return _image_shapes(routine, large.image)
    if routine.level == 1:
        return _vector_shapes(routine, large.vector // _BATCH if routine.batching else large.vector)
    side = large.level_2 if routine.level == 2 else large.level_3
    return _matrix_shapes(routine, side // 2 if routine.batching else side)


def _usual_cases(routine: Routine, precision: str, kind: DeviceKind) -> list[Case]:
    plain = parse_case(f"{routine.name}/{precision}")
    common: Shape = {"batch": _BATCH} if routine.batching else {}
    if routine.zero_alpha_reads:
        common["alpha"] = -1.0  # a scaling by 1 may return at once
    layouts = [{"layout": layout} for layout in routine.options.get("layout", ())] or [{}]
    return [
        plain.replace(**common | shape | layout)
        for shape, layout in product(_shapes(routine, Large.on(kind)), layouts)
    ]


def _special_shapes(routine: Routine, large: Large) -> Iterator[Shape]:
    """Thin products, tiny batched ones, and the loops that programs put small calls in."""
    if routine.name == "gemm":
        sides = dict.fromkeys("mnk", 2 * large.level_3)
        yield from (sides | thin for thin in ({"m": 1}, {"n": 1}, {"n": 8, "layout": "col"}))
    if routine.level == 3 and routine.batching:
        yield from (dict.fromkeys("mnk", side) | {"batch": 4 * large.level_2} for side in (4, 8))
    if routine.name in ("axpy", "gemv", "gemm"):
        small = dict.fromkeys(routine.dimensions, 1024 if routine.level == 1 else 64)
        yield from (small | {"loop": loop.value} for loop in Loop if loop is not Loop.WAITED)


def workload(routine: Routine, precision: str, kind: DeviceKind) -> list[Case]:
    cases = _usual_cases(routine, precision, kind)
    if precision == "s":
        plain = parse_case(f"{routine.name}/s")
        cases += (plain.replace(**shape) for shape in _special_shapes(routine, Large.on(kind)))
    if precision not in "cz":
        landmarks = {"gemv": _GEMV_LANDMARKS, **_LANDMARKS.get(kind, {})}.get(routine.name, [])
        cases += (with_precision(f"{routine.name}/{sizes}", precision) for sizes in landmarks)
    return cases


def trials_for(library: Library, key: str, precision: str, kind: DeviceKind) -> Trials:
    """The family's own, or else the largest of the usual shapes and two that are held out."""
    tunable = library.tunables[family_of(key)]
    if own := tunable.own_trials(key, precision, kind):
        return own
    for routine in (name for name in tunable.routines if library.has(name, precision)):
        cases = supported_like(library, _usual_cases(ROUTINES[routine], precision, kind))
        if by_work := sorted(cases, key=work, reverse=True):
            return Trials(by_work[:1], by_work[2::2][:2])
    raise BlasgateError(f"no shape was found to time {key} on; name some in its description")

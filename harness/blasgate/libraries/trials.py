"""Calls on which to time a kernel family. An adapter picks from these, or writes its own."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from blasgate.errors import BlasgateError
from blasgate_golden.case import Case, CaseError, parse_case


class Trials(NamedTuple):
    tuned: list[Case]
    held_out: list[Case]  # on which a winner must not be slower

    @property
    def cases(self) -> list[Case]:
        return [*self.tuned, *self.held_out]


# From a precision and a kind of device.
TrialMaker = Callable[[str, str], Trials]


class Large(NamedTuple):
    """What counts as large on a kind of device."""

    vector: int
    level_2: int
    level_3: int
    image: int

    @staticmethod
    def on(device_kind: str) -> "Large":
        return _LARGE_ON_GPU if device_kind == "gpu" else _LARGE_ON_CPU


_LARGE_ON_CPU = Large(vector=1 << 21, level_2=1024, level_3=512, image=64)
_LARGE_ON_GPU = Large(vector=1 << 24, level_2=4096, level_3=2048, image=128)
WINDOW_3X3 = {"kernel_h": 3, "kernel_w": 3, "pad_h": 1, "pad_w": 1}
_COMPLEX_TWINS = {"dot": "dotu", "ger": "geru", "symv": "hemv", "spmv": "hpmv", "sbmv": "hbmv"}


def with_precision(template: str, precision: str) -> Case:
    """The case of an id that lacks its precision, such as `dot/n=8`."""
    routine, _, arguments = template.partition("/")
    if precision in "cz":
        routine = _COMPLEX_TWINS.get(routine, routine)
    return parse_case(f"{routine}/{precision}/{arguments}")


def from_ids(ids: Sequence[str], precision: str) -> Trials:
    """Those of this precision, or if there are none, all in it. The first is tuned on."""
    try:
        given = [parse_case(text) for text in ids]
        cases = [case for case in given if case.precision.letter == precision]
        templates = (case.id.replace(f"/{case.precision.letter}/", "/", 1) for case in given)
        cases = cases or [with_precision(template, precision) for template in templates]
    except CaseError as error:
        raise BlasgateError(f"one of the adapter's trials is no case id: {error}") from None
    return Trials(cases[:1], cases[1:])


def first_tuned(templates: Callable[[Large], list[str]]) -> TrialMaker:
    """Tunes on the first call, and holds out the others."""

    def trials(precision: str, device_kind: str) -> Trials:
        cases = [with_precision(text, precision) for text in templates(Large.on(device_kind))]
        return Trials(cases[:1], cases[1:])

    return trials


def alternate_tuned(templates: Callable[[Large], list[str]]) -> TrialMaker:
    """Tunes on every other call, as a threshold needs sizes on both of its sides."""

    def trials(precision: str, device_kind: str) -> Trials:
        cases = first_tuned(templates)(precision, device_kind).cases
        return Trials(cases[::2], cases[1::2])

    return trials


def cube(size: int, more: str = "") -> str:
    return f"gemm/m={size},n={size},k={size}{more}"


def rectangles(start: str, side: int, more: str = "") -> list[str]:
    shapes = [(2 * side, 2 * side), (side // 2, 4 * side), (side + 128, side - 128)]
    return [f"{start}m={m},n={n}{more}" for m, n in shapes]


def images(large: Large) -> list[str]:
    window = ",".join(f"{name}={value}" for name, value in WINDOW_3X3.items())
    sizes = (large.image, large.image), (29, 31), (14, 4 * large.image)
    return [f"{window},channels=32,height={height},width={width}" for height, width in sizes]


@first_tuned
def axpy(large: Large) -> list[str]:
    n = large.vector
    return [f"axpy/n={n}", f"axpy/n={n // 16}", f"axpy/n={n // 4 + 3},x_off=1"]


@first_tuned
def dot(large: Large) -> list[str]:
    n = large.vector
    return [f"dot/n={n}", f"nrm2/n={n // 16}", f"amax/n={n // 4 + 3}"]


@first_tuned
def gemv_by_rows(large: Large) -> list[str]:
    return rectangles("gemv/", large.level_2)


@first_tuned
def gemv_by_columns(large: Large) -> list[str]:
    return rectangles("gemv/layout=col,", large.level_2)


@first_tuned
def ger(large: Large) -> list[str]:
    return rectangles("ger/", large.level_2 // 2)


@first_tuned
def trsv(large: Large) -> list[str]:
    n = large.level_2
    return [f"trsv/n={n}", f"trsv/layout=col,n={n // 2 + 5}", f"trsv/uplo=lower,n={n // 8}"]


@first_tuned
def trsm(large: Large) -> list[str]:
    n = large.level_3
    return [f"trsm/m={n},n={n}", f"trsm/layout=col,m={n // 2 + 5},n={n}", "trsm/m=128,n=128"]


@first_tuned
def transpose(large: Large) -> list[str]:
    side = large.level_2
    return [f"omatcopy/trans=t,m={n},n={n}" for n in (side, side // 2, side + 256)]


@alternate_tuned
def gemm_threshold(large: Large) -> list[str]:
    sizes = (24, 40, 56, 80, 112, 160, 224, 320, 448, 640, 896, 1280)
    cubes = [cube(size) for size in sizes if size <= 2 * large.level_3]
    return cubes + [f"gemm/m={m},n={8 * large.level_2},k=96" for m in (12, 28)]


@first_tuned
def direct_gemm(large: Large) -> list[str]:
    side = large.level_3 // 8
    thin = f"gemm/m=16,n={8 * large.level_2},k=96"
    return [cube(side), cube(48, ",layout=col"), cube(side - 13, ",trans_b=t"), thin]


@first_tuned
def gemm(large: Large) -> list[str]:
    biggest, odd = (4096, 3073) if large is _LARGE_ON_GPU else (1536, 1601)
    shallow = f"gemm/trans_a=t,m=1536,n=2048,k={large.level_3 // 2}"
    return [cube(biggest), cube(odd, ",layout=col"), shallow]

"""Plane rotations, and the routines that set them up."""

from dataclasses import replace
from typing import Any

import numpy as np

from blasgate_golden.catalogue.level1 import X_INOUT, Y_INOUT
from blasgate_golden.routine import Args, OperandSpec, Routine

_FLAGS = {"full": -1, "offdiagonal": 0, "diagonal": 1, "identity": -2}
_GAMMA = 4096
PARAM = OperandSpec("param", "block", lambda v: (5,))


def _scalar(name: str, **more: Any) -> OperandSpec:
    return replace(OperandSpec(name, "block", lambda v: (1,), "inout"), **more)


def _apply(v: Args, h11: Any, h21: Any, h12: Any, h22: Any) -> dict[str, Any]:
    return {"x": h11 * v.x + h12 * v.y, "y": h21 * v.x + h22 * v.y}


def _modified(v: Args) -> tuple[Any, ...]:
    _, h11, h21, h12, h22 = v.param
    forms = {"offdiagonal": (1, h21, h12, 1), "diagonal": (h11, -1, 1, h22)}
    return forms.get(v.form, (h11, h21, h12, h22))


def _set_form(v: Args, sort: str) -> None:
    if sort == "steady":
        v.param[1:] = 0.6, -0.8, 0.8, 0.6
    v.param[0] = _FLAGS[v.form]
    v.param[{"offdiagonal": [1, 4], "diagonal": [2, 3]}.get(v.form, [])] = np.nan


def _givens(v: Args) -> dict[str, Any]:
    a, b = v.a[0], v.b[0]
    length = np.hypot(abs(a), abs(b))
    if b == 0:
        r, c, s = a, 1, 0
    elif v.a.dtype.kind == "c":
        phase = a / abs(a) if a else 1
        r, c, s = phase * length, abs(a) / length, phase * (b.conjugate() / length)
    else:
        r = np.copysign(length, a if abs(a) > abs(b) else b)
        c, s = a / r, b / r
    if v.a.dtype.kind != "c":
        b = s if abs(a) > abs(b) or b == 0 else 1 / c if c else 1
    return {name: np.array([value]) for name, value in zip("abcs", (r, b, c, s), strict=True)}


def _some_zeros(v: Args, sort: str) -> None:
    for zero in {1: [v.a], 2: [v.b], 3: [v.a, v.b]}.get(v.seed % 7, []):
        zero[0] = 0


def _modified_givens(v: Args) -> dict[str, Any]:
    d, (x1, y1), param = np.concatenate([v.d1, v.d2]), (v.x1[0], v.y1[0]), v.param.copy()
    if d[0] >= 0 and d[1] * y1 == 0:
        param[0] = _FLAGS["identity"]
        return {"d1": v.d1, "d2": v.d2, "x1": v.x1, "param": param}
    q1, q2 = d[0] * x1 * x1, d[1] * y1 * y1
    if d[0] >= 0 and abs(q1) > abs(q2):
        form, h = "offdiagonal", np.array([[1, d[1] * y1 / (d[0] * x1)], [-y1 / x1, 1]])
        d = d / (1 + q2 / q1)
    elif d[0] >= 0 and q2 >= 0:
        form, h = "diagonal", np.array([[d[0] * x1 / (d[1] * y1), 1], [-1, x1 / y1]])
        d = d[::-1] / (1 + q1 / q2)
    else:
        form, h, d = "full", np.zeros((2, 2)), np.zeros(2)
    for row in (0, 1):
        while d[row] and not _GAMMA**-2 < abs(d[row]) < _GAMMA**2:
            step = _GAMMA if abs(d[row]) > 1 else 1 / _GAMMA
            form, d[row], h[row] = "full", d[row] / step**2, h[row] * step
    kept = {"offdiagonal": [2, 3], "diagonal": [1, 4]}.get(form, [1, 2, 3, 4])
    param[0], param[kept] = _FLAGS[form], h.flatten("F")[np.subtract(kept, 1)]
    return {"d1": d[:1], "d2": d[1:], "x1": h[:1] @ [x1, y1], "param": param}


def _vary_weights(v: Args, sort: str) -> None:
    """A negative weight is far from the other in size, since the problem is ill-posed if not."""
    weights: list[tuple[float, float]] = [(1, 1)] * 4
    weights += [(-1, 1), (1, 0), (0, 1), (1, -(2**-14)), (1, -(2**14))]
    weights += [(2**30, 1), (1, 2**30), (2**-30, 2**-30), (2**54, 2**54), (2**-54, 1)]
    weights += [(0, _GAMMA**2), (0, _GAMMA**-2)]
    first, second = (1, 1) if sort == "steady" else weights[v.seed % len(weights)]
    v.d2[0] = v.d2[0] if first else 1  # so that a weight can lie exactly on a limit
    v.d1[0], v.d2[0] = first * abs(v.d1[0]), second * abs(v.d2[0])


def _own_size(reference: Any) -> Any:
    return lambda v: {name: np.abs(value) for name, value in reference(v.signed).items()}


ROUTINES = [
    Routine(
        *("rot", 1, "hsdcz", "n x y cos sin", (X_INOUT, Y_INOUT)),
        lambda v: _apply(v, v.cos, -v.sin, v.sin, v.cos),
        terms=lambda v: 2,
        degree=1,
        real_scalars=("cos", "sin"),
        magnitude=lambda v: _apply(v, v.cos, v.sin, v.sin, v.cos),
    ),
    Routine(
        *("rotm", 1, "sd", "form n x y param", (X_INOUT, Y_INOUT, PARAM)),
        lambda v: _apply(v, *_modified(v)),
        terms=lambda v: 2,
        magnitude=lambda v: _apply(v, *map(abs, _modified(v))),
        prepare=_set_form,
        idle=lambda v: v.form == "identity",
    ),
    Routine(
        *("rotg", 1, "sdcz", "a b c s"),
        (*map(_scalar, "ab"), _scalar("c", role="out", element="real"), _scalar("s", role="out")),
        _givens,
        degree=1,
        magnitude=_own_size(_givens),
        prepare=_some_zeros,
        exact=False,
    ),
    Routine(
        *("rotmg", 1, "sd", "d1 d2 x1 y1 param"),
        (*map(_scalar, ("d1", "d2", "x1")), _scalar("y1", role="in"), replace(PARAM, role="inout")),
        _modified_givens,
        degree=0,
        magnitude=_own_size(_modified_givens),
        prepare=_vary_weights,
        exact=False,
    ),
]

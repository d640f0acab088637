"""Plane rotations, and the routines that set them up."""

from dataclasses import replace
from typing import Any

import numpy as np

from blasgate_golden.arguments import DenseArgs
from blasgate_golden.catalogue.level1 import X_INOUT, Y_INOUT
from blasgate_golden.precisions import TEST_RATIO, Array
from blasgate_golden.routine import DataKind, OperandRole, OperandSpec, Outputs, Routine

# A modified rotation is a flag for its form, and then h11, h21, h12 and h22.
PARAM = OperandSpec("param", storage="block", shape=lambda args: (5,))
_FLAGS = {"full": -1, "offdiagonal": 0, "diagonal": 1, "identity": -2}
_IMPLIED = {"offdiagonal": [1, 4], "diagonal": [2, 3]}  # the places in param that a form ignores
_GAMMA = 4096  # rotmg keeps its weights between the squares of this and of its inverse
_LIMIT_SLACK = 1.00001  # Netlib writes those limits with six digits

# The factors of rotmg's d1 and d2, by seed. A negative weight is far from the other in size, since
# the problem is ill-posed if not.
# fmt: off
_WEIGHTS = (
    (1, 1), (1, 1), (1, 1), (0, 0),
    (-1, 1), (1, 0), (0, 1), (1, -2**-14), (1, -2**14),
    (2**30, 1), (1, 2**30), (2**-30, 2**-30), (2**54, 2**54), (2**-54, 1),
    (0, _GAMMA**2), (0, _GAMMA**-2),
)
# fmt: on


def _number(name: str, *, role: OperandRole) -> OperandSpec:
    return OperandSpec(name, storage="block", shape=lambda args: (1,), role=role)


def _rotate(args: DenseArgs, *, h11: Any, h21: Any, h12: Any, h22: Any) -> Outputs:
    return {"x": h11 * args.x + h12 * args.y, "y": h21 * args.x + h22 * args.y}


def _rot(args: DenseArgs) -> Outputs:
    return _rotate(args, h11=args.cos, h21=-args.sin, h12=args.sin, h22=args.cos)


def _rot_magnitude(args: DenseArgs) -> Outputs:
    return _rotate(args, h11=args.cos, h21=args.sin, h12=args.sin, h22=args.cos)


def _rotm_matrix(args: DenseArgs) -> tuple[Any, Any, Any, Any]:
    """h11, h21, h12 and h22, with the entries that the form implies."""
    _, h11, h21, h12, h22 = args.param
    if args.form == "offdiagonal":
        return 1, h21, h12, 1
    if args.form == "diagonal":
        return h11, -1, 1, h22
    return h11, h21, h12, h22


def _rotm(args: DenseArgs) -> Outputs:
    h11, h21, h12, h22 = _rotm_matrix(args)
    return _rotate(args, h11=h11, h21=h21, h12=h12, h22=h22)


def _rotm_magnitude(args: DenseArgs) -> Outputs:
    h11, h21, h12, h22 = _rotm_matrix(args)
    return _rotate(args, h11=abs(h11), h21=abs(h21), h12=abs(h12), h22=abs(h22))


def _set_form(args: DenseArgs, kind: DataKind) -> None:
    """Writes the form's flag into param, and NaN where it must not be read."""
    if kind == DataKind.STEADY:
        args.param[1:] = 0.6, -0.8, 0.8, 0.6
    args.param[0] = _FLAGS[args.form]
    args.param[_IMPLIED.get(args.form, [])] = np.nan


def _rotg(args: DenseArgs) -> Outputs:
    a, b = args.a[0], args.b[0]
    is_complex = args.a.dtype.kind == "c"
    length = np.hypot(abs(a), abs(b))
    if is_complex and a == 0 and args.older_netlib:
        r, c, s = b, 0, 1
    elif b == 0:
        r, c, s = a, 1, 0
    elif is_complex:
        phase = a / abs(a) if a else 1
        r, c, s = phase * length, abs(a) / length, phase * (b.conjugate() / length)
    else:
        r = np.copysign(length, a if abs(a) > abs(b) else b)
        c, s = a / r, b / r
    # The real routines leave in b one number from which c and s can be rebuilt.
    if is_complex:
        z = b
    elif abs(a) > abs(b) or b == 0:
        z = s
    else:
        z = 1 / c if c else 1
    return {"a": np.array([r]), "b": np.array([z]), "c": np.array([c]), "s": np.array([s])}


def _plant_zeros(args: DenseArgs, kind: DataKind) -> None:
    """Makes a, b or both 0 for some seeds."""
    turn = args.seed % 7
    if turn in (1, 3):
        args.a[0] = 0
    if turn in (2, 3):
        args.b[0] = 0


def _rotmg(args: DenseArgs) -> Outputs:
    d = np.concatenate([args.d1, args.d2])
    x1, y1 = args.x1[0], args.y1[0]
    param = args.param.copy()
    if d[0] >= 0 and d[1] * y1 == 0:
        param[0] = _FLAGS["identity"]
        return {"d1": args.d1, "d2": args.d2, "x1": args.x1, "param": param}
    q1, q2 = d[0] * x1 * x1, d[1] * y1 * y1
    if d[0] >= 0 and abs(q1) > abs(q2):
        form = "offdiagonal"
        h = np.array([[1, d[1] * y1 / (d[0] * x1)], [-y1 / x1, 1]])
        d = d / (1 + q2 / q1)
    elif d[0] >= 0 and q2 >= 0:
        form = "diagonal"
        h = np.array([[d[0] * x1 / (d[1] * y1), 1], [-1, x1 / y1]])
        d = d[::-1] / (1 + q1 / q2)
    else:
        form = "full"
        h = np.zeros((2, 2))
        d = np.zeros(2)
    for row in (0, 1):
        while d[row] and not _GAMMA**-2 < abs(d[row]) < _GAMMA**2:
            step = _GAMMA if abs(d[row]) > 1 else 1 / _GAMMA
            form = "full"
            d[row] /= step**2
            h[row] *= step
    param[0] = _FLAGS[form]
    for place, entry in enumerate(h.flatten("F"), start=1):
        if place not in _IMPLIED.get(form, []):
            param[place] = entry
    return {"d1": d[:1], "d2": d[1:], "x1": h[:1] @ [x1, y1], "param": param}


def _is_modified_rotation(args: DenseArgs, outputs: Outputs) -> bool:
    """Whether the outputs have the properties that define rotmg's answer.

    H zeroes y1, H' D H is the old D, and the weights are in range. That leaves a choice where a
    weight is 0 or lies on a limit of the range, and Netlib's releases differ there.
    """
    flag, *entries = outputs["param"]
    form = next((name for name, code in _FLAGS.items() if code == flag), "identity")
    if form == "identity" or args.d1[0] < 0 or args.d2[0] * args.y1[0] == 0:
        return False
    answer = DenseArgs(form=form, param=np.array([flag, *entries], args.d1.dtype))
    implied = _IMPLIED.get(form, [])
    h = np.reshape(_rotm_matrix(answer), (2, 2), order="F")
    old, given = np.concatenate([args.d1, args.d2]), np.concatenate([args.x1, args.y1])
    new = np.concatenate([outputs["d1"], outputs["d2"]]).astype(old.dtype)
    slack = TEST_RATIO * np.finfo(outputs["d1"].dtype).eps

    def is_near(got: Array, wanted: Any, magnitude: Array) -> bool:
        return bool((np.abs(got - wanted) <= slack * magnitude).all())

    sizes = np.abs(new[new != 0])
    return (
        is_near(h @ given, [outputs["x1"][0], 0], np.abs(h) @ np.abs(given))
        and is_near(h.T * new @ h, np.diag(old), np.abs(h.T * new) @ np.abs(h))
        and bool(((sizes >= _GAMMA**-2 / _LIMIT_SLACK) & (sizes <= _GAMMA**2 * _LIMIT_SLACK)).all())
        and np.array_equal(answer.param[implied], args.param[implied])
    )


def _vary_weights(args: DenseArgs, kind: DataKind) -> None:
    """Gives d1 and d2 the signs and sizes that lead to each of rotmg's branches."""
    first, second = (1, 1) if kind == DataKind.STEADY else _WEIGHTS[args.seed % len(_WEIGHTS)]
    if first == 0:
        args.d2[0] = 1  # so that a weight can lie exactly on a limit
    args.d1[0] = first * abs(args.d1[0])
    args.d2[0] = second * abs(args.d2[0])


def _absolute(outputs: Outputs) -> Outputs:
    return {name: np.abs(value) for name, value in outputs.items()}


ROUTINES = [
    Routine(
        name="rot",
        level=1,
        precisions="hsdcz",
        signature="n x y cos sin",
        operands=(X_INOUT, Y_INOUT),
        reference=_rot,
        terms=lambda args: 2,
        degree=1,
        real_scalars=("cos", "sin"),
        magnitude=_rot_magnitude,
    ),
    Routine(
        name="rotm",
        level=1,
        precisions="sd",
        signature="form n x y param",
        operands=(X_INOUT, Y_INOUT, replace(PARAM, starts_with_flag=True)),
        reference=_rotm,
        terms=lambda args: 2,
        magnitude=_rotm_magnitude,
        prepare=_set_form,
        idle=lambda args: args.form == "identity",
    ),
    Routine(
        name="rotg",
        level=1,
        precisions="sdcz",
        signature="a b c s",
        operands=(
            _number("a", role="inout"),
            _number("b", role="inout"),
            replace(_number("c", role="out"), element="real"),
            _number("s", role="out"),
        ),
        reference=_rotg,
        degree=1,
        magnitude=lambda args: _absolute(_rotg(args.signed)),
        prepare=_plant_zeros,
        exact=False,
    ),
    Routine(
        name="rotmg",
        level=1,
        precisions="sd",
        signature="d1 d2 x1 y1 param",
        operands=(
            _number("d1", role="inout"),
            _number("d2", role="inout"),
            _number("x1", role="inout"),
            _number("y1", role="in"),
            replace(PARAM, role="inout"),
        ),
        reference=_rotmg,
        degree=0,
        magnitude=lambda args: _absolute(_rotmg(args.signed)),
        prepare=_vary_weights,
        also_valid=_is_modified_rotation,
        exact=False,
    ),
]

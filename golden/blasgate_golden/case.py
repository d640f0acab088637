"""One call, as a frozen value whose id parses back into it.

An id reads `gemv/s/layout=col,trans=n,m=3,n=5,alpha=1,beta=0,x_inc=2/Xgemv:WGS1=32,WPT1=2`. It
leaves out placements that have their default, and needs no quoting in a shell.
"""

import cmath
import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any

from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.precisions import PRECISIONS, Precision
from blasgate_golden.routine import SCALARS, WINDOW, Args, Routine

Overrides = Mapping[str, Mapping[str, int]]

# How a case is run, beyond the routine's own arguments. The first choice is the default.
MODES = {
    # Sorts of data: "both" is integers and then reals; "steady" survives repeated calls.
    "data": ("both", "ints", "reals", "nan", "inf", "steady"),
    # "exact" has no room to spare; "end" and "start" touch an unreadable page where they can.
    "buffers": ("guarded", "exact", "end", "start"),
}
# `scale` is the results' binary exponent; `short` names a buffer that lacks one element.
_RUN_DEFAULTS = {"data": "both", "buffers": "guarded", "scale": 0, "short": "", "seed": 0}
_MAX_NUMBER = 2**31 - 1
_SETTING = re.compile(r"([A-Za-z][\w.]*):(.+)", re.ASCII)
_ASSIGNMENT = re.compile(r"\s*([A-Za-z]\w*)\s*=\s*(-?\d{1,12})\s*", re.ASCII)


class Invalidity(StrEnum):
    """Why a call must be refused."""

    SHORT_BUFFER = "a buffer that is too short"
    SMALL_LD = "an ld that is too small"
    ZERO_INCREMENT = "an increment of 0"
    ZERO_STRIDE = "an output stride of 0"
    ZERO_WINDOW = "a window, stride or dilation of 0"
    ZERO_SIZE = "a size of 0"


class CaseError(ValueError):
    """Text that describes no case."""


class Case:
    def __init__(
        self,
        routine: Routine,
        precision: Precision,
        given: Mapping[str, Any] | None = None,
        overrides: Overrides | None = None,
    ) -> None:
        self.routine, self.precision, self.overrides = routine, precision, overrides or {}
        self.args = Args(**{**routine.defaults, **_RUN_DEFAULTS, **(given or {})})
        self.placed: dict[bool, Any] = {}  # storage.placements keeps its answers here

    def replace(self, **changes: Any) -> "Case":
        return Case(self.routine, self.precision, vars(self.args) | changes, self.overrides)

    def with_overrides(self, overrides: Overrides) -> "Case":
        return Case(self.routine, self.precision, vars(self.args), overrides)

    @property
    def defaults(self) -> dict[str, Any]:
        return self.routine.defaults | _RUN_DEFAULTS

    @cached_property
    def id(self) -> str:
        defaults, always = self.defaults, self.routine.names
        shown = ",".join(
            f"{name}={_format(value)}"
            for name, value in vars(self.args).items()
            if value != defaults[name] or (name in always and name not in WINDOW)
        )
        parts = [self.routine.name, self.precision.letter, shown, *format_overrides(self.overrides)]
        return "/".join(filter(None, parts))

    def __repr__(self) -> str:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Case) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return parse_case, (self.id,)

    def expressible(self, contract: Contract) -> bool:
        increments = (value for name, value in vars(self.args).items() if name.endswith("_inc"))
        return contract.negative_increments or min(increments, default=0) >= 0

    def invalidity(self, contract: Contract) -> Invalidity | None:
        """Why a library must refuse this call, if it must."""
        args = vars(self.args)
        if args["short"]:
            return Invalidity.SHORT_BUFFER
        for operand in self.routine.operands:
            if args.get(f"{operand.name}_pad", 0) < 0:
                return Invalidity.SMALL_LD
            may_repeat = (
                contract.zero_increments and self.routine.level == 1 and not operand.written
            )
            if args.get(f"{operand.name}_inc") == 0 and not may_repeat:
                return Invalidity.ZERO_INCREMENT
            if operand.written and args.get(f"{operand.name}_shared") and args["batch"] > 1:
                return Invalidity.ZERO_STRIDE
        if any(args.get(name) == 0 for name, default in WINDOW.items() if default):
            return Invalidity.ZERO_WINDOW
        if not contract.zero_sizes and any(args[name] == 0 for name in self.routine.dimensions):
            return Invalidity.ZERO_SIZE
        return None


def _format(value: Any) -> str:
    if not isinstance(value, complex | float):
        return str(value)
    return repr(value if value.imag else value.real).strip("()").removesuffix(".0")


def format_overrides(overrides: Overrides) -> list[str]:
    return [
        f"{family}:{','.join(f'{name}={value}' for name, value in sorted(values.items()))}"
        for family, values in sorted(overrides.items())
    ]


def parse_overrides(texts: list[str]) -> dict[str, dict[str, int]]:
    overrides: dict[str, dict[str, int]] = {}
    for text in texts:
        setting = _SETTING.fullmatch(text.strip())
        pairs = [_ASSIGNMENT.fullmatch(part) for part in setting[2].split(",")] if setting else []
        if not setting or not all(pairs):
            raise CaseError(f"{text!r} is not of the form Family:NAME=VALUE,NAME=VALUE")
        values = {pair[1].upper(): int(pair[2]) for pair in pairs if pair}
        overrides.setdefault(setting[1], {}).update(values)
    return overrides


def parse_argument(routine: Routine, precision: Precision, name: str, text: str) -> Any:
    if name not in routine.defaults and name not in _RUN_DEFAULTS:
        raise CaseError(f"{routine.name} has no {name!r}; it has {', '.join(routine.defaults)}")
    choices = {**routine.options, **MODES, "short": tuple(each.name for each in routine.operands)}
    if name in choices:
        if text not in choices[name]:
            raise CaseError(f"{name} must be {' or '.join(choices[name])}, not {text!r}")
        return text
    try:
        value = complex(text) if name in SCALARS else int(text)
    except ValueError:
        kind = "number" if name in SCALARS else "whole number"
        raise CaseError(f"{name} must be a {kind}, not {text!r}") from None
    if isinstance(value, complex):
        if value.imag and (name in routine.real_scalars or not precision.is_complex):
            raise CaseError(f"{name} must be real, not {text}")
        if not cmath.isfinite(value) or abs(value) > 1024:
            raise CaseError(f"{name} must be at most 1024 in size, not {text}")
        return value if value.imag else value.real
    low = -1 if name.endswith("_pad") else -_MAX_NUMBER if name.endswith("_inc") else 0
    low, high = (-1024, 1024) if name == "scale" else (low, _MAX_NUMBER)
    if not low <= value <= high:
        raise CaseError(f"{name} must be from {low} to {high}, not {text}")
    return value


def parse_case(text: str) -> Case:
    name, letter, *rest = [*text.strip().split("/"), *[""] * ("/" not in text)]
    routine, letter = ROUTINES.get(name.lower()), letter.lower()
    if routine is None:
        raise CaseError(f"{name!r} is no routine; a case id reads like gemv/s/m=3,n=5")
    if letter not in tuple(routine.precisions):
        raise CaseError(f"{routine.name} has the precisions {routine.precisions}, not {letter!r}")
    precision, given = PRECISIONS[letter], {}
    for assignment in ",".join(part for part in rest if ":" not in part).lower().split(","):
        if assignment.strip():
            argument, _, value = map(str.strip, assignment.partition("="))
            given[argument] = parse_argument(routine, precision, argument, value)
    return Case(routine, precision, given, parse_overrides([part for part in rest if ":" in part]))

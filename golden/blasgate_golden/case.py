"""One call, as a frozen value whose id parses back into it.

An id reads `gemv/s/layout=col,trans=n,m=3,n=5,alpha=1,beta=0,x_inc=2/Xgemv:WGS1=32,WPT1=2`. It
leaves out placements that have their default, and needs no quoting in a shell.
"""

import cmath
import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cache, cached_property
from typing import Any

from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import Contract
from blasgate_golden.precisions import PRECISIONS, Precision
from blasgate_golden.routine import Args, DataKind, OperandSpec, Role, Routine
from blasgate_golden.usage import Loop, Usage

Overrides = Mapping[str, Mapping[str, int]]

# How a case is run, beyond the routine's own arguments. The first choice is the default.
MODES = {
    # Data kinds: "both" is integers and then reals; "steady" survives repeated calls.
    "data": ("both", *(kind.value for kind in DataKind)),
    # "exact" has no room to spare; "end" and "start" touch an unreadable page where they can.
    # "shared" is one guarded buffer, in which all operands lie at their offsets.
    "buffers": ("guarded", "exact", "end", "start", "shared"),
    "usage": tuple(usage.value for usage in Usage),
    "loop": tuple(loop.value for loop in Loop),
    # A host library's usual API is CBLAS, if it has that.
    "api": ("usual", "fortran"),
}
_RUN_DEFAULTS = {
    "data": "both",
    "data_in": "",
    "buffers": "guarded",
    "usage": Usage.ONCE.value,
    "loop": Loop.WAITED.value,
    "api": "usual",
    "scale": 0,
    "short": "",
    "seed": 0,
}
_MAX_NUMBER = 2**31 - 1
_MAX_SCALAR = 1024
_MAX_SCALE = 1024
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


@cache
def _defaults(routine: Routine) -> dict[str, Any]:
    return routine.defaults | _RUN_DEFAULTS


@cache
def _left_out(routine: Routine) -> dict[str, Any]:
    """The arguments that an id leaves out when they have their default, with that default."""
    always_shown = routine.named(Role.OPTION, Role.DIMENSION, Role.BAND, Role.SCALAR)
    return {name: value for name, value in _defaults(routine).items() if name not in always_shown}


@cache
def _placing_names(routine: Routine) -> list[tuple[OperandSpec, str, str, str]]:
    """Each operand with the names of its padding, increment and sharing, which it may lack."""
    return [
        (operand, f"{operand.name}_pad", f"{operand.name}_inc", f"{operand.name}_shared")
        for operand in routine.operands
    ]


class Case:
    """A routine in one precision, its arguments, and any overrides of tuning parameters."""

    def __init__(
        self,
        routine: Routine,
        precision: Precision,
        given: Mapping[str, Any] | None = None,
        overrides: Overrides | None = None,
    ) -> None:
        self.routine = routine
        self.precision = precision
        self.overrides = overrides or {}
        self.args = Args.from_dict({**_defaults(routine), **(given or {})})
        self.derived: dict[object, Any] = {}  # its placements and the like, once they are known

    def replace(self, **changes: Any) -> "Case":
        return Case(self.routine, self.precision, vars(self.args) | changes, self.overrides)

    def rerun(self, **changes: Any) -> "Case":
        """The same call with other data, usage or seed. It shares what is derived from this one."""
        case = self.replace(**changes)
        case.derived = self.derived
        return case

    def with_overrides(self, overrides: Overrides) -> "Case":
        return Case(self.routine, self.precision, vars(self.args), overrides)

    @property
    def defaults(self) -> dict[str, Any]:
        return dict(_defaults(self.routine))

    @cached_property
    def id(self) -> str:
        left_out = _left_out(self.routine)
        assignments = [
            f"{name}={_format(value)}"
            for name, value in vars(self.args).items()
            if value != left_out.get(name)
        ]
        parts = [self.routine.name, self.precision.letter, ",".join(assignments)]
        if self.overrides:
            parts += format_overrides(self.overrides)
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
        """Whether the library's API takes these arguments, and says what becomes of them."""
        routine, values = self.routine, vars(self.args)
        if self.args.api == "fortran" and not contract.fortran_api:
            return False
        if routine.zero_alpha_reads and not contract.zero_scaling_keeps_nan:
            is_finite = self.args.data not in (DataKind.NAN, DataKind.INF)
            if self.args.alpha == 0 and not is_finite:
                return False
        for operand, _, name, _ in _placing_names(routine):
            increment = values.get(name, 1)
            if increment < 0 and not contract.negative_increments:
                return False
            is_left_open = routine.level == 1 and not routine.allows_zero_increment(operand)
            if increment == 0 and is_left_open and contract.leaves_zero_output_increments_open:
                return False
        return True

    def invalidity(self, contract: Contract) -> Invalidity | None:
        """Why a library must refuse this call, if it must."""
        routine, values = self.routine, vars(self.args)
        if self.args.short:
            return Invalidity.SHORT_BUFFER
        for operand, padding, increment, shared in _placing_names(routine):
            if values.get(padding, 0) < 0:
                return Invalidity.SMALL_LD
            if values.get(increment) == 0:
                allowed = contract.zero_increments and routine.allows_zero_increment(operand)
                if not allowed:
                    return Invalidity.ZERO_INCREMENT
            if operand.written and values.get(shared) and self.args.batch > 1:
                return Invalidity.ZERO_STRIDE
        for name in routine.window_factors:
            if values[name] == 0:
                return Invalidity.ZERO_WINDOW
        if not contract.zero_sizes:
            for name in routine.dimensions:
                if values[name] == 0:
                    return Invalidity.ZERO_SIZE
        return None


def _format(value: Any) -> str:
    if not isinstance(value, (complex, float)):
        return str(value)
    return repr(value if value.imag else value.real).strip("()").removesuffix(".0")


def format_overrides(overrides: Overrides) -> list[str]:
    """One text of the form `Family:NAME=VALUE,NAME=VALUE` for each family, all in sorted order."""
    texts = []
    for family, values in sorted(overrides.items()):
        assignments = ",".join(f"{name}={value}" for name, value in sorted(values.items()))
        texts.append(f"{family}:{assignments}")
    return texts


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


def _parse_scalar(name: str, text: str, *, real: bool) -> complex:
    try:
        value = complex(text)
    except ValueError:
        raise CaseError(f"{name} must be a number, not {text!r}") from None
    if value.imag and real:
        raise CaseError(f"{name} must be real, not {text}")
    if not cmath.isfinite(value) or abs(value) > _MAX_SCALAR:
        raise CaseError(f"{name} must be at most {_MAX_SCALAR} in size, not {text}")
    return value if value.imag else value.real


def _parse_integer(name: str, text: str, *, low: int, high: int = _MAX_NUMBER) -> int:
    try:
        value = int(text)
    except ValueError:
        raise CaseError(f"{name} must be a whole number, not {text!r}") from None
    if not low <= value <= high:
        raise CaseError(f"{name} must be from {low} to {high}, not {text}")
    return value


@cache
def choices_of(routine: Routine) -> dict[str, tuple[str, ...]]:
    """The arguments that take one of a few words, with those words."""
    operands = tuple(operand.name for operand in routine.operands)
    return routine.options | MODES | {"short": operands, "data_in": operands}


def parse_argument(routine: Routine, precision: Precision, name: str, text: str) -> Any:
    """The value of one argument. Raises CaseError if the routine cannot take it."""
    if name not in _defaults(routine):
        raise CaseError(f"{routine.name} has no {name!r}; it has {', '.join(routine.defaults)}")
    if choices := choices_of(routine).get(name):
        if text not in choices:
            raise CaseError(f"{name} must be {' or '.join(choices)}, not {text!r}")
        return text
    if name == "scale":
        return _parse_integer(name, text, low=-_MAX_SCALE, high=_MAX_SCALE)
    role = routine.roles.get(name)
    if role is Role.SCALAR:
        real = name in routine.real_scalars or not precision.is_complex
        return _parse_scalar(name, text, real=real)
    if role in (Role.INCREMENT, Role.GAP):
        return _parse_integer(name, text, low=-_MAX_NUMBER)
    if role is Role.PADDING:
        return _parse_integer(name, text, low=-1)
    return _parse_integer(name, text, low=0)


def parse_case(text: str) -> Case:
    """The case that an id describes. Arguments that it leaves out get their defaults."""
    name, _, rest = text.strip().partition("/")
    letter, *parts = rest.split("/")
    letter = letter.lower()
    routine = ROUTINES.get(name.lower())
    if routine is None:
        raise CaseError(f"{name!r} is no routine; a case id reads like gemv/s/m=3,n=5")
    if letter not in tuple(routine.precisions):
        raise CaseError(f"{routine.name} has the precisions {routine.precisions}, not {letter!r}")
    precision = PRECISIONS[letter]
    assignments = ",".join(part for part in parts if ":" not in part)
    given = {}
    for assignment in assignments.lower().split(","):
        if assignment.strip():
            argument, _, value = map(str.strip, assignment.partition("="))
            given[argument] = parse_argument(routine, precision, argument, value)
    overrides = parse_overrides([part for part in parts if ":" in part])
    return Case(routine, precision, given, overrides)

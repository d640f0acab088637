"""How a routine is declared. Cases, buffers, C signatures and benchmarks all derive from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from types import SimpleNamespace
from typing import Any, Literal

from blasgate_golden.precisions import Array

# A case's arguments by name. References also find the dense operands in it.
Args = SimpleNamespace

# What each name in a signature means. The first choice of an option is its default.
OPTIONS: dict[str, tuple[str, ...]] = {
    "layout": ("row", "col"),
    "trans": ("n", "t", "c"),
    "trans_a": ("n", "t", "c"),
    "trans_b": ("n", "t", "c"),
    "uplo": ("upper", "lower"),
    "side": ("left", "right"),
    "diag": ("nonunit", "unit"),
    "mode": ("correlation", "convolution"),
    "form": ("full", "offdiagonal", "diagonal", "identity"),
}
DIMENSIONS = ("m", "n", "k", "channels", "height", "width", "kernels", "batch")
BANDS = ("kl", "ku", "kd")
WINDOW = {
    f"{name}_{axis}": default
    for name, default in (("kernel", 1), ("pad", 0), ("stride", 1), ("dilation", 1))
    for axis in "hw"
}
SCALARS = {"alpha": 1.0, "beta": 0.0, "cos": 0.6, "sin": 0.8, "bias": 0.0}


class DataKind(StrEnum):
    """The numbers that one run of a case gets."""

    INTS = "ints"
    REALS = "reals"
    NAN = "nan"
    INF = "inf"
    STEADY = "steady"  # they survive repeated calls, for timing


class Role(Enum):
    """What an argument of a case does."""

    OPTION = auto()
    DIMENSION = auto()
    BAND = auto()
    WINDOW = auto()
    SCALAR = auto()
    OFFSET = auto()
    INCREMENT = auto()
    PADDING = auto()
    GAP = auto()
    SHARED = auto()


_PLACING = {
    "off": Role.OFFSET,
    "inc": Role.INCREMENT,
    "pad": Role.PADDING,
    "gap": Role.GAP,
    "shared": Role.SHARED,
}


@dataclass(frozen=True, eq=False)
class OperandSpec:
    name: str
    storage: Literal["vector", "block", "matrix", "banded", "packed"]  # a block has no increment
    shape: Callable[[Args], tuple[int, ...]]
    # "sum" is an output that is scaled and added to; "inout" is a factor that is overwritten.
    role: Literal["in", "out", "inout", "sum"] = "in"
    # All but "general" hold one triangle. "half" stands for nothing beyond it.
    structure: Literal["general", "symmetric", "hermitian", "triangular", "half"] = "general"
    element: Literal["same", "real", "index", "double"] = "same"

    @property
    def written(self) -> bool:
        return self.role != "in"


@dataclass(frozen=True, eq=False)
class Routine:
    name: str
    level: int
    precisions: str
    signature: str  # the names of options, sizes, scalars and operands, in CBLAS's order
    operands: tuple[OperandSpec, ...]
    # The outputs by name. On absolute values it must give the sum of the terms' magnitudes.
    reference: Callable[[Args], Mapping[str, Any]]
    terms: Callable[[Args], int] = lambda v: 1  # the length of the longest sum
    degree: int = 2  # how many operand elements a term multiplies; 0 if it does not scale
    real_scalars: tuple[str, ...] = ()
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    batching: Literal["", "strided", "listed"] = ""
    # The routine undoes `reference`, which leaves alpha out, and is judged by its residual.
    solves: bool = False
    ranking: Callable[[Array], Array] | None = None  # the routine finds the first largest of these
    magnitude: Callable[[Args], Mapping[str, Any]] | None = None  # if `reference` subtracts
    prepare: Callable[[Args, str], None] | None = None  # adapts random operands to a sort of data
    idle: Callable[[Args], bool] = lambda v: False  # Netlib returns at once, changing nothing
    zero_alpha_reads: bool = False
    exact: bool = True  # integers give integers
    sums_in_double: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.signature.split())

    @cached_property
    def options(self) -> dict[str, tuple[str, ...]]:
        return {n: self.choices.get(n, OPTIONS[n]) for n in self.names if n in OPTIONS}

    @cached_property
    def orientation(self) -> tuple[str, ...]:
        """The layout and the transposes."""
        return tuple(name for name in self.options if name.startswith(("layout", "trans")))

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in DIMENSIONS)

    @cached_property
    def scalars(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in SCALARS)

    def geometry(self, operand: OperandSpec) -> dict[str, int]:
        """The arguments that place an operand in its buffer, with their defaults."""
        names = {"off": 0}
        if operand.storage == "vector":
            names["inc"] = 1
        if operand.storage in ("matrix", "banded"):
            names["pad"] = 0  # ld, less the smallest that is valid
        if self.batching:
            names["gap"] = 0  # between members
        # All members at one place. For outputs that is a stride of 0, or in a list, undefined.
        if self.batching == "strided" or (self.batching and not operand.written):
            names["shared"] = 0
        return {f"{operand.name}_{name}": default for name, default in names.items()}

    @cached_property
    def roles(self) -> dict[str, Role]:
        """The role of each argument that `defaults` has."""
        known = dict.fromkeys(OPTIONS, Role.OPTION) | dict.fromkeys(DIMENSIONS, Role.DIMENSION)
        known |= dict.fromkeys(BANDS, Role.BAND) | dict.fromkeys(WINDOW, Role.WINDOW)
        known |= dict.fromkeys(SCALARS, Role.SCALAR)
        for operand in self.operands:
            known |= {f"{operand.name}_{ending}": role for ending, role in _PLACING.items()}
        return {name: known[name] for name in self.defaults}

    def named(self, *roles: Role) -> list[str]:
        """The arguments that have one of these roles."""
        return [name for name, role in self.roles.items() if role in roles]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        known: dict[str, Any] = dict.fromkeys(DIMENSIONS, 1) | dict.fromkeys(BANDS, 0)
        known |= WINDOW | SCALARS | {name: choices[0] for name, choices in self.options.items()}
        defaults = {name: known[name] for name in self.names if name in known}
        for operand in self.operands:
            defaults |= self.geometry(operand)
        return defaults

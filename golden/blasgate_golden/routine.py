"""How a routine is declared. Cases, buffers, C signatures and benchmarks all derive from this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import Any, Literal

import numpy as np

from blasgate_golden.arguments import Args as Args
from blasgate_golden.arguments import DenseArgs
from blasgate_golden.precisions import Array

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
ORIENTATION = ("layout", "trans", "trans_a", "trans_b")
DIMENSIONS = ("m", "n", "k", "channels", "height", "width", "kernels", "batch")
BANDS = ("kl", "ku", "kd")
# With their defaults, which are also the smallest values that are valid.
# fmt: off
WINDOW = {
    "kernel_h": 1,   "kernel_w": 1,
    "pad_h": 0,      "pad_w": 0,
    "stride_h": 1,   "stride_w": 1,
    "dilation_h": 1, "dilation_w": 1,
}
# fmt: on
SCALARS = {"alpha": 1.0, "beta": 0.0, "cos": 0.6, "sin": 0.8, "bias": 0.0}


class DataKind(StrEnum):
    """The numbers that one run of a case gets."""

    INTS = "ints"
    REALS = "reals"
    NAN = "nan"
    INF = "inf"
    ZEROS = "zeros"
    SPARSE = "sparse"
    SIGNED_ZEROS = "signedzeros"
    SUBNORMAL = "subnormal"
    WIDE = "wide"  # reals whose exponents differ widely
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


Storage = Literal["vector", "block", "matrix", "banded", "packed"]
OperandRole = Literal["in", "out", "inout", "sum"]
Structure = Literal["general", "symmetric", "hermitian", "triangular", "half"]
Outputs = Mapping[str, Any]  # by the operand's name


@dataclass(frozen=True, eq=False)
class OperandSpec:
    """An array that a routine reads or writes."""

    name: str
    storage: Storage  # a block has no increment
    shape: Callable[[Args], tuple[int, ...]]
    # "sum" is an output that is scaled and added to; "inout" is a factor that is overwritten.
    role: OperandRole = "in"
    # All but "general" hold one triangle. "half" stands for nothing beyond it.
    structure: Structure = "general"
    element: Literal["same", "real", "index", "double"] = "same"
    starts_with_flag: bool = False  # its first element is a code, which must not be scaled

    @cached_property
    def written(self) -> bool:
        return self.role != "in"


@dataclass(frozen=True, eq=False)
class Routine:
    """A BLAS routine in all its precisions."""

    name: str
    level: int
    precisions: str
    signature: str  # the names of options, sizes, scalars and operands, in CBLAS's order
    operands: tuple[OperandSpec, ...]
    # Computes the outputs. On absolute values it must give the sum of the terms' magnitudes.
    reference: Callable[[DenseArgs], Outputs]
    terms: Callable[[Args], int] = lambda args: 1  # the length of the longest sum
    degree: int = 2  # how many operand elements a term multiplies; 0 if it does not scale
    real_scalars: tuple[str, ...] = ()
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # in place of OPTIONS
    batching: Literal["", "strided", "listed"] = ""
    # The routine undoes `reference`, which leaves alpha out, and is judged by its residual.
    solves: bool = False
    ranking: Callable[[Array], Array] | None = None  # the routine finds the first largest of these
    magnitude: Callable[[DenseArgs], Outputs] | None = None  # needed if `reference` subtracts
    prepare: Callable[[DenseArgs, DataKind], None] | None = None  # adapts the random operands
    idle: Callable[[Args], bool] = lambda args: False  # Netlib returns at once, changing nothing
    # Whether outputs that differ from the reference's are another valid answer.
    also_valid: Callable[[DenseArgs, Outputs], bool] | None = None
    combine: Callable[[Array, Array], Array] = np.add  # joins the results of a sum's two parts
    only_moves: bool = False  # each output is one input element, at most scaled
    zero_alpha_reads: bool = False
    exact: bool = True  # integers give integers
    sums_in_double: bool = False
    ranks_real_parts: bool = False  # see Contract.orders_complex
    # An output may have an increment of 0, and its one element then keeps the last value.
    zero_output_increment: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.signature.split())

    @cached_property
    def options(self) -> dict[str, tuple[str, ...]]:
        return {
            name: self.choices.get(name, OPTIONS[name]) for name in self.names if name in OPTIONS
        }

    @cached_property
    def orientation(self) -> tuple[str, ...]:
        """The layout and the transposes."""
        return tuple(name for name in self.options if name in ORIENTATION)

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in DIMENSIONS)

    @cached_property
    def scalars(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name in SCALARS)

    @cached_property
    def increments(self) -> tuple[str, ...]:
        return tuple(self.named(Role.INCREMENT))

    @cached_property
    def window_factors(self) -> tuple[str, ...]:
        """The arguments of a window that must not be 0: all but its padding."""
        return tuple(name for name in self.named(Role.WINDOW) if WINDOW[name] > 0)

    @cached_property
    def has_real_operand(self) -> bool:
        """Whether an operand is real even in the complex precisions."""
        return any(operand.element == "real" for operand in self.operands)

    def allows_zero_increment(self, operand: OperandSpec) -> bool:
        """Whether Netlib defines the call when this vector has an increment of 0."""
        return self.level == 1 and (not operand.written or self.zero_output_increment)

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
        """Every argument with its default: those of the signature, then each operand's geometry."""
        known: dict[str, Any] = dict.fromkeys(DIMENSIONS, 1) | dict.fromkeys(BANDS, 0)
        known |= WINDOW | SCALARS | {name: choices[0] for name, choices in self.options.items()}
        defaults = {name: known[name] for name in self.names if name in known}
        for operand in self.operands:
            defaults |= self.geometry(operand)
        return defaults

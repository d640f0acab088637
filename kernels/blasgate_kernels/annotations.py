"""The types in the routines' signatures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from blasgate_kernels.operands import Operand

if TYPE_CHECKING:
    from pyopencl.array import Array

type OperandLike = Array | Operand
# A number, or one element on the device.
type ScalarLike = complex | np.number[Any] | OperandLike
type RealLike = float | np.floating[Any] | np.integer[Any] | OperandLike
# A number for each member of a batch, or one for them all.
type Scalars = complex | np.number[Any] | Sequence[complex] | NDArray[np.number[Any]]

Trans = Literal["n", "t", "c"]
Uplo = Literal["upper", "lower"]
Side = Literal["left", "right"]
Diag = Literal["nonunit", "unit"]
Mode = Literal["correlation", "convolution"]
WORDS = (Trans, Uplo, Side, Diag, Mode)

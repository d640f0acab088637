"""Scalars are arguments of launches. A plan knows only whether one is 0, 1 or on the device."""

import struct
from collections.abc import Callable, Sequence
from numbers import Complex
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blasgate_kernels.arrays import is_on_device
from blasgate_kernels.errors import BlasError
from blasgate_kernels.views import Vector
from blasgate_params.elements import ELEMENTS, Element


class Scalar(NamedTuple):
    """A scalar as a plan sees it: one of the call's, or a constant."""

    known: int | None  # its value, if that is the same in all of the plan's calls
    place: int | None = None  # among the call's scalars
    conjugated: bool = False
    on_device: Vector | None = None
    is_real: bool = False  # as the device holds it

    @property
    def is_zero(self) -> bool:
        return self.known == 0

    @property
    def is_one(self) -> bool:
        return self.known == 1

    def conjugate(self) -> Self:
        return self._replace(conjugated=True)


ZERO, ONE, MINUS_ONE = Scalar(0), Scalar(1), Scalar(-1)


class Encoding(NamedTuple):
    """How the kernels of one precision take scalars."""

    pack_real: Callable[[float], bytes]
    pack_complex: Callable[[float, float], bytes]  # in a real precision, it raises struct.error
    known: dict[bytes, int]  # the bits of 0 and 1, with every sign of a zero

    @classmethod
    def of(cls, element: Element) -> "Encoding":
        code = "d" if element.real_size == 8 else "f"
        padding = element.number_size - element.real_size  # an imaginary part of 0
        known = {
            element.number(complex(real, imaginary)): int(real)
            for real in (0.0, -0.0, 1.0)
            for imaginary in (0.0, -0.0)
        }
        real, whole = struct.Struct(f"={code}{padding}x"), struct.Struct(f"={element.parts}{code}")
        return cls(real.pack, whole.pack, known)


ENCODINGS = {element.dtype: Encoding.of(element) for element in ELEMENTS.values()}


def _check(name: str, value: Any, element: Element, *, real: bool) -> None:
    must_be_real = real or element.parts == 1
    if not isinstance(value, Complex) or (must_be_real and value.imag):
        kind = "real" if must_be_real else "complex"
        raise BlasError(f"{name} must be a {kind} number, not {value!r}")


def _rounded(name: str, values: Any, element: Element) -> NDArray[Any]:
    """What is beyond the precision's range becomes infinite."""
    try:
        with np.errstate(over="ignore"):
            return np.array(values, f"c{2 * element.real_size}")
    except OverflowError:
        raise BlasError(f"{name} is too large for a floating-point number") from None


def packed(name: str, value: Any, element: Element, *, real: bool) -> bytes:
    """A number as the kernels take it."""
    _check(name, value, element, real=real)
    try:
        return element.number(complex(value))
    except OverflowError:
        return _rounded(name, [value], element).tobytes()[: element.number_size]


def listed(name: str, values: Any, element: Element, batch: int) -> NDArray[Any]:
    """A number for each member as the kernels see it, so that tests for 0 agree with theirs."""
    if isinstance(values, Complex):
        _check(name, values, element, real=False)
        return np.repeat(_rounded(name, [values], element), batch)
    is_sequence = isinstance(values, Sequence) or getattr(values, "ndim", 0) == 1
    if not is_sequence or is_on_device(values) or len(values) != batch:
        raise BlasError(f"{name} must be a number or a sequence of {batch}, one for each member")
    plain = {float, complex} if element.parts == 2 else {float}
    for value in () if plain.issuperset(map(type, values)) else values:
        _check(name, value, element, real=False)
    return _rounded(name, list(values), element)


def conjugated(bits: bytes) -> bytes:
    """Of a packed complex number."""
    return np.frombuffer(bits, f"c{len(bits)}").conj().tobytes()

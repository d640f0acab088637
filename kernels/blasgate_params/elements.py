"""The element types of the five precisions."""

import struct
from typing import NamedTuple


class Element(NamedTuple):
    letter: str
    dtype: str  # numpy's name for what is stored
    size: int  # bytes as stored
    real_size: int  # bytes of the real type that arithmetic uses
    parts: int

    @property
    def number_size(self) -> int:
        return self.real_size * self.parts

    @property
    def real_dtype(self) -> str:
        return f"float{8 * self.size // self.parts}"

    def real(self, value: float) -> bytes:
        return struct.pack("d" if self.real_size == 8 else "f", value)

    def number(self, value: complex) -> bytes:
        real = self.real(value.real)
        return real + self.real(value.imag) if self.parts == 2 else real


ELEMENTS = {
    element.letter: element
    for element in (
        Element("h", "float16", 2, 4, 1),
        Element("s", "float32", 4, 4, 1),
        Element("d", "float64", 8, 8, 1),
        Element("c", "complex64", 8, 4, 2),
        Element("z", "complex128", 16, 8, 2),
    )
}
BY_DTYPE = {element.dtype: element for element in ELEMENTS.values()}

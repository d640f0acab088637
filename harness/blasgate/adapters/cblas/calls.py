"""CBLAS's and Fortran's functions. Each signature is derived from the routine's declaration.

Every integer is passed with 64 bits. On a little-endian machine a library with 32-bit integers
reads the same number, in a register, on the stack and through a pointer.
"""

import ctypes
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_float, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

import numpy as np

from blasgate.adapters.cblas import xerbla
from blasgate.adapters.cblas.survey import Survey
from blasgate.adapters.cblas.symbols import Api, function
from blasgate.libraries.c_types import ENUMS, complex_type
from blasgate.libraries.interface import Call
from blasgate.libraries.signatures import Part, fortran_letter, parameters_of, stems_of
from blasgate_golden.case import Case
from blasgate_golden.precisions import Array
from blasgate_golden.storage import Placement


def _pointer(array: Array) -> Any:
    return array.ctypes.data_as(c_void_p)  # this keeps the array alive


class _Arguments:
    def __init__(self, call: Call, api: Api) -> None:
        self._call, self._api = call, api
        self._routine, self._precision = call.case.routine, call.case.precision
        self._characters = 0

    def _option(self, value: str) -> Any:
        if not self._api.is_fortran:
            return ENUMS[value]
        self._characters += 1
        return fortran_letter(value).encode()

    def _integer(self, value: int) -> Any:
        return byref(c_int64(value)) if self._api.is_fortran else c_int64(value)

    def _real(self, value: float) -> Any:
        number = (c_float if self._precision.limits.bits == 32 else c_double)(value)
        return byref(number) if self._api.is_fortran else number

    def _scalar(self, value: Any) -> Any:
        if isinstance(value, complex):
            return byref(complex_type(self._precision.letter)(value.real, value.imag))
        return self._real(value)

    def _address(self, name: str) -> int:
        placement, start = self._call.placed[name], self._call.buffers[name].ctypes.data
        return int(start + placement.offset * placement.dtype.itemsize)

    def _place(self, name: str, placement: Placement) -> Any:
        if name == "y1" and not self._api.is_fortran:  # rotmg's one input
            return self._real(element_of(self._call, name).item())
        return c_void_p(self._address(name))

    def _batch(self) -> Iterator[Any]:
        yield self._integer(self._call.case.args.batch)

    def __iter__(self) -> Iterator[Any]:
        call, routine, values = self._call, self._routine, vars(self._call.case.args)
        for name, part in parameters_of(routine, self._api.style):
            if part is Part.SCALAR:
                yield self._scalar(call.scalars[name])
            elif part is Part.OPERAND:
                yield self._place(name, call.placed[name])
            elif part is Part.STEP:
                yield self._integer(call.placed[name].step)
            elif part is Part.STRIDE:
                yield self._integer(call.placed[name].stride)
            elif name == "layout" and not self._api.is_fortran:  # one for all groups of a batch
                yield ENUMS[values[name]]
            elif part is Part.OPTION:
                yield self._option(values[name])
            elif name == "batch":
                yield from self._batch()
            else:
                yield self._integer(values[name])
        yield from [c_size_t(1)] * self._characters  # Fortran passes each string's length last


class _GroupedArguments(_Arguments):
    """A listed batch goes in two groups, its even and its odd members, which differ in scalars."""

    def __init__(self, call: Call, api: Api, integer_bytes: int) -> None:
        super().__init__(call, api)
        self._integer_type = np.dtype(f"i{integer_bytes}")
        batch = call.case.args.batch
        self._sizes = [size for size in (batch - batch // 2, batch // 2) if size]

    def _option(self, value: str) -> Any:
        option = super()._option(value)
        return option * 2 if self._api.is_fortran else _pointer(np.full(2, option, np.int32))

    def _integer(self, value: int) -> Any:
        return _pointer(np.full(2, value, self._integer_type))

    def _scalar(self, value: Any) -> Any:
        return _pointer(np.resize(value, 2))

    def _place(self, name: str, placement: Placement) -> Any:
        distances = np.array(placement.starts, np.int64) - placement.offset
        addresses = self._address(name) + distances * placement.dtype.itemsize
        return _pointer(np.concatenate([addresses[::2], addresses[1::2]]))

    def _batch(self) -> Iterator[Any]:
        yield super()._integer(len(self._sizes))
        yield _pointer(np.array([*self._sizes, 0], self._integer_type))


def element_of(call: Call, name: str) -> Array:
    """A view of an operand's first element."""
    placement = call.placed[name]
    view: Array = call.buffers[name].view(placement.dtype)[placement.offset :][:1]
    return view


def _with_result(
    run: Any, arguments: list[Any], call: Call, api: Api, survey: Survey
) -> Callable[[], object]:
    """For a function whose value is the routine's output."""
    result, args = element_of(call, "result"), call.case.args
    if result.dtype.kind == "c" and (survey.returns_through_pointer or not api.is_fortran):
        arguments.insert(0 if api.is_fortran else len(arguments), _pointer(result))
        return lambda: run(*arguments)
    if result.dtype.kind == "c":
        run.restype = complex_type(call.case.precision.letter)
        return lambda: result.fill(complex(run(*arguments)))
    if result.dtype.kind == "u":
        # Fortran counts from 1, and answers 0 for no elements.
        first = int(api.is_fortran and args.n > 0 and args.x_inc > 0)
        run.restype = c_uint32
        return lambda: result.fill(c_uint32(run(*arguments) - first).value)
    is_double = result.itemsize == 8 or (api.is_fortran and survey.returns_floats_as_doubles)
    run.restype = c_double if is_double else c_float
    return lambda: result.fill(run(*arguments))


def symbol_of(api: Api, case: Case) -> str:
    stems = stems_of(case.routine, case.precision.letter)
    return api.symbol(next(stem for stem in stems if stem in api.stems))


def bind(library: ctypes.CDLL, survey: Survey, api: Api, call: Call) -> Callable[[], None]:
    routine = call.case.routine
    run = function(library, symbol_of(api, call.case))
    if routine.batching == "listed":
        arguments = list(_GroupedArguments(call, api, survey.integer_bytes))
    else:
        arguments = list(_Arguments(call, api))
    finish = _with_result(run, arguments, call, api, survey) if "result" in call.placed else None

    def checked() -> None:
        if finish:
            finish()
        else:
            run(*arguments)
        xerbla.raise_if_reported()

    return checked

"""Builds a described kernel, and launches it. This runs in a worker."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from blasgate.adapters.kernel.description import Description
from blasgate.adapters.kernel.expressions import Expression, Kind, Values
from blasgate.libraries.interface import Call, Case, Tracer, TunedConnection, TunedLibrary
from blasgate_golden.storage import placements
from blasgate_params import pocl

# fmt: off
_NUMBERS = {
    "char": "i1",  "uchar": "u1", "short": "i2",  "ushort": "u2",
    "int": "i4",   "uint": "u4",  "long": "i8",   "ulong": "u8",
    "unsigned int": "u4", "unsigned long": "u8",
    "half": "f2",  "float": "f4", "double": "f8", "float2": "c8", "double2": "c16",
}
# fmt: on
_REALS = {"half": 16, "float": 32, "double": 64}
_SPACE = cl.kernel_arg_address_qualifier
_POINTERS: dict[object, Kind] = {
    _SPACE.GLOBAL: Kind.BUFFER,
    _SPACE.CONSTANT: Kind.BUFFER,
    _SPACE.LOCAL: Kind.LOCAL,
}


class _Built(NamedTuple):
    program: cl.Program
    types: list[str]  # of the kernel's arguments, as they are declared


def _require_fit(argument: Expression, kernel: cl.Kernel, index: int) -> str:
    """Gives the declared type of the kernel's argument."""
    space, declared, name = (
        kernel.get_arg_info(index, field)
        for field in (
            cl.kernel_arg_info.ADDRESS_QUALIFIER,
            cl.kernel_arg_info.TYPE_NAME,
            cl.kernel_arg_info.NAME,
        )
    )
    if space in _POINTERS:
        fits = argument.kind is _POINTERS[space]
    elif argument.kind is Kind.SCALAR:
        fits = np.dtype(_NUMBERS.get(str(declared), "f4")).kind in "fc"
    else:
        fits = argument.kind is Kind.INTEGER
    if not fits:
        wanted = f"the kernel's argument {index + 1} is `{declared} {name}`"
        raise argument.mistake(f"it is {argument.kind}, but {wanted}")
    return str(declared)


def _passed(argument: Expression, declared: str, values: Values, case: Case) -> Any:
    value = argument.value(values)
    if argument.kind is Kind.BUFFER:
        pointee = _REALS.get(declared.rstrip("*0123456789 "))
        own = placements(case)[argument.text].dtype if argument.text in placements(case) else None
        if pointee and own and own.kind in "fc" and np.finfo(own).bits != pointee:
            raise argument.mistake(f"it holds {own}, but the kernel takes a {declared}")
        return value
    if argument.kind is Kind.LOCAL:
        return cl.LocalMemory(max(value, 1))
    # A driver may tell only the name of a typedef.
    usual: Any = np.int32
    if argument.kind is Kind.SCALAR:
        usual = case.precision.dtype if isinstance(value, complex) else case.precision.limits.dtype
    dtype = np.dtype(_NUMBERS.get(declared, usual))
    if isinstance(value, complex) and dtype.kind != "c":
        raise argument.mistake(f"it is complex, but the kernel takes a {declared}")
    return dtype.type(value)


class KernelConnection(TunedConnection):
    def __init__(self, library: TunedLibrary, tracer: Tracer, description: Description) -> None:
        super().__init__(library, tracer)
        self._description, self._queue = description, tracer.queue
        self._built: dict[tuple[str, ...], _Built] = {}

    def _build(self, defines: tuple[str, ...]) -> _Built:
        description, device = self._description, self._queue.device
        options = [*defines, "-w", "-cl-kernel-arg-info", *pocl.build_options(device)]
        program = cl.Program(self._queue.context, description.source)
        program.build(options, [device])
        names = str(program.get_info(cl.program_info.KERNEL_NAMES)).split(";")
        if description.kernel not in names:
            message = f"the source has no {description.kernel}; it has {', '.join(names) or 'none'}"
            raise description.mistake(message, "kernel")
        kernel, arguments = cl.Kernel(program, description.kernel), description.arguments
        if kernel.num_args != len(arguments):
            message = f"the kernel takes {kernel.num_args} arguments, not {len(arguments)}"
            raise description.mistake(message, "arguments")
        return _Built(program, [_require_fit(a, kernel, i) for i, a in enumerate(arguments)])

    def _grid(self, values: Values, case: Case) -> tuple[list[int], list[int]]:
        description = self._description
        whole = [int(size.value(values)) for size in description.global_size]
        group = [int(size.value(values)) for size in description.local_size]
        for expression, size, step in zip(description.global_size, whole, group, strict=False):
            if step < 1 or size % step:
                raise expression.mistake(
                    f"it is {size} for {case.id}, which is no multiple of the local size {step}; "
                    "use round_up, or leave such sizes out in `supports`"
                )
        return whole, group

    def bind(self, call: Call) -> Callable[[], object]:
        description, case = self._description, call.case
        parameters = self.parameters.get(description.kernel, {})
        values = description.vocabulary.values(case, description.given)
        values |= {**parameters, **call.scalars, **call.buffers}
        macros = {
            **parameters,
            **{name: e.value(values) for name, e in description.defines.items()},
        }
        defines = tuple(
            f"-D{name}={value if isinstance(value, str) else int(value)}"
            for name, value in sorted(macros.items())
        )
        if defines not in self._built:
            self._built[defines] = self._build(defines)
        program, types = self._built[defines]
        whole, group = self._grid(values, case)
        if min(whole) < 1:
            return lambda: cl.enqueue_marker(call.queue)
        kernel = cl.Kernel(program, description.kernel)  # its own, as it holds the arguments
        for index, (argument, declared) in enumerate(
            zip(description.arguments, types, strict=True)
        ):
            kernel.set_arg(index, _passed(argument, declared, values, case))
        sizes = tuple(whole), tuple(group) or None
        return lambda: cl.enqueue_nd_range_kernel(call.queue, kernel, *sizes)

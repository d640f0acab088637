"""Puts off making a program's binary until something is built from it.

To give a binary, PoCL compiles every kernel of the program, where a call launches only a few. A
library that just keeps binaries for its other contexts gets a ticket in place of each. If it hands
one back, the driver gets the real binary then.
"""

import ctypes
import threading
import uuid
from collections.abc import Callable
from ctypes import c_char_p, c_size_t, c_void_p
from functools import cache

import pyopencl as cl

from blasgate.backends.opencl.dispatch_table import DispatchTables
from blasgate.backends.opencl.functions import PROGRAM_FROM_BINARY, PROGRAM_INFO, as_uint

_TICKET_BYTES, _WORD = 16, ctypes.sizeof(c_size_t)


class _Tickets:
    def __init__(self) -> None:
        self._programs: dict[bytes, cl.Program] = {}
        # PoCL crashes if a second thread asks for a binary that it is still making.
        self._making = threading.Lock()
        self.hooks: object = None

    def _issue(self, program: int) -> bytes:
        ticket = uuid.uuid4().bytes
        self._programs[ticket] = cl.Program.from_int_ptr(program)
        return ticket

    def program_info(self, driver: Callable[..., int], arguments: tuple[int, ...]) -> int:
        program, name, size, answer, answer_size = arguments
        # A program for several devices has an array of answers, and is left to the driver.
        if size != _WORD or not answer or answer_size:
            return driver(*arguments)
        if as_uint(name) == cl.program_info.BINARY_SIZES:
            c_size_t.from_address(answer).value = _TICKET_BYTES
        elif as_uint(name) == cl.program_info.BINARIES:
            ctypes.memmove(c_size_t.from_address(answer).value, self._issue(program), _TICKET_BYTES)
        else:
            return driver(*arguments)
        return 0

    def program_from_binary(self, driver: Callable[..., int], arguments: tuple[int, ...]) -> int:
        context, count, devices, sizes, binaries, *statuses = arguments
        if as_uint(count) != 1 or c_size_t.from_address(sizes).value != _TICKET_BYTES:
            return driver(*arguments)
        ticket = ctypes.string_at(c_size_t.from_address(binaries).value, _TICKET_BYTES)
        if ticket not in self._programs:
            return driver(*arguments)
        with self._making:
            (binary,) = self._programs[ticket].binaries
        size, start = c_size_t(len(binary)), ctypes.cast(c_char_p(binary), c_void_p)
        real = ctypes.addressof(size), ctypes.addressof(start)
        return driver(context, count, devices, *real, *statuses)


@cache
def _tickets() -> _Tickets:
    return _Tickets()


def defer_binaries(queue: cl.CommandQueue) -> None:
    """For the rest of the process. It must come before other hooks on the making of programs."""
    tickets = _tickets()
    if tickets.hooks is None:
        tickets.hooks = hooks = DispatchTables(queue).hooks(
            {PROGRAM_INFO: tickets.program_info, PROGRAM_FROM_BINARY: tickets.program_from_binary}
        )
        hooks.__enter__()

"""Takes the place of a library's xerbla, through which a BLAS reports an invalid argument.

A program would link one of its own. That needs a compiler, and fails with a library that binds its
own symbols. So the first instructions of the library's handler become a jump to ours, unless the
library has a function that takes a handler.
"""

import ctypes
import mmap
import platform
import struct
import threading
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_void_p
from queue import SimpleQueue
from typing import Any

from blasgate.backends.fences import protect
from blasgate.libraries.interface import Refused

CAN_REPLACE = platform.machine() == "x86_64"
_LONGEST_NAME = 32


class _Reports(threading.local):
    said = ""
    # Set for a call that is to end in cblas_xerbla, which need not return. GSL's aborts.
    outcome: SimpleQueue[Exception | None] | None = None


_reports = _Reports()


def _note(routine: bytes, position: int) -> None:
    name = routine.partition(b"\0")[0].decode(errors="replace").strip()
    _reports.said = f"argument {position} of {name}"


def _fortran_handler(routine: int, position: Any, length: int) -> None:
    _note(ctypes.string_at(routine, min(length & 0xFFFFFFFF, _LONGEST_NAME)), position[0])


def _cblas_handler(position: int, routine: bytes | None) -> None:
    _note(routine or b"", position)
    if _reports.outcome:
        _reports.outcome.put(Refused("xerbla", _reports.said))
        threading.Event().wait()


_FORTRAN_HANDLER = ctypes.CFUNCTYPE(None, c_void_p, POINTER(c_int), c_size_t)(_fortran_handler)
_CBLAS_HANDLER = ctypes.CFUNCTYPE(None, c_int, c_char_p)(_cblas_handler)


def _redirect(function: Any, handler: Any) -> None:
    start, target = (ctypes.cast(code, c_void_p).value or 0 for code in (function, handler))
    jump = struct.pack("<2sQ2s", b"\x48\xb8", target, b"\xff\xe0")  # mov rax, target; jmp rax
    page = start - start % mmap.PAGESIZE
    size, runnable = start + len(jump) - page, mmap.PROT_READ | mmap.PROT_EXEC
    protect(page, size, runnable | mmap.PROT_WRITE)
    ctypes.memmove(start, jump, len(jump))
    protect(page, size, runnable)


def replace_handlers(library: ctypes.CDLL, symbols: Iterable[str]) -> None:
    for symbol in symbols if CAN_REPLACE else ():
        _redirect(library[symbol], _CBLAS_HANDLER if "cblas_" in symbol else _FORTRAN_HANDLER)


def register_handler(set_xerbla: Callable[[Any], None]) -> None:
    set_xerbla(_FORTRAN_HANDLER)


def raise_if_reported() -> None:
    if said := _reports.said:
        _reports.said = ""
        raise Refused("xerbla", said)


def up_to_report(call: Callable[[], object]) -> None:
    """Makes an invalid call in a thread of its own, which stops for good in cblas_xerbla."""
    outcome: SimpleQueue[Exception | None] = SimpleQueue()

    def run() -> None:
        _reports.outcome = outcome
        try:
            call()
        except Exception as error:
            outcome.put(error)
        else:
            outcome.put(None)

    threading.Thread(target=run, daemon=True).start()
    if error := outcome.get():
        raise error

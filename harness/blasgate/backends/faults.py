"""Runs Python code when a thread touches a page that it may not."""

import ctypes
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_int, c_uint64, c_void_p

_SA_SIGINFO = 4
_libc = ctypes.CDLL(None)


class _Information(ctypes.Structure):
    """The start of Linux's siginfo_t."""

    _fields_ = (("number", c_int), ("errno", c_int), ("code", c_int), ("address", c_void_p))


_Handler = ctypes.CFUNCTYPE(None, c_int, POINTER(_Information), c_void_p)


class _Action(ctypes.Structure):
    """Linux's struct sigaction."""

    _fields_ = (
        ("handler", c_void_p),
        ("mask", c_uint64 * 16),
        ("flags", c_int),
        ("restorer", c_void_p),
    )


CAN_CATCH_FAULTS = sys.platform == "linux"


@contextmanager
def catching_faults(repair: Callable[[int], bool]) -> Iterator[None]:
    """`repair` gets each address that faults. Unless it answers True, the process then dies.

    A fault within the allocator could deadlock here, so no first verdict on a crash rests on this.
    """
    if not CAN_CATCH_FAULTS:
        yield
        return

    def handle(number: int, information: "ctypes._Pointer[_Information]", _: int) -> None:
        is_repaired = False
        try:
            is_repaired = repair(information.contents.address or 0)
        finally:
            if not is_repaired:  # the instruction runs again, and nothing catches it then
                _libc.sigaction(number, ctypes.byref(_Action()), None)

    handler, earlier = _Handler(handle), _Action()
    ours = _Action(handler=ctypes.cast(handler, c_void_p), flags=_SA_SIGINFO)
    _libc.sigaction(signal.SIGSEGV, ctypes.byref(ours), ctypes.byref(earlier))
    try:
        yield
    finally:
        _libc.sigaction(signal.SIGSEGV, ctypes.byref(earlier), None)

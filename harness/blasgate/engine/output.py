"""What a worker prints. Its standard output and error are one file, which each call empties."""

import ctypes
import os
import sys

_STDERR, _UNBUFFERED = 2, 2  # the descriptor, and C's _IONBF
_MOST_BYTES = 1 << 16


def read_output(descriptor: int = _STDERR) -> str:
    """All of the file, or if it is long, its start and its end."""
    size = os.fstat(descriptor).st_size
    content = os.pread(descriptor, _MOST_BYTES, 0)
    if size > _MOST_BYTES:
        content += os.pread(descriptor, _MOST_BYTES, max(size - _MOST_BYTES, _MOST_BYTES))
    return content.decode(errors="replace")


def clear_output(descriptor: int = _STDERR) -> None:
    if os.lseek(descriptor, 0, os.SEEK_END):
        os.ftruncate(descriptor, 0)
        os.lseek(descriptor, 0, os.SEEK_SET)


def unbuffer_c_output() -> None:
    """Makes `printf` write at once, since a crash would lose its buffer."""
    libc = ctypes.CDLL(None)
    stdout = ctypes.c_void_p.in_dll(libc, "__stdoutp" if sys.platform == "darwin" else "stdout")
    libc.setvbuf(stdout, None, _UNBUFFERED, ctypes.c_size_t(0))

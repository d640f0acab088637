"""How much the C library's allocator has handed out."""

import ctypes

SMALLEST_BLOCK = 16  # bytes
_FIELDS = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"


class _Statistics(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = tuple((name, ctypes.c_size_t) for name in _FIELDS.split())


_mallinfo2 = getattr(ctypes.CDLL(None), "mallinfo2", None)
CAN_COUNT = _mallinfo2 is not None
if _mallinfo2:
    _mallinfo2.restype = _Statistics


def bytes_in_use() -> int:
    assert _mallinfo2
    statistics = _mallinfo2()
    return int(statistics.uordblks + statistics.hblkhd)

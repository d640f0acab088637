"""What `explain` has found out about one call on one device."""

import msgspec


class KernelTime(msgspec.Struct, kw_only=True):
    kernel: str
    launches: int
    seconds: float  # of all its launches
    global_size: tuple[int, ...]  # of the first, as is the next
    local_size: tuple[int, ...]


class RowInEffect(msgspec.Struct, kw_only=True):
    family: str
    values: dict[str, int]
    launched: bool
    overridden: list[str]
    origin: str


class NearbyCall(msgspec.Struct):
    case: str
    change: str
    kernels: list[str]
    seconds: float


class Explanation(msgspec.Struct, kw_only=True):
    case: str
    device: str
    kernels: list[KernelTime] | None  # a host library's cannot be seen
    first_call_seconds: float
    seconds: float
    parameters: list[RowInEffect] = []
    ruled_out: dict[str, list[str]] = {}  # each variant, with its conditions that do not hold
    alternatives: list[NearbyCall] = []
    idle: list[str] = []  # families that were overridden to no effect

"""Builds a kernel for NVIDIA's sm_90a, which has `wgmma` and 227 KiB of local memory.

NVIDIA's OpenCL compiler takes inline PTX, but always targets sm_90. A program's binary is PTX text,
though. So the source has those instructions as comments, and they are put right in the binary.
"""

import re

import pyopencl as cl

LOCAL_MEMORY = 226 << 10  # the driver keeps the last KiB
_POOL = re.compile(r"(\.shared \.align 1024 \.b8 \S*pool\S*)\[\d+\]")
_TARGET = re.compile(r"^\.target sm_90\b", re.MULTILINE)
_VERSION = re.compile(r"^\.version (\d+)\.(\d+)", re.MULTILINE)
_OLDEST_VERSION = (8, 6)  # of PTX. Some before it take a tensor map's strides in other units
_COMMENT = "// hopper: "


class NotBuilt(Exception):
    """This driver does not take the edited binary."""


def wgmma_defines(columns: int, *, a_across: bool, b_across: bool) -> dict[str, int | str]:
    """The instruction for 64 x `columns` sums, whose list of registers no macro can spell."""
    count = columns // 2
    registers = ",".join(f"%{index}" for index in range(count))
    name = f"wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.f16.f16"
    ways = f"{a_across:d}, {b_across:d}"
    return {
        "WGMMA": f'"{name} {{{registers}}}, %{count}, %{count + 1}, 1, 1, 1, {ways};"',
        "WGMMA_SUMS": ",".join(f'"+f"(sums[{index}])' for index in range(count)),
        "A_ACROSS": int(a_across),
        "B_ACROSS": int(b_across),
    }


def edited(ptx: str, pool_bytes: int, header: str) -> str:
    """`header` is the source's macros. They go along as a comment, for tools that look for them."""
    ptx, targets = _TARGET.subn(".target sm_90a", ptx.rstrip("\0"))
    ptx, pools = _POOL.subn(rf"\g<1>[{pool_bytes}]", ptx)
    version = _VERSION.search(ptx)
    if not version or tuple(map(int, version.groups())) < _OLDEST_VERSION:
        raise NotBuilt("the driver is too old")
    if targets != 1 or pools != 1 or _COMMENT not in ptx:
        raise NotBuilt("the binary is not the PTX that was expected")
    return f"{ptx.replace(_COMMENT, '')}\n/*\n{header}*/\n"


def rebuilt(
    queue: cl.CommandQueue, program: cl.Program, pool_bytes: int, header: str
) -> cl.Program:
    (binary,) = filter(None, program.binaries)
    ptx = edited(binary.decode(errors="replace"), pool_bytes, header)
    result = cl.Program(queue.context, [queue.device], [ptx.encode() + b"\0"])
    result.build()
    return result

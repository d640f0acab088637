"""Works around PoCL's faults. Its wheel knows no newer processors, and expects a C toolchain."""

import ctypes
import os
from functools import cache
from pathlib import Path

from blasgate_params import processor
from blasgate_params.identity import OpenCLDevice

_WHEEL_BUILD = ("PoCL 3.0-rc2", "Release, RELOC, LLVM 14.0.6")
# In that one frozen build, where the device struct points at its LLVM CPU name.
_CPU_NAME_OFFSET = 640
_STUBS = Path(__file__).with_name("link_stubs")
_TARGETS = {
    "skylake-avx512": {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"},
    "haswell": {"avx2", "fma", "f16c", "bmi2"},
    "sandybridge": {"avx"},
    "x86-64": set[str](),
}


def llvm_target() -> str:
    return next(name for name, needs in _TARGETS.items() if needs <= processor.features())


def is_wheel(device: OpenCLDevice) -> bool:
    return all(part in device.platform.version for part in _WHEEL_BUILD)


def build_options(device: OpenCLDevice) -> list[str]:
    if is_wheel(device):
        # Once repaired, it leaves its target out of its cache's key, but options are in it.
        return [f"-DTARGET={llvm_target()}"]
    return ["-DPOCL_5"] * ("PoCL 5." in device.platform.version)


@cache  # keeps the string alive for as long as PoCL points at it
def _target_string() -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(llvm_target().encode())


def repair(device: OpenCLDevice) -> None:
    """Must come before the device's first build."""
    if not is_wheel(device):
        return
    # It links with libc and libgcc, whose symbols the process has anyway. The system's come first.
    paths = os.environ.get("LIBRARY_PATH", "").split(os.pathsep)
    os.environ["LIBRARY_PATH"] = os.pathsep.join(dict.fromkeys(filter(None, [*paths, str(_STUBS)])))
    if device.version.endswith("-generic"):
        # No build option or environment variable has this effect.
        address = device.int_ptr + _CPU_NAME_OFFSET
        if ctypes.c_char_p.from_address(address).value == b"generic":
            ctypes.c_void_p.from_address(address).value = ctypes.addressof(_target_string())

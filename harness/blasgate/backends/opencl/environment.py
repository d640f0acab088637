"""The variables through which OpenCL drivers are set up. Drivers read them when they load."""

import os
from pathlib import Path

from blasgate.backends.opencl import simulator

PROOF_KERNEL = "proof"  # blasgate's own, which shows that a device works
# Each driver's own cache of kernels, and its folder within ours.
CACHE_VARIABLES = {
    "POCL_CACHE_DIR": "pocl",
    "CUDA_CACHE_PATH": "nvidia",
    "MESA_SHADER_CACHE_DIR": "mesa",
}
_BUILD_VARIABLES = ("POCL_EXTRA_BUILD_FLAGS", "PYOPENCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS")


def cache_variables(folder: Path) -> dict[str, str]:
    return {name: str(folder / subfolder) for name, subfolder in CACHE_VARIABLES.items()}


def driver_variables(threads: int, *, pinned: bool) -> dict[str, str]:
    """`threads` limits a CPU device, unless it is 0. `pinned` ties each thread to a core."""
    variables = {
        "PYOPENCL_NO_CACHE": "1",  # drivers cache kernels; its own cache needs a writable home
        "CUDA_CACHE_MAXSIZE": str(2 << 30),
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNIFORM_WRITES": "1",
        "OCLGRIND_NUM_THREADS": "1",
        "OCLGRIND_MAX_ERRORS": str(2**31 - 1),
        "OCLGRIND_BUILD_OPTIONS": "-D__builtin_assume(hint)=",  # it would refuse such a kernel
    }
    if (path := simulator.library_path()) and "OCL_ICD_VENDORS" not in os.environ:
        variables["OCL_ICD_FILENAMES"] = str(path)
    if threads:
        names = ("POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT")
        variables |= dict.fromkeys(names, str(threads))
    if pinned:
        variables["POCL_AFFINITY"] = "1"
    return variables


def build_settings() -> dict[str, str]:
    """The user's variables that change how every kernel is built."""
    return {name: os.environ[name] for name in _BUILD_VARIABLES if name in os.environ}

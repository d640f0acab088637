"""Asks the OpenCL loader for its devices. This loads drivers, so it runs in a worker."""

import contextlib
import re
import shutil

import pyopencl as cl

from blasgate.devices.info import Device
from blasgate_params import pocl
from blasgate_params.identity import Limits, identify

_GPU_CACHE_BYTES = 64 << 20  # drivers report their L1 caches, if anything


def opencl_devices() -> list[cl.Device]:
    devices: list[cl.Device] = []
    with contextlib.suppress(cl.Error):  # no platform at all
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):  # a driver without its hardware
                devices += platform.get_devices()
    return devices


def _platform(device: cl.Device) -> str:
    version = re.search(r"PoCL (\S+)", device.platform.version, re.IGNORECASE)
    if version:
        return f"PoCL {version[1]}{' wheel' if pocl.is_wheel(device) else ''}"
    return device.platform.name.strip()


def list_devices() -> list[Device]:
    listed: list[Device] = []
    first_platform: dict[tuple[str, str], cl.Platform] = {}
    seen: set[int] = set()
    for position, device in enumerate(opencl_devices()):
        platform = device.platform
        original = first_platform.setdefault((platform.name, platform.version), platform)
        if device.int_ptr in seen or original != platform:
            continue
        seen.add(device.int_ptr)
        identity = identify(device)
        kind = "simulator" if "Oclgrind" in platform.name else identity.type
        name = identity.name
        twins = sum(
            each.identity == identity and each.platform == _platform(device) for each in listed
        )
        needs_linker = kind == "cpu" and _platform(device).startswith("PoCL")
        problem = "there is no `ld` to link kernels with; install binutils"
        listed.append(
            Device(
                *(len(listed), position, kind, f"{name} #{twins + 1}" if twins else name),
                platform=_platform(device),
                driver=device.driver_version.strip(),
                hardware=f"{pocl.cpu_model()}-{device.max_compute_units}t" if kind == "cpu" else "",
                identity=identity,
                limits=Limits.of(device),
                cache_bytes=device.global_mem_cache_size if kind == "cpu" else _GPU_CACHE_BYTES,
                memory_bytes=device.max_mem_alloc_size,
                has_half="cl_khr_fp16" in device.extensions,
                has_double=bool(device.double_fp_config),
                problem=problem if needs_linker and not shutil.which("ld") else "",
            )
        )
    return listed

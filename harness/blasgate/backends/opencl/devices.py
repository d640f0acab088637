"""Asks the OpenCL loader for its devices. This loads drivers, so it runs in a worker."""

import contextlib
import re
import shutil
from ctypes import c_void_p
from pathlib import Path

import pyopencl as cl

from blasgate.backends.loader import file_at
from blasgate.model.device import Device, DeviceKind, DriverFacts
from blasgate_params import processor
from blasgate_params.identity import Limits, identify

_GPU_CACHE_BYTES = 64 << 20  # drivers report their L1 caches, if anything
_UNORDERED = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
_TYPES = {
    cl.device_type.CPU: "CPU",
    cl.device_type.GPU: "GPU",
    cl.device_type.ACCELERATOR: "Accelerator",
}


def opencl_devices() -> list[cl.Device]:
    devices: list[cl.Device] = []
    with contextlib.suppress(cl.Error):  # no platform at all
        for platform in cl.get_platforms():
            with contextlib.suppress(cl.Error):  # a driver without its hardware
                devices += platform.get_devices()
    return devices


def _facts(device: cl.Device) -> DriverFacts:
    is_amd = "cl_amd_device_attribute_query" in device.extensions
    return DriverFacts(
        name=device.name,
        vendor=device.vendor,
        type=_TYPES.get(device.type, ""),
        board_name=device.board_name_amd if is_amd else "",
        has_compute_capability="cl_nv_device_attribute_query" in device.extensions,
        c_version=device.opencl_c_version,
        platform_vendor=device.platform.vendor,
        platform_version=device.platform.version,
        clock_mhz=device.max_clock_frequency,
        compute_units=device.max_compute_units,
    )


def _precisions_with_subnormals(device: cl.Device) -> str:
    """Without cl_khr_fp16, half is converted from and to float, which must keep its subnormals."""
    keeps = cl.device_fp_config.DENORM
    half = device.half_fp_config if "cl_khr_fp16" in device.extensions else keeps
    configs = {"h": half, "sc": device.single_fp_config, "dz": device.double_fp_config}
    return "".join(letters for letters, config in configs.items() if config & keeps)


def driver_file(platform: cl.Platform) -> Path:
    """A handle starts with its driver's table."""
    return file_at(c_void_p.from_address(platform.int_ptr))


def _comes_in_a_wheel(platform: cl.Platform) -> bool:
    """Whether the driver lies in pyopencl's own folder."""
    return driver_file(platform).parent.resolve() == Path(cl.__file__).with_name(".libs").resolve()


def _describe(device: cl.Device, position: int, earlier: list[Device]) -> Device:
    identity, platform = identify(device), device.platform.name.strip()
    kind = DeviceKind(identity.type or DeviceKind.OTHER)
    if platform == "Oclgrind":
        kind = DeviceKind.SIMULATOR
    pocl_version = re.search(r"PoCL (\S+)", device.platform.version, re.IGNORECASE)
    is_wheel = bool(pocl_version) and _comes_in_a_wheel(device.platform)
    if pocl_version:
        platform = f"PoCL {pocl_version[1]}" + (" wheel" if is_wheel else "")
    twins = sum((other.identity, other.platform) == (identity, platform) for other in earlier)
    is_cpu = kind is DeviceKind.CPU
    lacks_linker = is_cpu and pocl_version and not is_wheel and not shutil.which("ld")
    return Device(
        index=len(earlier),
        position=position,
        kind=kind,
        name=f"{identity.name} #{twins + 1}" if twins else identity.name,
        platform=platform,
        driver=device.driver_version.strip(),
        hardware=f"{processor.model()}-{device.max_compute_units}t" if is_cpu else "",
        identity=identity,
        limits=Limits.of(device),
        cache_bytes=device.global_mem_cache_size if is_cpu else _GPU_CACHE_BYTES,
        memory_bytes=device.max_mem_alloc_size,
        has_half="cl_khr_fp16" in device.extensions,
        has_double=bool(device.double_fp_config),
        subnormals=_precisions_with_subnormals(device),
        has_unordered_queues=bool(device.queue_properties & _UNORDERED),
        is_emulated=device.name.startswith("llvmpipe"),
        is_pocl=bool(pocl_version),
        is_wheel=is_wheel,
        facts=_facts(device),
        error="there is no `ld` to link kernels with; install binutils" if lacks_linker else "",
    )


def list_devices() -> list[Device]:
    """Each device once, although a loader may list a platform twice."""
    listed: list[Device] = []
    first_platform: dict[tuple[str, str], cl.Platform] = {}
    seen: set[int] = set()
    for position, device in enumerate(opencl_devices()):
        platform = device.platform
        original = first_platform.setdefault((platform.name, platform.version), platform)
        if device.int_ptr not in seen and original == platform:
            seen.add(device.int_ptr)
            listed.append(_describe(device, position, listed))
    return listed

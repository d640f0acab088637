"""A queue for programs that do not choose their device themselves."""

from contextlib import suppress

import pyopencl as cl

from blasgate_kernels.errors import BlasError


def default_queue() -> cl.CommandQueue:
    """On the first GPU, or else the first other device.

    pyopencl's own default is the first platform. Once installed, that is the simulator Oclgrind,
    which poses as a GPU and is a thousand times slower.
    """
    devices: list[cl.Device] = []
    with suppress(cl.Error):  # no platform at all
        for platform in cl.get_platforms():
            with suppress(cl.Error):  # a driver without its hardware
                devices += platform.get_devices() if platform.name.strip() != "Oclgrind" else []
    if not devices:
        raise BlasError("no OpenCL device was found")
    best = max(devices, key=lambda device: bool(device.type & cl.device_type.GPU))
    return cl.CommandQueue(cl.Context([best]))

import numpy as np
import pyopencl as cl
import pytest
from pyopencl.array import to_device

from blasgate_kernels import Blas
from blasgate_params.identity import identify


@pytest.fixture(scope="session")
def queue():
    platforms = [platform for platform in cl.get_platforms() if "PoCL" in platform.version]
    devices = [device for platform in platforms for device in platform.get_devices()]
    device = next(device for device in devices if identify(device).type == "cpu")
    return cl.CommandQueue(cl.Context([device]))


@pytest.fixture(scope="session")
def shared_blas(queue):
    return Blas(queue)


@pytest.fixture
def blas(shared_blas):
    yield shared_blas
    shared_blas.reset()


@pytest.fixture
def put(queue):
    """Makes a device array of these values."""

    def put(values, dtype=np.float32, order="C"):
        return to_device(queue, np.array(values, dtype, order=order))

    return put

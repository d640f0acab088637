import numpy as np
import pyopencl as cl
import pytest
from pyopencl.array import to_device

from blasgate.devices.listing import opencl_devices
from blasgate_kernels import Blas
from blasgate_params.identity import identify


@pytest.fixture(scope="session")
def queue():
    device = next(each for each in opencl_devices() if identify(each).type == "cpu")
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
    return lambda values, dtype=np.float32, order="C": to_device(
        queue, np.array(values, dtype, order=order)
    )

"""What differs among OpenCL drivers and loaders. The nightly workflow runs on the real ones."""

import ctypes
from types import SimpleNamespace

import pyopencl as cl
import pytest

from blasgate.devices.listing import opencl_devices
from blasgate.running import tracer
from blasgate_kernels.programs import build
from blasgate_params import pocl

ICD2_TAG = int.from_bytes(b"OPENCL31")


@pytest.mark.parametrize(("first_slot", "copied"), [(1234, 1), (ICD2_TAG, 2)])
def test_every_dispatch_table_of_a_handle_gets_a_private_copy(first_slot, copied):
    shared = [tracer._TABLE(first_slot, 5), tracer._TABLE(6, 7)]
    before = [ctypes.addressof(table) for table in shared]
    handle = (ctypes.c_void_p * 2)(*before)
    copies = tracer._private_tables(ctypes.addressof(handle))
    assert [list(table) for table in copies] == [list(table) for table in shared[:copied]]
    assert list(handle) == [*map(ctypes.addressof, copies), *before[copied:]]
    assert not set(handle[:copied]) & set(before)


def test_a_launch_is_seen_though_the_driver_has_forgotten_its_program(monkeypatch, present_device):
    device = opencl_devices()[present_device.position]
    pocl.repair(device)
    watcher = tracer.Tracer(cl.Context([device]))
    kernel = cl.Kernel(build(watcher.queue, "#define N 3\nkernel void idle() {}"), "idle")

    def forgotten(address):
        raise cl.LogicError("INVALID_PROGRAM")

    with monkeypatch.context() as patch:
        patch.setattr(cl.Program, "from_int_ptr", forgotten)
        kernel(watcher.queue, (1,), None)
    kernel(watcher.queue, (1,), None)
    seen = [(each.kernel, each.defines) for each in watcher.take()]
    assert seen == [("idle", {}), ("idle", {"N": 3})]


@pytest.mark.parametrize(
    ("version", "options"),
    [
        ("OpenCL 3.0 PoCL 5.0+debian  Linux, None+Asserts, RELOC, SPIR, LLVM 16.0.6", ["-DPOCL_5"]),
        ("OpenCL 3.0 PoCL 3.1+debian  Linux, None+Asserts, RELOC, SPIR, LLVM 15.0.6", []),
        ("OpenCL 3.0 CUDA 12.5.0", []),
    ],
)
def test_only_pocl_5_gets_its_workaround(version, options):
    assert pocl.build_options(SimpleNamespace(platform=SimpleNamespace(version=version))) == options

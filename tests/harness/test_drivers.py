"""What differs among OpenCL drivers and loaders. The nightly workflow runs on the real ones."""

import ctypes
from types import SimpleNamespace

import pyopencl as cl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from blasgate.backends.opencl import functions, simulator
from blasgate.backends.opencl.backend import Backend
from blasgate.backends.opencl.defines import defines_of
from blasgate.backends.opencl.devices import list_devices
from blasgate.backends.opencl.dispatch_table import DispatchTables
from blasgate.backends.opencl.environment import driver_variables
from blasgate_params import pocl

ICD2_TAG = int.from_bytes(b"OPENCL31")


@pytest.mark.parametrize(("first_slot", "hooked"), [(1234, 1), (ICD2_TAG, 2)])
def test_every_dispatch_table_of_a_handle_is_hooked_where_it_lies(first_slot, hooked):
    table_type, slot = ctypes.c_void_p * 123, functions.ENQUEUE_KERNEL.slot
    tables = [table_type(first_slot, *range(1, 123)), table_type(*range(200, 323))]
    before, addresses = [list(table) for table in tables], list(map(ctypes.addressof, tables))
    handle = (ctypes.c_void_p * 2)(*addresses)
    device = SimpleNamespace(platform=SimpleNamespace(version="OpenCL 1.2 of some vendor"))
    patched = DispatchTables(SimpleNamespace(int_ptr=ctypes.addressof(handle), device=device))
    beyond_its_end = dict.fromkeys(functions.ALLOCATE[1:], print)
    with patched.hooks(beyond_its_end, typed={functions.ENQUEUE_KERNEL: 7777}):
        assert [table[slot] for table in tables] == [7777, 7777 if hooked == 2 else 259]
        assert list(handle) == addresses
    assert patched.address(functions.ENQUEUE_KERNEL) == before[hooked - 1][slot]
    assert [list(table) for table in tables] == before


MACROS = st.dictionaries(st.sampled_from(["A", "B2", "C_D"]), st.integers(0, 10**6))


@given(MACROS, MACROS, MACROS, st.sampled_from(["-D", "-D "]))
def test_defines_count_as_they_do_for_the_preprocessor(plain, options, fallbacks, flag):
    source = "".join(f"#define {name} {value}\n" for name, value in plain.items())
    source += "".join(f"#ifndef {n}\n#define {n} {v}\n#endif\n" for n, v in fallbacks.items())
    given = " ".join(["-w", *(f"{flag}{name}={value}" for name, value in options.items())])
    assert defines_of(source + "kernel void k() {}", given) == fallbacks | options | plain
    assert defines_of("", given) == {}


def test_a_launch_is_seen_though_the_driver_has_forgotten_its_program(monkeypatch, present_device):
    # A worker lists the simulator too, so its positions are not this process's.
    device = next(device for device in list_devices() if device.platform == present_device.platform)
    backend = Backend(device, announce=lambda name: None)
    kernel = cl.Kernel(backend.build("#define N 3\nkernel void idle() {}"), "idle")

    def forgotten(address):
        raise cl.LogicError("INVALID_PROGRAM")

    with backend.tracer.watching():
        with monkeypatch.context() as patch:
            patch.setattr(cl.Program, "from_int_ptr", forgotten)
            kernel(backend.queue, (1,), None)
        kernel(backend.queue, (1,), None)
    kernel(backend.queue, (1,), None)  # the hook is out again, as it is for timing
    seen = [(launch.kernel, launch.defines) for launch in backend.finish()]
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


def test_a_simulator_that_the_loader_does_not_list_is_found(monkeypatch, tmp_path):
    libraries = tmp_path / "pyopencl/.libs"
    libraries.mkdir(parents=True)
    (driver := libraries / "liboclgrind-rt-icd-0.so").touch()
    package = SimpleNamespace(origin=tmp_path / "pyopencl/__init__.py")
    monkeypatch.setattr(simulator.importlib.util, "find_spec", lambda name: package)
    monkeypatch.setattr(simulator, "library_path", simulator.library_path.__wrapped__)
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    assert driver_variables(1, pinned=False)["OCL_ICD_FILENAMES"] == str(driver)
    (libraries / "oclgrind.icd").touch()
    assert "OCL_ICD_FILENAMES" not in driver_variables(1, pinned=False)

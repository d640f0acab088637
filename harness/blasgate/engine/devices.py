"""Which devices a run uses, each proved by a tiny kernel."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from blasgate.backends.host import devices as host
from blasgate.backends.opencl import devices as opencl
from blasgate.engine.context import WorkerContext
from blasgate.engine.processes import cores
from blasgate.engine.recovery import despite_mishaps
from blasgate.engine.worker import Worker
from blasgate.errors import BlasgateError
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import CallFailed

_INSTALL = (
    "Install PoCL (`apt-get install pocl-opencl-icd`, or conda-forge's `pocl`) "
    "or your GPU vendor's OpenCL driver."
)


def _list_devices(context: WorkerContext) -> list[Device]:
    library = context.subject.library
    if library.runs_on_host:
        return host.list_devices(library.kernel_sets(), cores())
    return opencl.list_devices()


def _why_unusable(context: WorkerContext) -> str:
    return context.opencl.why_unusable()


def discover(worker: Worker) -> list[Device]:
    try:
        return despite_mishaps(worker, lambda: worker.call(_list_devices))
    except CallFailed as failed:
        raise BlasgateError(f"an OpenCL driver failed while listing devices: {failed}") from None


def proved(worker: Worker, device: Device) -> Device:
    """The device, with the reason if it cannot build and run a kernel."""
    if device.error or device.is_host:
        return device
    try:
        error = despite_mishaps(worker, lambda: worker.on(device).call(_why_unusable))
    except CallFailed as failed:
        error = f"a tiny kernel failed: {failed}"
    except BlasgateError as failed:
        error = str(failed)
    return replace(device, error=error)


def _one_cpu(worker: Worker, devices: Sequence[Device]) -> list[Device]:
    """The first that works of: the system's PoCL, the wheel, other CPU drivers."""
    cpus = [device for device in devices if device.kind is DeviceKind.CPU]
    tried = []
    for device in sorted(cpus, key=lambda cpu: (not cpu.is_pocl, cpu.is_wheel)):
        tried.append(proved(worker, device))
        if not tried[-1].error:
            return [replace(tried[-1], selector=DeviceKind.CPU.value)]
    return tried[:1]


def _with_kernel_set(device: Device) -> Device:
    name = device.kernel_set.lower()
    return replace(device, selector=name or DeviceKind.CPU.value, slot=name)


def _matching(worker: Worker, devices: Sequence[Device], word: str) -> list[Device]:
    if named := [device for device in devices if word == device.kernel_set.lower()]:
        return named
    if word == DeviceKind.CPU:
        return _one_cpu(worker, devices)
    if word in (DeviceKind.GPU, DeviceKind.SIMULATOR):
        chosen = [device for device in devices if device.kind == word]
        if len(chosen) == 1:
            return [proved(worker, replace(chosen[0], selector=word))]
    elif word.isdecimal() and int(word) < len(devices):
        chosen = [devices[int(word)]]
    elif word.isdecimal() and len(word) < 3:
        chosen = []  # an index that is not there; a longer number is a model's
    else:
        chosen = [device for device in devices if word == device.label.lower()]
        chosen = chosen or [device for device in devices if word in device.label.lower()]
    return [proved(worker, replace(device, selector=device.label)) for device in chosen]


def _words(wanted: str, devices: Sequence[Device]) -> list[str]:
    """The parts of `--device`. A name may have commas of its own."""
    whole = wanted.strip().lower()
    if "," in whole and any(whole in device.label.lower() for device in devices):
        return [whole]
    return [word.strip() for word in whole.split(",") if word.strip()]


def _no_match(word: str, devices: Sequence[Device]) -> BlasgateError:
    found = "".join(f"\n  {device.index}: {device.label}" for device in devices) or " none"
    if devices and devices[0].is_host:
        return BlasgateError(f"{word!r} is none of this host library's devices here:{found}")
    if word == DeviceKind.GPU:
        return BlasgateError(f"no GPU was found; install its OpenCL driver. Found:{found}")
    return BlasgateError(f"no device matches {word!r}. Found:{found}")


def _with_slots(devices: Sequence[Device]) -> list[Device]:
    counts: Counter[str] = Counter()
    numbered = []
    for device in devices:
        counts[device.kind] += 1
        number = counts[device.kind] if counts[device.kind] > 1 else ""
        numbered.append(replace(device, slot=device.slot or f"{device.kind}{number}"))
    return numbered


def select(
    worker: Worker, wanted: str, *, with_simulator: bool = False, every_kernel_set: bool = False
) -> list[Device]:
    """The devices of `--device`, or by default one CPU and every GPU. Each must work."""
    devices = discover(worker)
    words = _words(wanted, devices)
    default = [DeviceKind.CPU, DeviceKind.GPU]
    if with_simulator:
        default.append(DeviceKind.SIMULATOR)
    chosen = {d.index: d for d in devices if d.is_host and every_kernel_set and not words}
    for word in words or [kind.value for kind in default]:
        matches = _matching(worker, devices, word)
        if words and not matches:
            raise _no_match(word, devices)
        chosen |= {device.index: device for device in matches}
    if not chosen:
        raise BlasgateError(f"no OpenCL CPU or GPU was found. {_INSTALL}")
    if broken := [f"{device.label}: {device.error}" for device in chosen.values() if device.error]:
        raise BlasgateError("\n".join(broken))
    return _with_slots([_with_kernel_set(d) if d.is_host else d for d in chosen.values()])

"""Which devices a run uses, each proved by a tiny kernel."""

import msgspec

from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.running import station
from blasgate.running.worker import Worker, WorkerDied

_INSTALL = (
    "Install PoCL (`apt-get install pocl-opencl-icd`, or conda-forge's `pocl`) "
    "or your GPU vendor's OpenCL driver."
)


def discover(worker: Worker) -> list[Device]:
    try:
        return worker.call(station.list_devices)
    except WorkerDied as death:
        raise BlasgateError(f"an OpenCL driver failed while listing devices: {death}") from None


def proved(worker: Worker, device: Device) -> Device:
    """The device, with the reason if it cannot build and run a kernel."""
    if device.problem:
        return device

    def problem() -> str:
        try:
            return worker.on(device).call(station.prove)
        except WorkerDied as death:
            return f"a tiny kernel failed: {death}"

    found = problem()
    if found and worker.cache_was_corrupt(lambda: not problem()):
        found = ""
    return msgspec.structs.replace(device, problem=found)


def _one_cpu(worker: Worker, devices: list[Device]) -> list[Device]:
    """The first that works of: the system's PoCL, the wheel, other CPU drivers."""
    cpus = [device for device in devices if device.kind == "cpu"]
    tried = []
    for device in sorted(cpus, key=lambda each: (not each.is_pocl, "wheel" in each.platform)):
        tried.append(proved(worker, device))
        if not tried[-1].problem:
            return tried[-1:]
    return tried[:1]


def _matching(worker: Worker, devices: list[Device], word: str) -> list[Device]:
    if word == "cpu":
        return _one_cpu(worker, devices)
    if word == "gpu":
        chosen = [device for device in devices if device.kind == "gpu"]
    elif word.isdecimal():
        chosen = [device for device in devices if device.index == int(word)]
    else:
        chosen = [device for device in devices if word in device.label.lower()]
    return [proved(worker, device) for device in chosen]


def select(worker: Worker, wanted: str, *, simulator: bool = False) -> list[Device]:
    """A device that was asked for, or that the default includes, must work: none is dropped."""
    devices = discover(worker)
    words = [word.strip() for word in wanted.lower().split(",") if word.strip()]
    chosen: dict[int, Device] = {}
    for word in words or ["cpu", "gpu", *["oclgrind"] * simulator]:
        matches = _matching(worker, devices, word)
        if words and not matches:
            found = "".join(f"\n  {device.index}: {device.label}" for device in devices)
            missing = "no GPU was found; install its OpenCL driver" if word == "gpu" else ""
            raise BlasgateError(
                f"{missing or f'no device matches {word!r}'}. Found:{found or ' none'}"
            )
        chosen |= {device.index: device for device in matches}
    if not chosen:
        raise BlasgateError(f"no OpenCL device was found. {_INSTALL}")
    if broken := [f"{each.label}: {each.problem}" for each in chosen.values() if each.problem]:
        raise BlasgateError("\n".join(broken))
    return list(chosen.values())

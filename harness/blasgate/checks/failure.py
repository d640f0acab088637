"""One case that failed, and how its wrong elements are described."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from blasgate.devices.info import Device
from blasgate.reports.model import Finding
from blasgate_golden.judge import Mismatch
from blasgate_golden.precisions import Array

if TYPE_CHECKING:
    from blasgate.running.worker import WorkerDied

_SAMPLES, _PICTURE_SIDE = 3, 48


class Failure(msgspec.Struct, frozen=True):
    kind: str
    symptom: str  # a stable name for the way it fails; cases with the same one fail alike
    message: str
    case: str
    kernels: tuple[str, ...] = ()
    where: str = ""
    samples: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()  # rows of "#" for wrong and "." for right

    @classmethod
    def of_death(cls, death: "WorkerDied", case: str) -> "Failure":
        return cls(death.kind, death.kind, str(death), case)

    def finding(self, device: Device, count: int = 1, known: str = "") -> Finding:
        routine, precision = self.case.split("/")[:2]
        place: dict[str, Any] = {"routine": routine, "precision": precision, "device": device.label}
        return Finding(**msgspec.structs.asdict(self), **place, count=count, known=known)


def _ranges(indices: Sequence[int]) -> str:
    runs = np.split(np.array(indices), np.flatnonzero(np.diff(indices) > 1) + 1)
    shown = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:4]]
    return ", ".join(shown) + (f" ... {indices[-1]}" if len(runs) > 4 else "")


def _picture(wrong: Array) -> tuple[str, ...]:
    """A cell stands for a block of elements when there are too many."""
    plane = wrong.reshape(-1, wrong.shape[-1])
    for axis, length in enumerate(plane.shape):
        plane = np.logical_or.reduceat(plane, range(0, length, -(-length // _PICTURE_SIDE)), axis)
    return tuple("".join(".#"[int(cell)] for cell in row) for row in plane)


def describe(mismatch: Mismatch, batched: bool) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """Where the wrong elements lie, some of them, and a picture."""
    wrong, name = mismatch.wrong, mismatch.operand
    axes = ["members"] * batched + (
        ["rows", "columns"] if wrong.ndim - batched == 2 else ["elements"]
    )
    found = np.argwhere(wrong)
    spans = [f"{axis} {_ranges(np.unique(found[:, i]).tolist())}" for i, axis in enumerate(axes)]
    where = f"{len(found)} of {wrong.size} in {name}: {'; '.join(spans)}"
    got = "the answer gives" if mismatch.residual else "got"
    with np.errstate(over="ignore"):
        expected = mismatch.expected.astype(np.result_type(mismatch.got.dtype, np.float16))
    if mismatch.got.dtype.kind == "u":
        expected = mismatch.expected
    samples = tuple(
        f"{name}[{', '.join(map(str, at))}]: expected {expected[tuple(at)]!s}, "
        f"{got} {mismatch.got[tuple(at)]!s}"
        for at in found[:_SAMPLES]
    )
    return where, samples, _picture(wrong)

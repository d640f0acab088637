"""One case that failed."""

import msgspec

from blasgate.model.device import Device
from blasgate.model.report import Finding
from blasgate.model.symptoms import Kind, Signature, Symptom
from blasgate_golden.routine import DataKind

_MOST_OUTPUT_LINES, _LONGEST_LINE = 24, 300


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    symptom: Symptom
    message: str
    case: str = ""
    detail: str = ""  # the status of a refusal, or what is invalid in a call that was accepted
    data: DataKind | None = None  # on which it showed
    kernels: tuple[str, ...] = ()
    where: str = ""
    samples: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()  # rows of "#" for wrong and "." for right
    output: tuple[str, ...] = ()  # what the call printed, or the compiler's log
    operands: tuple[str, ...] = ()
    does_not_build: bool = False
    killed: bool = False  # by SIGKILL, which a process hardly ever brings on itself
    intermittent: bool = False  # it did not recur in a fresh process

    @property
    def kind(self) -> Kind:
        return self.symptom.kind

    @property
    def is_steady(self) -> bool:
        """Whether it will be there the next time, since the machine cannot have caused it."""
        by_chance = self.intermittent or self.killed or self.symptom is Symptom.HANG
        return not (by_chance or self.does_not_build)

    @property
    def symptom_name(self) -> str:
        return self.symptom.spelled_with(self.detail)

    @property
    def signature(self) -> Signature:
        routine, precision, *_ = self.case.split("/")
        return Signature(routine, precision, self.symptom_name.lower())

    def in_case(self, case: str) -> "Failure":
        return msgspec.structs.replace(self, case=case)

    def finding(self, device: Device, count: int = 1, known: str = "") -> Finding:
        return Finding(
            kind=self.kind,
            routine=self.signature.routine,
            precision=self.signature.precision,
            device=device.label,
            count=count,
            case=self.case,
            message=self.message,
            symptom=self.symptom_name,
            kernels=self.kernels,
            where=self.where,
            samples=self.samples,
            picture=self.picture,
            output=self.output,
            operands=self.operands,
            known=known,
        )


class CallFailed(Exception):
    """A call crashed, hung or did not build. The machine may be to blame, and not the library."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        return "\n".join([self.failure.message, *self.failure.output])


def excerpt(text: str) -> tuple[str, ...]:
    """The start of a log, where a compiler's cause is, and its end, where a crash's is."""
    lines = [line.rstrip()[:_LONGEST_LINE] for line in text.splitlines() if line.strip()]
    if len(lines) > _MOST_OUTPUT_LINES:
        half = _MOST_OUTPUT_LINES // 2
        lines[half:-half] = [f"[{len(lines) - 2 * half} lines left out]"]
    return tuple(lines)

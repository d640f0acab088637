"""One change of a tuning database, and what the gate has found out about it."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from blasgate.model.report import Change, Finding, RowVerdict, Skipped
from blasgate_params.database import Row
from blasgate_params.values import Values


@dataclass(eq=False)
class Edit:
    """A row that was added, removed or changed, or other values that its devices now get."""

    row: Row  # the candidate's, unless it was removed
    old: Values | None  # what its devices got before, from this row or a fallback
    new: Values | None
    change: Change
    is_used: bool  # CLBlast keeps rows for precisions in which nothing reads them
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Skipped] = field(default_factory=list)
    is_replayed: bool = False
    is_faulty: bool = False  # a finding comes of a call, and can be accepted
    is_accepted: bool = False

    @property
    def takes_effect(self) -> bool:
        return self.is_used and self.new is not None and self.new != self.old

    @property
    def is_removal(self) -> bool:
        return self.change.after is None

    @property
    def name(self) -> str:
        return f"{self.row.key}/{self.row.precision} for {self.row.device}"

    def at_its_line(self, finding: Finding) -> Finding:
        message = f"{self.row.key} for {self.row.device}: {finding.message}"
        return replace(finding, message=message, file=self.change.file, line=self.change.line)

    def add_fault(self, finding: Finding) -> None:
        self.is_faulty = True
        self.findings.append(self.at_its_line(finding))

    def note(self, text: str) -> None:
        if text not in self.change.notes:
            self.change.notes.append(text)

    def leave_out(self, reason: str, output: tuple[str, ...] = ()) -> None:
        if reason not in self.change.notes:
            self.change.notes.append(reason)
            self.gaps.append(Skipped("", reason, (self.name,), blocks=True, output=output))

    def verdict(self, *, static: bool) -> RowVerdict:
        if self.findings:
            return RowVerdict.BLOCKED
        if static:
            return RowVerdict.VALID
        if self.gaps or (self.takes_effect and not (self.is_replayed or self.is_accepted)):
            return RowVerdict.NOT_RUN
        return RowVerdict.ACCEPTED if self.is_accepted else RowVerdict.PASS

"""What differs between two databases, and for whom it takes effect."""

from collections.abc import Iterator
from dataclasses import dataclass

from blasgate.checks.dispatch import listing
from blasgate.gating.store import Flaw, Store
from blasgate.libraries.interface import Library
from blasgate.reports.model import Change
from blasgate.timing.trials import trials
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity
from blasgate_params.values import Values, format_values

_NAMED = 4


@dataclass
class Edit:
    """One row that was added, removed or changed."""

    row: Row  # the candidate's, unless it was removed
    old: Values | None  # what its devices got before, from this row or a fallback
    new: Values | None
    change: Change
    used: bool  # CLBlast keeps rows for precisions in which nothing reads them

    @property
    def takes_effect(self) -> bool:
        return self.used and self.new is not None and self.new != self.old


class Difference:
    def __init__(self, library: Library, store: Store, base: Database, candidate: Database) -> None:
        self.library, self.store, self.base, self.candidate = library, store, base, candidate
        self._devices = sorted({row.device for row in candidate.rows.values() if row.device.name})

    def _values(self, database: Database, device: Identity, key: str, letter: str) -> Values | None:
        row = self.store.in_effect(database, device, key, letter, None)
        return row.values if row else None

    def _audience(self, row: Row, database: Database) -> str:
        if row.device.name:
            return str(row.device)
        kin = [
            d
            for d in self._devices
            if all(a in ("", b) for a, b in zip(row.device, d, strict=True))
        ]
        known = [d.name for d in kin if database.lookup(d, row.key, row.precision) is row]
        rest = f" and {len(known) - _NAMED} more" if len(known) > _NAMED else ""
        named = f", such as {', '.join(known[:_NAMED])}{rest}" if known else ""
        return " ".join(filter(None, ("every", *row.device, "device with no closer row"))) + named

    def _dispatch(self, edit: Edit) -> str:
        """The first of the family's trial calls that goes to other kernels now."""
        row, library = edit.row, self.library
        tunable, letter = library.tunables[row.family], row.precision
        tuned, held_out = trials(tunable.trial(row.key), letter, "cpu")
        for case in (*tuned, *held_out):
            others = {
                key: self._values(self.base, row.device, key, letter) or {}
                for each in library.families_of(case.routine.name, letter)
                for key in each.family.keys
            }
            kernels = []
            for values in (edit.old or {}, edit.new or {}):
                parameters = library.merged(others, {**tunable.family.forces, row.family: values})
                try:
                    trace = library.expected(
                        case, {k: v for k, v in parameters.items() if k != "GemmTensor"}
                    )
                except (AttributeError, ZeroDivisionError):  # a row that the static checks refuse
                    return ""
                kernels.append(list(dict.fromkeys(trace.kernels)) if trace else [])
            if kernels[0] != kernels[1]:
                return f"{case.id} goes to {listing(kernels[1])} in place of {listing(kernels[0])}"
        return ""

    def edits(self) -> Iterator[Edit]:
        for place in sorted(
            self.base.rows.keys() | self.candidate.rows.keys(), key=lambda p: (p[1:], p)
        ):
            before, after = self.base.rows.get(place), self.candidate.rows.get(place)
            if before and after and before.values == after.values:
                continue
            row = after or before
            assert row
            was, now = (dict(each.values) if each else None for each in (before, after))
            change = Change(row.key, row.precision, str(row.device), was, now)
            change.file, change.line = row.file, row.line if after else 0
            change.wide = not (row.device.architecture or row.device.name)
            change.affects = self._audience(row, self.candidate if after else self.base)
            old, new = (self._values(side, *place) for side in (self.base, self.candidate))
            used = row.precision in self.library.tunables[row.family].family.precisions
            edit = Edit(row, old, new, change, used)
            if not edit.used:
                change.notes.append("no routine has this family in this precision")
            elif old == new:
                change.notes.append("a fallback has the same values, so nothing changes in effect")
            elif old and new:
                change.dispatch = self._dispatch(edit)
                if not (before and after):
                    fallback = f"the fallback {format_values(old if after else new)}"
                    change.notes.append(
                        f"in place of {fallback}" if after else f"leaves {fallback}"
                    )
            yield edit

    def rule_flaws(self, edit: Edit) -> Iterator[Flaw]:
        row = edit.row
        if edit.used and edit.change.after is not None:
            limits = self.store.known_limits(row)
            for problem in self.library.violations({row.key: row.values}, row.precision, limits):
                yield Flaw("breaks-a-rule", f"{problem} ({row.device})", row.file, row.line)

    def structural_flaws(self) -> list[Flaw]:
        """Those that the base does not have."""
        old = {flaw.message for flaw in self.store.flaws(self.base)}
        return [flaw for flaw in self.store.flaws(self.candidate) if flaw.message not in old]

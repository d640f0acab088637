"""What differs between two databases: in their rows, and in what lookup gives each device."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from blasgate.commands.gate.edit import Edit
from blasgate.commands.lookup import Lookup, Place, broken_rules, structural_findings
from blasgate.libraries.interface import Library, Store
from blasgate.model.device import DeviceKind
from blasgate.model.launch import listing
from blasgate.model.report import Change, Finding
from blasgate.timing.workload import trials_for
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits
from blasgate_params.values import Values, family_of, format_values

_NAMED = 4
_ANY_DEVICE = Limits(work_group=1 << 30, local_memory=1 << 30)


class Difference:
    def __init__(self, library: Library, store: Store, base: Database, candidate: Database) -> None:
        self.library, self.store, self.base, self.candidate = library, store, base, candidate
        self.before, self.after = Lookup(store, base), Lookup(store, candidate)
        self._named_devices = sorted({r.device for r in candidate.rows.values() if r.device.name})
        self.file_findings: list[Finding] = []  # of a tuner's result files

    @property
    def devices(self) -> list[Identity]:
        """Every device and fallback that either side has a row for."""
        return sorted({*self.before.devices, *self.after.devices})

    @property
    def lost_devices(self) -> list[Identity]:
        """Those that had rows of their own, and have none now."""
        gone = self.before.devices.keys() - self.after.devices.keys()
        return sorted(self.before.devices[device] for device in gone if device.name)

    def _audience(self, row: Row, database: Database) -> str:
        if row.device.name:
            return str(row.device)
        fields = [(index, part) for index, part in enumerate(row.device) if part]
        known = [
            device.name
            for device in self._named_devices
            if all(device[index] == part for index, part in fields)
            and database.lookup(device, row.key, row.precision) is row
        ]
        audience = " ".join(["every", *filter(None, row.device), "device with no closer row"])
        if known:
            audience += f", such as {', '.join(known[:_NAMED])}"
        return audience + (f" and {len(known) - _NAMED} more" if len(known) > _NAMED else "")

    def _dispatch(self, row: Row, old: Values, new: Values) -> str:
        """The first of the family's trial calls that goes to other kernels now."""
        library, precision, tunable = self.library, row.precision, self.library.tunables[row.family]
        if any(library.violations({row.key: values}, precision, None) for values in (old, new)):
            return ""
        for case in trials_for(library, row.key, precision, DeviceKind.CPU).cases:
            others = {
                key: self.before.values((row.device, key, precision)) or {}
                for used in library.families_of(case.routine.name, precision)
                if used is tunable or used.family.runs_on(_ANY_DEVICE, precision)
                for key in used.family.keys
            }
            kernels = []
            for values in (old, new):
                parameters = library.merged(others, library.forcing(row.key, {row.family: values}))
                try:
                    trace = library.expected(case, parameters)
                except (AttributeError, ZeroDivisionError):  # another family lacks a valid row
                    return ""
                kernels.append(list(dict.fromkeys(trace.kernels)) if trace else [])
            if kernels[0] != kernels[1]:
                return f"{case.id} goes to {listing(kernels[1])} in place of {listing(kernels[0])}"
        return ""

    def _edit(self, place: Place, row: Row, change: Change) -> Edit:
        old, new = self.before.values(place), self.after.values(place)
        change.wide = not (row.device.architecture or row.device.name)
        edit = Edit(row, old, new, change, row.precision in self.library.family(row.key).precisions)
        if not edit.is_used:
            change.notes.append("no routine has this family in this precision")
            return edit
        if old and new and old != new:
            change.dispatch = self._dispatch(row, old, new)
        if own := self.after.rows.get(place):
            edit.findings += broken_rules(self.library, self.store, own)
        return edit

    def _is_written(self, place: Place) -> bool:
        before, after = self.base.rows.get(place), self.candidate.rows.get(place)
        return (before and before.values) != (after and after.values)

    def _written_edit(self, place: Place) -> Edit:
        before, after = self.base.rows.get(place), self.candidate.rows.get(place)
        row = after or before
        assert row
        change = Change(
            family=row.key,
            precision=row.precision,
            device=str(row.device),
            before=dict(before.values) if before else None,
            after=dict(after.values) if after else None,
            affects=self._audience(row, self.candidate if after else self.base),
            file=row.file,
            line=row.line if after else 0,
        )
        edit = self._edit(place, row, change)
        if edit.is_used and edit.old == edit.new:
            change.notes.append("a fallback has the same values, so nothing changes in effect")
        elif edit.is_used and edit.old and not before:
            change.notes.append(f"in place of the fallback {format_values(edit.old)}")
        elif edit.is_used and edit.new and not after:
            change.notes.append(f"leaves the fallback {format_values(edit.new)}")
        return edit

    def _side_effects(self, written: Sequence[Edit]) -> Iterator[Edit]:
        """Values that a device gets now, although no row was written to give them to it."""
        devices = self.before.devices | self.after.devices
        touched = {(edit.row.family, edit.row.precision) for edit in written}
        covered = {
            (edit.row.family, edit.row.precision, format_values(edit.new or {}))
            for edit in written
            if edit.takes_effect
        }
        for device, key in product(sorted(devices), self.library.keys):
            has_new_limits = self.before.limits.get(device) != self.after.limits.get(device)
            for precision in self.library.family(key).precisions:
                if not has_new_limits and (family_of(key), precision) not in touched:
                    continue
                place = device, key, precision
                old, now = self.before.values(place), self.after.row_in_effect(place)
                if not now or now.values == old:
                    continue
                is_covered = (now.family, precision, format_values(now.values)) in covered
                if self._is_written(place) or (is_covered and not has_new_limits):
                    continue
                row = self.after.rows.get(place) or replace(now, device=devices[device], key=key)
                change = Change(key, precision, str(row.device), dict(old or {}), dict(now.values))
                change.affects, change.file, change.line = str(row.device), row.file, row.line
                change.notes.append(
                    f"no row of its own changed, but lookup now ends at {now.place}"
                )
                yield self._edit(place, row, change)

    def edits(self) -> list[Edit]:
        places = sorted(self.base.rows | self.candidate.rows, key=lambda p: (p[1:], p))
        written = [self._written_edit(place) for place in places if self._is_written(place)]
        return [*written, *self._side_effects(written)]

    def findings_beside(self, edits: Sequence[Edit]) -> list[Finding]:
        """What is wrong with the candidate as a whole, and was not with the base.

        Those at the line of an edit go to that edit, and the others are returned.
        """
        old = {finding.message for finding in structural_findings(self.store, self.base)}
        new = [f for f in structural_findings(self.store, self.candidate) if f.message not in old]
        at_line: dict[tuple[str, int], list[Edit]] = {}
        for edit in edits:
            at_line.setdefault((edit.change.file, edit.change.line), []).append(edit)
        others = []
        for finding in (*self.file_findings, *new):
            owners = at_line.get((finding.file, finding.line), [])
            for edit in owners:
                edit.findings.append(finding)
            if not owners:
                others.append(finding)
        return others

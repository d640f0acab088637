"""`blasgate audit`: judges every distinct set of parameters in a tuning database."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from blasgate.commands.accepted_rows import AcceptedRows
from blasgate.commands.audit.bundles import run_in_bundles
from blasgate.commands.audit.causes import causes_of
from blasgate.commands.audit.exposure import exposure_of
from blasgate.commands.database_reader import DatabaseReader, all_at_once
from blasgate.commands.delivery import Show
from blasgate.commands.flags import AuditOptions
from blasgate.commands.lookup import Lookup, broken_rules, structural_findings
from blasgate.commands.replay import Replay, Replayer, Tested
from blasgate.commands.replay_line import with_replay
from blasgate.commands.selection import Filter, Shard, keys_named, subject_of
from blasgate.engine.engine import Engine
from blasgate.errors import BlasgateError
from blasgate.files import digest_of
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.audit import AuditedSet, Exposure, Fault
from blasgate.model.combine import smallest_finding
from blasgate.model.report import Evidence, Finding, Report, Skipped
from blasgate.model.symptoms import Kind
from blasgate.model.units import counted
from blasgate_golden.case import parse_case
from blasgate_params.database import Database, Row
from blasgate_params.elements import ELEMENTS
from blasgate_params.identity import Identity
from blasgate_params.values import ParameterSet, format_values

_WORST_FIRST = (Kind.STRAY_WRITE, Kind.WRONG_RESULT)


@dataclass(eq=False)
class _Set:
    """The rows that have the same values."""

    rows: list[Row]
    audience: dict[Identity, list[str]] = field(default_factory=dict)  # with the keys that get it
    replay: Replay | None = None

    @property
    def name(self) -> str:
        row = self.rows[0]
        return f"{row.family}/{row.precision} {format_values(row.values)}"


def _database(options: AuditOptions, library: Library, source: str | None) -> Database:
    reader, errors = DatabaseReader(library.store(), options.repo, options.database), list[str]()
    has_checkout = options.database or options.repo != "." or Path(reader.folder).is_dir()
    if source is None and not has_checkout and library.databases:
        return next(database for database in library.databases if database.rows)
    database = reader.database(reader.locate(source), errors)
    if errors:
        raise all_at_once(errors)
    if not database.rows:
        raise BlasgateError(f"{source or options.repo} has no tuning database in {reader.folder}")
    return database


class Audit:
    def __init__(self, options: AuditOptions, source: str | None) -> None:
        self._options, self._deadline = options, time.monotonic() + (options.budget or math.inf)
        subject = subject_of(options, with_database=False)
        self._engine = Engine(subject, timeout=options.timeout, processes=options.jobs)
        self._library, self._accepted = subject.library, AcceptedRows(subject)
        self._filter, self._shard = Filter.of(options), Shard.parse(options.shard)
        self._keys, self._store = keys_named(self._library, options.family), self._library.store()
        self._lookup = Lookup(self._store, _database(options, self._library, source))
        self._report = Report("audit", options.library, shards=self._shard.names)
        self._exposures: dict[str, Exposure | None] = {}

    def _is_wanted(self, row: Row) -> bool:
        tunable = self._library.tunables[row.family]
        return (
            row.key in self._keys
            and row.precision in self._filter.precisions
            and row.precision in tunable.family.precisions
            and any(
                routine in self._filter.routines and self._library.has(routine, row.precision)
                for routine in tunable.routines
            )
        )

    def _sets(self) -> list[_Set]:
        """Those that the most devices get come first."""
        rows = [row for row in self._lookup.rows.values() if self._is_wanted(row)]
        if not rows:
            raise BlasgateError("nothing is selected: no row has these families and precisions")
        unaccepted = [row for row in rows if not self._accepted.reason("faulty", row, row.values)]
        if count := len(rows) - len(unaccepted):
            self._report.notes.append(f"Accepted as faulty, and not run: {counted(count, 'row')}.")
        audiences: dict[int, dict[Identity, list[str]]] = defaultdict(dict)
        places = dict.fromkeys((key, r.precision) for r in rows for key in self._keys)
        for folded, device in self._lookup.devices.items():
            for key, precision in places:
                if row := self._lookup.row_in_effect((folded, key, precision)):
                    audiences[id(row)].setdefault(device, []).append(key)
        sets = []
        for alike in grouped(
            unaccepted, lambda r: (r.family, r.precision, format_values(r.values))
        ):
            sets.append(own := _Set(alike))
            for device, keys in (pair for row in alike for pair in audiences[id(row)].items()):
                own.audience.setdefault(device, []).extend(keys)
        return sorted(sets, key=lambda each: (-len(each.audience), each.name))

    def _plan_replay(self, each: _Set, replayer: Replayer) -> None:
        """Or says why there can be none."""
        row, report = each.rows[0], self._report
        family, precision = row.family, row.precision
        for own in each.rows:
            report.findings += broken_rules(self._library, self._store, own)
        if self._library.violations({family: row.values}, precision, None):
            report.evidence.add(Evidence(tasks=1, tasks_judged=1))
        elif host := replayer.host_for(family, precision, row.values):
            stand_in = replayer.stand_in(family, precision, host)
            if stand_in != precision:
                report.notes.append(f"Half is replayed in single precision on {host.name}.")
            routines = replayer.routines(family, stand_in, host, self._filter.routines)
            usual = self._lookup.values((Identity(), family, precision))
            each.replay = Replay(host, stand_in, [Tested(family, row.values, usual, routines)])
        elif any(replayer.stand_in(family, precision, device) for device in self._engine.devices):
            report.skipped.append(Skipped("", "no device here can hold it", (each.name,), True))
        else:
            reason, is_named = "no device here has its kernel", bool(self._options.family)
            report.skipped.append(Skipped("", reason, (each.name,), is_named))

    def _exposed(self, each: _Set, finding: Finding) -> Iterator[Exposure]:
        precision, case = each.rows[0].precision, parse_case(finding.case)
        used = self._library.families_of(finding.routine, case.precision.letter)
        for device, keys in each.audience.items():
            rows = self._lookup.rows_of(device, precision)
            thresholds = [rows.get(t.family.name) for t in used if t.family.is_threshold]
            key = digest_of(finding.case, keys, thresholds)
            if key not in self._exposures:
                self._exposures[key] = exposure_of(self._library, case, keys, rows)
            if exposure := self._exposures[key]:
                yield replace(exposure, device=str(device), precision=precision)

    def _fault(self, each: _Set, findings: list[Finding]) -> Fault:
        """Of one routine. The worst symptom tells what is wrong, and the least call from where."""
        worst = min(findings, key=lambda f: (*_WORST_FIRST, f.kind).index(f.kind))
        return Fault(
            routine=worst.routine,
            symptoms=sorted({finding.symptom for finding in findings}),
            message=worst.message,
            case=worst.case,
            replay=worst.replay,
            exposures=list(self._exposed(each, smallest_finding(findings))),
        )

    def _add(self, each: _Set, replay: Replay) -> None:
        row, report, subject = each.rows[0], self._report, self._engine.subject
        findings = [with_replay(f, "check", subject, replay.device) for f in replay.findings]
        gaps = [] if findings and replay.is_whole else list(replay.gaps())
        replay.add_to(report)
        replay.add_evidence_to(report)
        report.evidence.add(Evidence(tasks=1, tasks_judged=int(not gaps)))
        report.findings += (
            replace(f, file=row.file or row.source, line=row.line) for f in findings
        )
        report.findings += (
            with_replay(replace(f, known=""), "check", subject, replay.device)
            for f in replay.shared
        )
        report.skipped += (Skipped("", reason, (each.name,), True, log) for reason, log in gaps)
        unjudged = {routine for routine, _, _ in replay.obstacles()}
        family, parameters = self._library.family(row.key), ParameterSet(row.values)
        memory = family.local_memory(parameters, ELEMENTS[row.precision])
        audited = AuditedSet(
            family=row.family,
            precision=row.precision,
            values=dict(sorted(row.values.items())),
            needs=(family.work_group(parameters), memory),
            rows=[own.place for own in each.rows],
            devices=sorted(map(str, each.audience)),
            routines=sorted({routine for routine, *_ in replay.results} - unjudged),
            is_judged=not gaps,
            faults=[self._fault(each, own) for own in grouped(findings, lambda f: f.routine)],
        )
        report.sets.append(audited)

    def run(self, show: Show) -> Report:
        options, report, every = self._options, self._report, self._sets()
        flags = options.device, options.routine, options.precision, options.family
        rows = sorted((place, dict(row.values)) for place, row in self._lookup.rows.items())
        report.plan = digest_of(rows, flags, self._engine.known.digest, self._accepted.digest)
        report.evidence = Evidence(tasks=1, tasks_judged=1)  # the database as a whole
        if not (options.family or options.routine or options.precision):
            report.findings += structural_findings(self._store, self._lookup.database)
        sets, replayer = self._shard.share(every), Replayer(self._engine, show, exhaustive=True)
        with self._engine as engine:
            engine.open(options.device)
            engine.describe(report)
            engine.end_at(self._deadline)
            report.fingerprint = engine.fingerprint
            for each in sets:
                self._plan_replay(each, replayer)
            run_in_bundles(replayer, self._library, [each.replay for each in sets if each.replay])
        for each in sets:
            if each.replay:
                self._add(each, each.replay)
        if sets and not report.sets and not report.findings:
            report.skipped.append(Skipped("", "no set could be replayed", ("the audit",), True))
        report.causes = causes_of(report.sets, report.findings)
        return report

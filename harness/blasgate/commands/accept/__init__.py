"""`blasgate accept`: writes today's failures and dispatch as the project's expectations."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from blasgate.commands import given_parameters
from blasgate.commands.accept import known_file, tables
from blasgate.commands.accept.entries import merged, new_entries
from blasgate.commands.accept.review import faults_without_entry, remainder
from blasgate.commands.accept.survey import Survey
from blasgate.commands.check.plan import Check
from blasgate.commands.check.request import Request
from blasgate.commands.delivery import Show
from blasgate.commands.flags import CheckOptions
from blasgate.engine import expectations
from blasgate.engine.accepted_dispatch import DispatchFile, Section
from blasgate.engine.known import KnownEntry, Rule
from blasgate.errors import BlasgateError
from blasgate.files import locked, read_text, write_atomically
from blasgate.grouping import grouped
from blasgate.model.device import Device, DeviceKind
from blasgate.model.report import Report
from blasgate.model.units import counted
from blasgate.model.verdict import Verdict, conclude
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.precisions import PRECISIONS


def _text_of(path: Path) -> str:
    return read_text(path) if path.exists() else ""


class _Acceptance:
    def __init__(self, check: Check, survey: Survey) -> None:
        self._request, self._engine, self._library = (
            check.request,
            check.engine,
            check.engine.library,
        )
        self._sightings, self._report = survey.sightings, survey.report
        self._accepted = check.engine.subject.accepted_dispatch

    def _new_entries(self, kept: list[Rule]) -> Iterator[KnownEntry]:
        for routine in ROUTINES:
            seen = self._sightings.of([routine])
            if faults := list(faults_without_entry(seen, kept, self._engine.known.rules)):
                yield from new_entries(faults, seen, self._library)

    def _precisions_run(self, routine: str) -> str:
        return "".join({sighting.cell[1] for sighting in self._sightings.of([routine])})

    def known_text(self, text: str) -> str:
        rules, library = self._engine.known.rules, self._library
        replaced, kept = {}, []
        for position, rule in enumerate(rules):
            rest = remainder(rule, self._sightings, library, is_whole=self._request.is_whole)
            if rest is not None:
                replaced[position] = rest
            kept += [rule] if rest is None else [Rule(0, entry, library) for entry in rest]
        added: list[KnownEntry] = []
        for entry in merged(self._new_entries(kept), self._precisions_run):
            heirs = (rest for at, rest in replaced.items() if rules[at].reason == entry.reason)
            next(heirs, added).append(entry)
        for position in (at for at, rest in replaced.items() if not rest):
            self._report.notes.append(f"No longer fails: {rules[position].reason}")
        for alike in grouped(added, lambda entry: entry.reason):
            routines = dict.fromkeys(
                name for entry in alike for name in str(entry.routines).split()
            )
            self._report.notes.append(f"Newly accepted in {', '.join(routines)}: {alike[0].reason}")
        if text and not (replaced or added):
            return text
        entries = [rule.entry for rule in rules]
        return known_file.rewritten(text or known_file.EMPTY, entries, replaced, added)

    def _section(self, device: Device, routine: str) -> Section | None:
        seen = self._sightings.of([routine])
        seen = [s for s in seen if s.device == device and s.outcome.has_dispatch]
        if not seen:
            return None
        places = ((device, routine, letter) for letter in PRECISIONS)
        own = self._sightings.own_parameters
        return tables.section_for(
            expectations.device_word(device),
            seen,
            {place[2]: own[place] for place in places if place in own},
            self._accepted.table(device, routine),
            is_whole=self._request.is_whole and not self._request.filter.named_precisions,
        )

    def _unreached(self, device: Device) -> list[str]:
        (coverage,) = (part for part in self._report.coverage if part.slot == device.slot)
        reached = {kernel for _, kernel, _ in coverage.reached}
        return sorted(set(coverage.kernels) - reached - set(self._library.unreachable(device)))

    def dispatch_text(self, *, is_exhaustive: bool) -> str:
        sections = {place: table.section for place, table in self._accepted.tables.items()}
        unreached = dict(self._accepted.file.unreached)
        for device in self._engine.devices:
            word, is_simulated = (
                expectations.device_word(device),
                device.kind is DeviceKind.SIMULATOR,
            )
            for routine in ROUTINES:
                if section := self._section(device, routine):
                    sections[word, routine] = section
                    if is_simulated and section.follows_model and len(self._engine.devices) > 1:
                        del sections[word, routine]  # it would say nothing that another does not
            if is_exhaustive and not is_simulated:
                unreached[word] = self._unreached(device)
        order = {routine: position for position, routine in enumerate(ROUTINES)}
        places = sorted(sections, key=lambda place: (place[0], order.get(place[1], -1)))
        file = DispatchFile(unreached=unreached, dispatch=[sections[place] for place in places])
        return tables.rendered(file)


def _write(texts: dict[Path, str], before: dict[Path, str], report: Report) -> None:
    with locked(next(iter(texts)).parent):
        for path in texts:
            if _text_of(path) != before[path]:
                raise BlasgateError(f"{path} was changed during the run, and is left as it is")
        for path, text in texts.items():
            if text == before[path]:
                report.notes.append(f"{path} stays as it is.")
            else:
                write_atomically(path, text)
                report.notes.append(f"Wrote {path}, {counted(text.count('\n'), 'line')}.")


def run_accept(options: CheckOptions, show: Show) -> Report:
    if options.against or options.shard:
        raise BlasgateError("accept needs one whole run, and so takes no --against or --shard")
    if options.known == expectations.NO_FILE:
        raise BlasgateError("accept needs a file to write; give another --known, or none at all")
    subject = given_parameters.subject_of(options)
    path = subject.known_file or expectations.usual_file(subject.library.name)
    dispatch_path = expectations.dispatch_file(path)
    before = {path: _text_of(path), dispatch_path: _text_of(dispatch_path)}
    if not before[path].strip():
        subject = replace(subject, known=expectations.NO_FILE)
    with Check(Request(options, subject)) as check:
        survey = Survey(check, show)
        survey.run()
    report, is_exhaustive = survey.report, survey.report.exhaustive
    report.command, report.exhaustive, report.entries = "accept", False, []
    if conclude(report).status != Verdict.PASSED:
        report.notes.append("Nothing is accepted, since the run is not whole.")
        return report
    acceptance = _Acceptance(check, survey)
    texts = {path: acceptance.known_text(before[path])}
    if not subject.library.runs_on_host:
        texts[dispatch_path] = acceptance.dispatch_text(is_exhaustive=is_exhaustive)
    _write(texts, before, report)
    return report

"""What a contributor's files would do to CLBlast's headers, and what would go wrong on the way."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path, PurePosixPath

from blasgate.adapters.clblast import importer, tuner_files
from blasgate.adapters.clblast.families import FAMILIES
from blasgate.adapters.clblast.importer import Section
from blasgate.adapters.clblast.lookup import fallbacks_of
from blasgate.adapters.clblast.tuner_output import PARTIAL_FOLDER
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.libraries.store import Contribution
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate.model.units import counted, some_of
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity

_WITHOUT_TIMINGS = (
    "Without the importer's database.json (--timings), older results and other devices' votes are "
    "unknown, so no fallback that exists is changed here."
)


def _is_partial(section: Section) -> bool:
    return PurePosixPath(section.file).parent.name == PARTIAL_FOLDER


class _Import:
    def __init__(self, base: Database, stored: Sequence[Section] | None) -> None:
        self._base, self._stored = base, stored
        self.contribution = Contribution()
        self.warnings: dict[str, list[str]] = {}  # each with what it is about

    def warn(self, warning: str, about: str) -> None:
        self.warnings.setdefault(warning, []).append(about)

    def _add(self, device: Identity, values: dict[str, int], source: Section) -> None:
        family, letter = source.family, source.precision
        if not (missing := FAMILIES[family].space.keys() - values.keys()):
            self.contribution.rows.append(Row(device, family, letter, values, file=source.file))
        elif device.name:
            names = ", ".join(sorted(missing))
            message = f"{family}/{letter} for {device} lacks {names}: a stage's file is missing"
            finding = Finding.of_file(Symptom.INCOMPLETE_GROUP, message, source.file)
            self.contribution.findings.append(finding)

    def _warn_of_narrow_votes(self, stage: Sequence[Section]) -> None:
        """A fallback is chosen among the configurations that every device has run."""
        device, family, letter = stage[0].device, stage[0].family, stage[0].precision
        ran = [values for section in stage for values, _ in section.results]
        for fallback in dict.fromkeys([*fallbacks_of(device), Identity()]):
            row = self._base.rows.get((fallback, family, letter))
            if row and not any(values.items() <= row.values.items() for values in ran):
                whose = f"`{fallback}`" if any(fallback) else "the global default"
                self.warn(
                    f"the results lack the values of {whose}, which may move for that alone",
                    f"{family}/{letter}",
                )

    def _warn_of_older_results(self, device: Identity, new: Sequence[Section], taken: bool) -> None:
        name = f"{new[0].family}/{new[0].precision} for {device}"
        has_row = (device, new[0].family, new[0].precision) in self._base.rows
        if self._stored is None and has_row:
            self.warn("the importer keeps an older result in place of this if it was faster", name)
        elif not taken:
            self.warn("the importer keeps an older result, which was at least as fast", name)

    def add_whole(self, new: Sequence[Section]) -> None:
        """Files for the importer, of one family and precision."""
        place = family, letter = new[0].family, new[0].precision
        old = [s for s in self._stored or () if (s.family, s.precision) == place]
        before, alone = importer.rows_of(old), importer.rows_of(new)
        after = importer.rows_of(reduce(importer.with_section, new, old))
        present = {at[0]: row.values for at, row in self._base.rows.items() if at[1:] == place}
        if self._stored is not None and before != present:
            self.warn(
                "database.json does not give the base's rows: fetch it anew", f"{family}/{letter}"
            )
        for stage in grouped(new, lambda section: (section.device, section.parameters)):
            self._warn_of_narrow_votes(stage)
        sources = {section.device: section for section in reversed(new)}
        for device, values in after.items():
            if device in sources:
                self._warn_of_older_results(device, new, alone[device].items() <= values.items())
            elif values == before.get(device) or (self._stored is None and device in present):
                continue
            self._add(device, values, sources.get(device, new[0]))

    def add_partial(self, new: Sequence[Section]) -> None:
        """Our tuner's winners have beaten the row in effect, and vote only where nobody has."""
        family, letter = new[0].family, new[0].precision
        taken = {(row.device, row.key, row.precision) for row in self.contribution.rows}
        for device, values in importer.rows_of(new).items():
            place = device, family, letter
            if place not in taken and (device.name or place not in self._base.rows):
                self._add(device, values, new[0])
        self.warn(
            "a search that is not whole is for --write, and not for the importer",
            f"{family}/{letter}",
        )


def _absent_families(sections: Sequence[Section]) -> Iterator[str]:
    for own in grouped(sections, lambda section: (section.device, section.precision)):
        letter, tuned = own[0].precision, {section.family for section in own}
        absent = [
            f.name for f in FAMILIES.values() if letter in f.precisions and f.name not in tuned
        ]
        if absent:
            yield f"{own[0].device} has no results in precision {letter} for {some_of(absent)}."


def read_contribution(
    base: Database, files: Mapping[str, bytes], timings: Path | None, errors: list[str]
) -> Contribution:
    findings: list[Finding] = []
    warnings: dict[Section, list[str]] = {}
    for name, content in sorted(files.items()):
        try:
            own: list[str] = []
            warnings[tuner_files.read_file(name, content, findings, own)] = own
        except BlasgateError as error:
            errors.append(str(error))
    whole = [section for section in warnings if not _is_partial(section)]
    wanted = {(section.family, section.precision) for section in whole}
    run = _Import(base, importer.read_timings(timings, wanted) if timings else None)
    for section in whole:
        for warning in warnings[section]:
            run.warn(warning, PurePosixPath(section.file).name)
    folders = dict.fromkeys(str(PurePosixPath(section.file).parent) for section in whole)
    for folder in folders if len(folders) > 1 else ():
        run.warn("the importer reads one folder at a time, and none below it", folder)
    for group in grouped(whole, lambda section: (section.family, section.precision)):
        run.add_whole(group)
    for group in grouped(filter(_is_partial, warnings), lambda s: (s.family, s.precision)):
        run.add_partial(group)
    contribution = run.contribution
    contribution.findings += findings
    for warning, subjects in run.warnings.items():
        contribution.notes.append(
            f"Warning for {some_of(list(dict.fromkeys(subjects)))}: {warning}."
        )
    contribution.notes += _absent_families(list(warnings))
    if timings:
        contribution.notes.append(
            f"The importer's choices are from {counted(len(whole), 'file')} and {timings}."
        )
    elif whole:
        contribution.notes.append(_WITHOUT_TIMINGS)
    return contribution

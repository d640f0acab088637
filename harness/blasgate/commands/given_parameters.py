"""The parameters that a user asks for: another device's rows, and `--set` on top of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from blasgate.commands import selection
from blasgate.commands.database_reader import DatabaseReader, all_at_once
from blasgate.commands.flags import AsDeviceFlags
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError, near_match
from blasgate.libraries.interface import Library
from blasgate_golden.case import Case, Overrides
from blasgate_params.database import Database, first_row
from blasgate_params.identity import Identity

_MOST_LISTED = 12


def _source_folders(subject: Subject, within: str) -> Iterator[Path]:
    """Where the source of a database that is compiled into the library may be."""
    starts = [Path(subject.location).absolute()] if subject.location else []
    for start in (*starts, Path.cwd()):
        yield from (folder / within for folder in (start, *start.parents))


def _databases(subject: Subject, folder: str) -> Sequence[Database]:
    library = subject.library
    if library.databases:
        return library.databases
    store = library.store()
    places = [Path(folder, store.folder), Path(folder)] if folder else []
    found = next(filter(Path.is_dir, places or _source_folders(subject, store.folder)), None)
    if found is None:
        raise BlasgateError(
            f"--as-device needs {library.name}'s {store.folder}; give its folder with --database"
        )
    errors: list[str] = []
    database = DatabaseReader(store).database(found, errors)
    if errors:
        raise all_at_once(errors)
    return [database]


def _device_named(name: str, databases: Sequence[Database]) -> Identity:
    """By its whole description, its whole name, or a part that no other has."""
    wanted = " ".join(name.lower().split())
    rows = (row for database in databases for row in database.rows.values())
    devices = {" ".join(str(row.device).lower().split()): row.device for row in rows}
    for matches in (
        [text for text in devices if text == wanted],
        [text for text, device in devices.items() if device.name.lower() == wanted],
        [text for text in devices if wanted in text],
    ):
        if len(matches) == 1:
            return devices[matches[0]]
        if matches:
            choices = "".join(f"\n  {devices[text]}" for text in sorted(matches)[:_MOST_LISTED])
            raise BlasgateError(f"--as-device {name!r} matches {len(matches)} devices:{choices}")
    names = {device.name for device in devices.values()}
    raise BlasgateError(f"the database has no device {name!r}{near_match(name, names)}")


def subject_of(options: AsDeviceFlags) -> Subject:
    """For a library that reads no database when it runs, `--database` is only for `--as-device`."""
    if options.as_device and options.database:
        plain = selection.subject_of(options, with_database=False)
        if not plain.library.databases:
            return plain
    return selection.subject_of(options)


class GivenParameters:
    def __init__(self, options: AsDeviceFlags, subject: Subject) -> None:
        self._library = library = subject.library
        self.set = selection.overrides_named(library, "--set", options.set)
        self._databases = _databases(subject, options.database) if options.as_device else []
        self.device = _device_named(options.as_device, self._databases) if self._databases else None

    def __bool__(self) -> bool:
        return bool(self.set) or self.device is not None

    def rows(self, routine: str, precision: str) -> Overrides:
        """Those that the other device gets for this routine."""
        rows = {}
        for tunable in self._library.families_of(routine, precision):
            for key in tunable.family.keys if self.device is not None else ():
                if row := first_row(
                    self._databases, self.device or Identity(), key, precision, None
                ):
                    rows[key] = row.values
        return rows

    def of(self, routine: str, precision: str) -> Overrides:
        given = self._library.relevant(self.set, routine, precision)
        return {**given, **Library.merged(self.rows(routine, precision), given)}

    def applied_to(self, case: Case) -> Case:
        """The case's own overrides count before the device's rows, and `--set` before both."""
        own = self._library.canonical(case.overrides)
        rows = Library.merged(self.rows(case.routine.name, case.precision.letter), own)
        return selection.under_overrides(
            self._library, case.with_overrides({**own, **rows}), self.set
        )

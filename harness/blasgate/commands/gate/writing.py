"""`gate --write`: puts the rows of a contribution that have passed into the database."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from blasgate.commands.database_reader import all_at_once
from blasgate.commands.flags import GateOptions
from blasgate.commands.gate.edit import Edit
from blasgate.commands.gate.sides import Sides
from blasgate.errors import BlasgateError
from blasgate.files import locked
from blasgate.model.report import RowVerdict
from blasgate.model.units import counted


def _require_base_in(folder: Path, sides: Sides) -> None:
    """Rows are judged beside the base's. An earlier `--write` of these may have been cut short."""
    errors: list[str] = []
    rows, difference = sides.reader.database(folder, errors).rows, sides.difference
    if errors:
        raise all_at_once(errors)
    for place in rows.keys() | difference.base.rows.keys():
        own = rows.get(place)
        others = difference.base.rows.get(place), difference.candidate.rows.get(place)
        if (own and own.values) not in [other and other.values for other in others]:
            device, key, precision = place
            raise BlasgateError(
                f"--write needs the base's rows in {folder}, but {key}/{precision} for {device} "
                "differs; commit or undo that change first"
            )


def require_writable(options: GateOptions, sides: Sides) -> None:
    if not sides.is_contribution:
        raise BlasgateError("--write takes a tuner's result files as the candidate")
    if options.static or options.shard:
        raise BlasgateError("--write needs every row judged, and so takes no --static or --shard")
    _require_base_in(sides.folder_to_write(), sides)


def write_rows(sides: Sides, edits: Sequence[Edit]) -> Iterator[str]:
    """Gives the lines for the report."""
    folder, candidate = sides.folder_to_write(), sides.difference.candidate
    written = [e for e in edits if (e.row.device, e.row.key, e.row.precision) in candidate.rows]
    passed = [e.row for e in written if e.change.verdict in (RowVerdict.PASS, RowVerdict.ACCEPTED)]
    with locked(folder):
        _require_base_in(folder, sides)
        paths = sides.reader.store.write(passed, folder)
    yield f"Wrote {counted(len(passed), 'row')} into {counted(len(paths), 'file')} of {folder}."
    if left := len(written) - len(passed):
        yield f"Left out {counted(left, 'row')} that did not pass."

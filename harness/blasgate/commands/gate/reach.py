"""What a change does to one device: the rows that it gets, and the calls that go elsewhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blasgate.cases.model import Model
from blasgate.cases.shapes import lengths_of
from blasgate.commands.gate.changes import Difference
from blasgate.commands.gate.edit import Edit
from blasgate.grouping import grouped
from blasgate.libraries.interface import Library
from blasgate.model.device import Device, DeviceKind
from blasgate.timing.workload import trials_for
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Parameters
from blasgate_params.identity import Identity
from blasgate_params.values import ParameterSet, Values, family_of


class Move(NamedTuple):
    """Values that a device gets now, and the edit that gives them to it."""

    edit: Edit
    key: str
    old: Values | None
    new: Values


class Reach(NamedTuple):
    """The change as one device meets it, in one precision."""

    identity: Identity
    present: Device | None
    precision: str
    moves: list[Move]
    rows: Parameters  # all that it gets now


def _moves(
    difference: Difference, identity: Identity, present: Device | None, edits: Sequence[Edit]
) -> Iterator[Move]:
    """The edits are of one family and precision. The one that is closest to the device counts."""
    database, limits = difference.candidate, present.limits if present else None
    family, precision = difference.library.family(edits[0].row.key), edits[0].row.precision
    levels = list(database.levels(database.folded(identity)))

    def distance(edit: Edit) -> int:
        level = database.folded(edit.row.device)
        return levels.index(level) if level in levels else len(levels)

    for key in family.keys if not limits or family.runs_on(limits, precision) else ():
        place = database.folded(identity), key, precision
        old, new = difference.before.values(place, limits), difference.after.values(place, limits)
        if new and new != old:
            edit = min(edits, key=lambda e: (e.new != new, distance(e), e.row.key != key))
            yield Move(edit, key, old, new)


def reaches(
    difference: Difference, edits: Sequence[Edit], devices: Sequence[Device]
) -> Iterator[Reach]:
    """For the devices that are present, and for each device and fallback of either database."""
    effective = [edit for edit in edits if edit.takes_effect]
    groups = grouped(effective, lambda edit: (edit.row.family, edit.row.precision))
    audience: list[tuple[Identity, Device | None]] = [
        *((difference.store.identity(device), device) for device in devices),
        *((identity, None) for identity in difference.devices),
    ]
    for identity, present in audience:
        moves = [move for group in groups for move in _moves(difference, identity, present, group)]
        for own in grouped(moves, lambda move: move.edit.row.precision):
            precision, limits = own[0].edit.row.precision, present.limits if present else None
            rows = difference.after.rows_of(identity, precision, limits)
            yield Reach(identity, present, precision, own, rows)


def _telling_calls(library: Library, move: Move, precision: str) -> Iterator[Case]:
    """The threshold's trials, and calls with some or all sides next to its old or new value."""
    family, trials = (
        library.family(move.key),
        trials_for(library, move.key, precision, DeviceKind.CPU),
    )
    yield from trials.cases
    edges = set[int]()
    for values in filter(None, (move.old, move.new)):
        edges.update(family.edges(ParameterSet(values)), values.values())
    first, lengths = trials.cases[0], lengths_of(trials.cases[0].routine)
    for side in sorted({edge + step for edge in edges for step in (-1, 0, 1) if edge + step > 0}):
        yield first.replace(**dict.fromkeys(lengths, side))
        yield from (trials.cases[-1].replace(**{name: side}) for name in lengths[:1])


def keys_with_more_calls(library: Library, reach: Reach, move: Move) -> list[str]:
    """The rows whose kernels get calls that a threshold has kept from them so far."""
    switched = [key for key in reach.rows if family_of(move.key) in library.family(key).forces]
    if not (switched and move.old):
        return switched
    before = Model(library, {**reach.rows, move.key: move.old})
    after, paths = Model(library, reach.rows), list[Parameters]()
    for case in _telling_calls(library, move, reach.precision):
        old, new = before.kernels(case), after.kernels(case)
        if after.is_valid(case) and not (old and new):
            return switched  # the model cannot tell
        paths += (library.family(launch.family).forces for launch in new - old if launch.family)
    return [key for key in switched if library.family(key).forces in paths]

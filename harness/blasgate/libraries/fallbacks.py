"""Computes the rows for architectures, vendors and types from those of the tuned devices."""

import math
import re
from collections.abc import Iterator, Sequence

from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity
from blasgate_params.values import Values, format_values

_SOURCE = "at worst {slowdown:.2f}x the best time on {names}"
_COMPUTED = re.compile(r"at worst [\d.]+x the best time on ")
# How many fields of an identity each level keeps, and how many kinds it needs below it to compare.
_LEVELS = ((3, 1), (2, 2), (1, 2))


def safest(rows: Sequence[Row]) -> tuple[Values, float] | None:
    """Of the configurations that all these devices ran, the one whose worst slowdown is least."""
    tables = [{format_values(row.values): 1.0, **row.measured} for row in rows]
    worst = {text: max(table.get(text, math.inf) for table in tables) for text in tables[0]}
    best = min(sorted(worst), key=worst.__getitem__)
    if worst[best] == math.inf:
        return None
    pairs = (pair.partition("=") for pair in best.split())
    return {name: int(value) for name, _, value in pairs}, worst[best]


def fallbacks_for(database: Database, tuned: Row) -> Iterator[Row]:
    """The fallbacks that a tuned row has a vote on. One that a person wrote is left alone."""
    place = tuned.key, tuned.precision
    voters = [r for r in database.rows.values() if r.device.name and (r.key, r.precision) == place]
    for kept, fewest_kinds in _LEVELS:
        level = Identity(*tuned.device[:kept])
        present = database.rows.get((database.folded(level), *place))
        if not level[kept - 1] or (present and not _COMPUTED.match(present.source)):
            continue
        members = [row for row in voters if row.device[:kept] == level[:kept]]
        if len({row.device[kept] for row in members}) >= fewest_kinds and (
            choice := safest(members)
        ):
            values, slowdown = choice
            names = ", ".join(row.device.name for row in members)
            yield Row(level, *place, values, _SOURCE.format(slowdown=slowdown, names=names))

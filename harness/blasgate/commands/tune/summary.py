"""Why a search has rejected candidates, for its summary."""

from blasgate.commands.tune.journal import Journal
from blasgate.grouping import grouped
from blasgate_params.values import format_values


def rejections(journal: Journal) -> tuple[str, list[str]]:
    """Their numbers by cause, as the end of a sentence; and for each cause, a line of detail."""
    rejected = [record for record in journal.records.values() if record.rejected]
    counts, lines = "", []
    for alike in grouped(rejected, lambda record: record.cause):
        commonest = max(grouped(alike, lambda record: record.rejected), key=len)[0]
        counts += f", {len(alike)} rejected ({commonest.cause})"
        lines.append(f"rejected {format_values(commonest.values)} ({commonest.rejected})")
    return counts, lines

"""Tells a slowdown against a CPU's baseline from the passing work of the machine's other tenants.

They only ever add time, and can do so for seconds with little trace in the cores' latency.
"""

import time
from collections.abc import Sequence
from statistics import fmean

from blasgate.model.device import Device
from blasgate.timing import interference
from blasgate.timing.calibration import is_mixed
from blasgate.timing.comparison import Comparison
from blasgate.timing.statistics import Sensitivity, within_process

_FEWEST_PROCESSES = 6
# Each case is a chance of being disturbed, so in a run of this many a slowdown must outlast that.
_MANY_CASES = 300
_GROSS = 0.2  # beyond the margin: more than other tenants were seen to keep up without a trace
_MIXED = "no calibration follows both memory and arithmetic this closely; use --against"


def applies(comparison: Comparison) -> bool:
    return bool(comparison.stored and comparison.stored.core_latency)


def seconds_to_last(comparisons: Sequence[Comparison]) -> float:
    exposed = len([comparison for comparison in comparisons if applies(comparison)])
    return interference.LASTING_SECONDS * min(exposed / _MANY_CASES, 1)


def acquit_if_calm(comparison: Comparison, sensitivity: Sensitivity) -> None:
    """Acquits the case if its latest process was quick, which no disturbance can bring about."""
    latest = within_process(comparison.runs[-1].log_ratios).less(fmean(comparison.stored_levels))
    if latest.value < sensitivity.margin / 2 and (verdict := sensitivity.acquittal(latest)):
        comparison.estimate, comparison.verdict = latest, verdict


def persists(
    comparison: Comparison, device: Device, levels: Sequence[float], margin: float, earliest: float
) -> bool:
    """Whether a slowdown has lasted. It gives up on one that only a paired run could show.

    `levels` are in ascending order.
    """
    lowest = levels[len(levels) // 8] - fmean(comparison.stored_levels)
    is_gross = lowest > margin + _GROSS
    if is_mixed(comparison.case, device) and not is_gross and len(levels) > 2:
        comparison.give_up(_MIXED)
    has_lasted = is_gross or time.monotonic() > earliest
    return len(levels) >= _FEWEST_PROCESSES and lowest > margin and has_lasted

"""Whether the machine was in a state that lets a run be compared with a stored baseline."""

import math
from statistics import fmean

from blasgate.backends.probes import Probe
from blasgate.timing import interference
from blasgate.timing.baselines import Run
from blasgate.timing.comparison import Comparison
from blasgate.timing.sampling import Sampler

_MOST_RETAKES = 6
# A case's first visits without a fit run cost no waiting, since most cases need just one.
_HASTY_VISITS, _MOST_UNFIT_VISITS = 2, 5
_MOST_DRIFT = 1.4  # of a calibration kernel, beyond which it no longer corrects for the machine
# Neither another host nor its other tenants slow a call this much more than its calibration.
_BEYOND_DOUBT = 3.0


def why_unfit(comparison: Comparison, run: Run, margin: float) -> str:
    """What keeps a run from being compared with a stored baseline."""
    stored = comparison.stored
    if not stored:
        return ""
    excess = run.level - fmean(comparison.stored_levels)
    if min(excess, stored.own_growth([run])) > margin + math.log(_BEYOND_DOUBT):
        return ""
    if interference.are_closer(run.core_latency, stored.core_latency):
        return interference.CLOSER
    # Waking a thread varies by more from one moment to the next.
    most_drift = _MOST_DRIFT**2 if stored.calibration is Probe.LAUNCH else _MOST_DRIFT
    drift = math.exp(stored.calibration_growth(run))
    if not 1 / most_drift < drift < most_drift:
        return f"the {stored.calibration} calibration takes {drift:.2f}x its stored time"
    # Other tenants only ever add time, so a disturbed run still tells if it is quick or very slow.
    doubt = interference.doubt(run.core_latency, stored.core_latency)
    return interference.FURTHER if doubt and margin * 0.8 < excess < margin + doubt else ""


def add_fit_run(sampler: Sampler, comparison: Comparison, margin: float) -> bool:
    """Samples until a run is fit to be judged, and says whether one was."""
    sampler.warm_up(comparison)
    unfit, stored = "", comparison.stored
    for retake in range(1 if comparison.unfit_visits < _HASTY_VISITS else _MOST_RETAKES):
        if stored and retake:
            sampler.interference.wait_for(stored.core_latency)
        run = sampler.run(comparison, lambda estimate: estimate.high - estimate.value < margin)
        if not run:
            return False
        unfit = why_unfit(comparison, run, margin)
        if not unfit:
            comparison.runs.append(run)
            comparison.unfit_visits = min(comparison.unfit_visits, _HASTY_VISITS)
            return True
    comparison.unfit_visits += 1
    if comparison.unfit_visits >= _MOST_UNFIT_VISITS:
        comparison.give_up(unfit)
    return False

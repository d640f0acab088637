"""The cause of a slowdown, as far as profiles of both sides show one."""

from collections.abc import Iterator, Mapping

from blasgate.model.launch import listing
from blasgate.model.units import duration
from blasgate.timing.stopwatch import Profile
from blasgate_params.values import Values

_NOTABLE = 0.25  # of the time that was lost
_UNKNOWN = "no cause could be measured"


def _changed_launches(before: Profile, after: Profile) -> Iterator[str]:
    earlier, count = sum(before.launches.values()), sum(after.launches.values())
    if before.launches.keys() != after.launches.keys():
        was, now = listing(list(before.launches)), listing(list(after.launches))
        more = before.launches.keys() < after.launches.keys()
        yield f"{'more launches' if more else 'other kernels'}: {now} in place of {was}"
    elif count > earlier:
        yield f"more launches: {count} in place of {earlier}"


def _changed_values(before: Mapping[str, Values], after: Mapping[str, Values]) -> Iterator[str]:
    for family in sorted(before.keys() & after.keys()):
        old, new = before[family], after[family]
        if moved := [name for name in new if old.get(name, new[name]) != new[name]]:
            yield f"{family} {', '.join(f'{name} {old[name]} -> {new[name]}' for name in moved)}"


def _changed_parameters(before: Profile, after: Profile) -> Iterator[str]:
    """Of kernels that both sides launched, and of thresholds if the launches differ."""
    if before.parameters and after.parameters:
        changes = list(_changed_values(before.parameters, after.parameters))
    else:
        changes = list(_changed_values(before.macros, after.macros))
    if before.launches != after.launches:
        changes += _changed_values(before.parameters | before.thresholds, after.thresholds)
    if changes:
        yield f"other parameters: {'; '.join(changes)}"


def _went(subject: str, was_us: float, now_us: float) -> str:
    return f"{subject} went from {duration(was_us / 1e6)} to {duration(now_us / 1e6)}"


def _grown_times(before: Profile, after: Profile, lost_us: float, drift: float) -> Iterator[str]:
    then = {kernel: drift * time for kernel, time in before.kernel_us.items()}
    growth = {k: time - then[k] for k, time in after.kernel_us.items() if k in then}
    worst = max(growth, key=growth.__getitem__, default="")
    if worst and growth[worst] > _NOTABLE * lost_us:
        yield _went(worst, then[worst], after.kernel_us[worst])
    # On a CPU a kernel that takes longer can hold up the host as well.
    elif before.host_us and sum(after.kernel_us.values()) - sum(then.values()) < _NOTABLE * lost_us:
        was = drift * before.host_us
        if after.launches and after.host_us - was > 2 * _NOTABLE * lost_us:
            yield _went("the host's part", was, after.host_us)


def measured_cause(before: Profile, after: Profile, lost_us: float, drift: float = 1) -> str:
    """`drift` is how much longer the machine takes for the same work than it did before."""
    causes = [
        *_changed_launches(before, after),
        *_changed_parameters(before, after),
        *_grown_times(before, after, lost_us, drift),
    ]
    return "; ".join(causes) or _UNKNOWN

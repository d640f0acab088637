"""The likely cause of a slowdown."""

from blasgate.checks.dispatch import listing
from blasgate.reports.wording import duration
from blasgate.timing.stopwatch import Profile


def _changed_parameters(before: Profile, after: Profile) -> str:
    changes = []
    for family in sorted(before.parameters.keys() & after.parameters.keys()):
        old, new = before.parameters[family], after.parameters[family]
        if moved := [f"{n} {old.get(n)} -> {v}" for n, v in new.items() if old.get(n) != v]:
            changes.append(f"{family} {', '.join(moved)}")
    return "; ".join(changes)


def likely_cause(before: Profile, after: Profile) -> str:
    causes = []
    if before.launches.keys() != after.launches.keys():
        was, now = listing(list(before.launches)), listing(list(after.launches))
        more = before.launches.keys() < after.launches.keys()
        causes.append(f"{'more launches' if more else 'other kernels'}: {now} in place of {was}")
    elif (count := sum(after.launches.values())) > (earlier := sum(before.launches.values())):
        causes.append(f"more launches: {count} in place of {earlier}")
    if changed := _changed_parameters(before, after):
        causes.append(f"other parameters: {changed}")
    growth = {
        k: us - before.kernel_us[k] for k, us in after.kernel_us.items() if k in before.kernel_us
    }
    if growth and growth[worst := max(growth, key=lambda kernel: growth[kernel])] > 0:
        times = (duration(profile.kernel_us[worst] / 1e6) for profile in (before, after))
        causes.append(f"{worst} went from {' to '.join(times)}")
    return "; ".join(causes) or "no kernel's time grew, so the time goes to the host"

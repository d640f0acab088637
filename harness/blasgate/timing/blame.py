"""The likely cause of a slowdown."""

from collections.abc import Iterator

from blasgate.model.launch import listing
from blasgate.model.units import duration
from blasgate.timing.stopwatch import Profile


def _changed_launches(before: Profile, after: Profile) -> Iterator[str]:
    earlier, count = sum(before.launches.values()), sum(after.launches.values())
    if before.launches.keys() != after.launches.keys():
        was, now = listing(list(before.launches)), listing(list(after.launches))
        more = before.launches.keys() < after.launches.keys()
        yield f"{'more launches' if more else 'other kernels'}: {now} in place of {was}"
    elif count > earlier:
        yield f"more launches: {count} in place of {earlier}"


def _changed_parameters(before: Profile, after: Profile) -> Iterator[str]:
    changes = []
    for family in sorted(before.parameters.keys() & after.parameters.keys()):
        old, new = before.parameters[family], after.parameters[family]
        moved = [name for name in new if old.get(name) != new[name]]
        if moved:
            steps = ", ".join(f"{name} {old.get(name)} -> {new[name]}" for name in moved)
            changes.append(f"{family} {steps}")
    if changes:
        yield f"other parameters: {'; '.join(changes)}"


def _slowest_kernel(before: Profile, after: Profile) -> Iterator[str]:
    shared = [kernel for kernel in after.kernel_us if kernel in before.kernel_us]
    worst = max(shared, key=lambda k: after.kernel_us[k] - before.kernel_us[k], default="")
    if worst and after.kernel_us[worst] > before.kernel_us[worst]:
        was, now = (duration(profile.kernel_us[worst] / 1e6) for profile in (before, after))
        yield f"{worst} went from {was} to {now}"


def likely_cause(before: Profile, after: Profile) -> str:
    causes = [
        *_changed_launches(before, after),
        *_changed_parameters(before, after),
        *_slowest_kernel(before, after),
    ]
    return "; ".join(causes) or "no kernel's time grew, so the time goes to the host"

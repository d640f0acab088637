"""The text of `explain`."""

from collections.abc import Iterable, Iterator

from blasgate.model.explanation import Explanation, KernelTime, RowInEffect
from blasgate.model.launch import listing
from blasgate.model.units import duration
from blasgate_params.values import format_values


def _grid(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes)) or "any"


def _kernel(time: KernelTime) -> str:
    count = f" x{time.launches}, the first with" if time.launches > 1 else ","
    sizes = f"global {_grid(time.global_size)}, local {_grid(time.local_size)}"
    return f"{duration(time.seconds):>9}  {time.kernel}{count} {sizes}"


def _row(row: RowInEffect) -> Iterator[str]:
    yield f"{row.family}: {format_values(row.values)}{'' if row.launched else ' (not launched)'}"
    if row.overridden:
        yield f"  {', '.join(row.overridden)} from --set"
    if row.origin:
        yield f"  {row.origin}"


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines):
        if number == 0:
            yield from ("", title)
        yield f"  {line}"


def lines(explanation: Explanation) -> Iterator[str]:
    if (kernels := explanation.kernels) is not None:
        yield "Kernels:" if kernels else "Kernels: none"
        yield from (f"  {_kernel(time)}" for time in kernels)
    first, later = duration(explanation.first_call_seconds), duration(explanation.seconds)
    yield f"Whole call: {first} the first time, then {later}"
    yield from _section("Parameters:", (t for row in explanation.parameters for t in _row(row)))
    yield from _section(
        "Ruled out:",
        (
            f"{name}: needs that {', and that '.join(c)}"
            for name, c in explanation.ruled_out.items()
        ),
    )
    yield from _section(
        "Other kernels, for the nearest calls that reach them:",
        (
            f"{duration(call.seconds):>9}  {listing(call.kernels)}, with {call.change}"
            for call in explanation.alternatives
        ),
    )
    for key in explanation.idle:
        names = listing([time.kernel for time in kernels or ()])
        yield from (
            "",
            f"Warning: --set {key} changes no kernel that this call launches ({names}).",
        )

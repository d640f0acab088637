"""Compares the launches observed with those expected."""

from collections.abc import Sequence
from itertools import groupby

from blasgate.running.tracer import Launch
from blasgate_golden.dispatch.trace import Parameters, Trace

_SHOWN = 12


def listing(kernels: Sequence[str]) -> str:
    runs = [(name, len(list(run))) for name, run in groupby(kernels)]
    shown = [name if count == 1 else f"{name} x{count}" for name, count in runs[:_SHOWN]]
    return ", ".join(shown) + (", ..." if len(runs) > _SHOWN else "") or "nothing"


def disagreement(
    trace: Trace, launches: Sequence[Launch], parameters: Parameters
) -> tuple[str, str] | None:
    """A symptom and a message, if they differ."""
    kernels = tuple(launch.kernel for launch in launches)
    if kernels != trace.kernels:
        if trace.alternative and kernels == trace.alternative.kernels:
            return disagreement(trace.alternative, launches, parameters)
        pairs = zip(kernels, trace.kernels, strict=False)
        first = next((i for i, (got, wanted) in enumerate(pairs) if got != wanted), 0)
        skipped = first if first >= _SHOWN else 0
        wanted, got = listing(trace.kernels[skipped:]), listing(kernels[skipped:])
        after = f"after {skipped} launches, " if skipped else ""
        return "wrong-kernel", f"{after}expected {wanted}, but it launched {got}"
    for (kernel, family), launch in zip(trace.launches, launches, strict=True):
        if family and not parameters[family].items() <= launch.defines.items():
            for name, value in parameters[family].items():
                if launch.defines.get(name, value) != value:
                    built = f"{kernel} was built with {name}={launch.defines[name]}"
                    return "wrong-parameters", f"{built}, but {family} has {value}"
    return None

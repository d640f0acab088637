"""A library's dispatch model, as generation asks it."""

from collections.abc import Hashable, Iterable, Sequence

from blasgate.cases.support import is_valid
from blasgate.errors import describe_unexpected
from blasgate.libraries.interface import Library
from blasgate_golden.case import Case
from blasgate_golden.dispatch.trace import Expected, Parameters, Trace

_NOTHING: frozenset[Expected] = frozenset()


def expected_trace(library: Library, case: Case, parameters: Parameters) -> Trace | None:
    """The library's answer, which the case keeps for as long as the parameters stay."""
    known = case.derived.get("trace")
    if known is None or known[0] is not parameters or known[2] is not library:
        try:
            known = parameters, library.expected(case, parameters), library
        except Exception as error:  # the case's results are to be checked all the same
            known = parameters, None, library
            case.derived["model error"] = describe_unexpected(error)
        case.derived["trace"] = known
    trace: Trace | None = known[1]
    return trace


def model_error(case: Case) -> str:
    """Why `expected_trace` had no answer, if the model failed."""
    error = case.derived.get("model error")
    return f"the dispatch model failed with {error}" if error else ""


class Model:
    """What a library launches under one set of parameters."""

    def __init__(self, library: Library, parameters: Parameters) -> None:
        self.library, self.parameters = library, parameters

    def is_valid(self, case: Case) -> bool:
        return is_valid(self.library, case)

    def trace(self, case: Case) -> Trace | None:
        """None for a call that is not valid, and from a library that has no model."""
        if "trace" not in case.derived and not self.is_valid(case):
            return None
        return expected_trace(self.library, case, self.parameters)

    def kernels(self, case: Case) -> frozenset[Expected]:
        """Each with the row that it is built from, since two rows make two kernels of it."""
        trace = self.trace(case)
        return frozenset(trace.launches) if trace else _NOTHING

    def path(self, case: Case) -> Hashable:
        """Equal for calls that the dispatcher takes the same way, for the same reasons."""
        trace = self.trace(case)
        return (frozenset(trace.launches), trace.branches) if trace else None

    def covering(self, cases: Iterable[Case], given: Sequence[Case] = ()) -> list[Case]:
        """Those that launch a kernel which no earlier one does. The first, if none is given."""
        seen = {launch.kernel for case in given for launch in self.kernels(case)}
        chosen: list[Case] = []
        for case in filter(self.is_valid, cases):
            kernels = {launch.kernel for launch in self.kernels(case)}
            if not (given or chosen) or not kernels <= seen:
                seen |= kernels
                chosen.append(case)
        return chosen

"""From the leading dimensions and strides of BLAS to a case's paddings and gaps."""

from collections.abc import Mapping

from blasgate_golden.case import Case
from blasgate_golden.storage import placements


def laid_out(case: Case, lds: Mapping[str, int], strides: Mapping[str, int]) -> Case:
    """Both are by operand. Every ld that is too small becomes one that is too small by 1."""
    tight = placements(case.replace(**{f"{name}_pad": 0 for name in lds}))
    case = case.replace(
        **{f"{name}_pad": max(ld - tight[name].step, -1) for name, ld in lds.items()}
    )
    tight = placements(case.replace(**{f"{name}_gap": 0 for name in strides}))
    changes = {}
    for name, stride in strides.items():
        if stride:
            changes[f"{name}_gap"] = stride - tight[name].stride
        else:
            changes[f"{name}_shared"] = 1
    return case.replace(**changes)

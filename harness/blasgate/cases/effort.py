"""How much each tier does."""

from typing import NamedTuple


class Effort(NamedTuple):
    elements: int  # in a case's largest operand, at most
    terms: int  # multiplications in a case, at most
    strength: int  # of the covering design; 1 has each level once
    rounds: int  # how often each shape is used, at least
    edge_cases: bool  # zero sizes, special values, invalid calls
    each_path: int = 0  # if not 0, only this many cases are kept for each set of kernels


EFFORTS = {
    "quick": Effort(40_000, 400_000, 2, 1, edge_cases=True),
    "default": Effort(72_000, 2_400_000, 2, 1, edge_cases=True),
    "full": Effort(1_200_000, 40_000_000, 3, 4, edge_cases=True),
    # With other parameters or a forced path, it is the kernels that change and not the arguments.
    "variant": Effort(20_000, 1_200_000, 1, 1, edge_cases=False),
    "full variant": Effort(160_000, 8_000_000, 2, 2, edge_cases=False),
    "simulated": Effort(1_300, 8_000, 1, 1, edge_cases=False, each_path=3),
}

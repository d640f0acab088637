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
    "quick": Effort(elements=40_000, terms=400_000, strength=2, rounds=1, edge_cases=True),
    "default": Effort(elements=72_000, terms=2_400_000, strength=2, rounds=1, edge_cases=True),
    "full": Effort(elements=1_200_000, terms=40_000_000, strength=3, rounds=4, edge_cases=True),
    # With other parameters or a forced path, it is the kernels that change and not the arguments.
    "variant": Effort(elements=20_000, terms=1_200_000, strength=1, rounds=1, edge_cases=False),
    "full variant": Effort(
        elements=160_000, terms=8_000_000, strength=2, rounds=2, edge_cases=False
    ),
    # For a kernel whose tiles are too large for any case of a variant.
    "large variant": Effort(
        elements=1_200_000, terms=40_000_000, strength=1, rounds=1, edge_cases=False
    ),
    "simulated": Effort(
        elements=1_300, terms=8_000, strength=1, rounds=1, edge_cases=False, each_path=3
    ),
}

"""Where a library says that it differs from Netlib. Such a difference is no finding."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Contract:
    zero_sizes: bool = True  # otherwise they must be refused
    zero_increments: bool = True  # for level 1 inputs and copy's y; otherwise they must be refused
    negative_increments: bool = True  # otherwise the API cannot express them
    first_tie: bool = True  # otherwise amax and its kin may give any tie
    orders_complex: bool = True  # max and min go by the real part; otherwise they get real data
    real_results_in_complex: bool = False  # nrm2 and asum write the real part of a complex element
    half_rounded_once: frozenset[str] = frozenset()  # routines that sum half in float


NETLIB = Contract()

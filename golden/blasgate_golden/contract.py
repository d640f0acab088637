"""Where a library says that it differs from Netlib. Such a difference is no finding."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from blasgate_golden.usage import Usage


@dataclass(frozen=True)
class Contract:
    zero_sizes: bool = True  # otherwise they must be refused
    zero_increments: bool = True  # for level 1 inputs and copy's y; otherwise they must be refused
    # For the other outputs of level 1. Otherwise nothing is promised, as in Netlib.
    refuses_zero_output_increments: bool = False
    negative_increments: bool = True  # otherwise the API cannot express them
    first_tie: bool = True  # otherwise amax and its kin may give any tie
    orders_complex: bool = True  # max and min go by the real part; otherwise they get real data
    real_results_in_complex: bool = False  # nrm2 and asum write the real part of a complex element
    half_rounded_once: frozenset[str] = frozenset()  # routines that sum half in float
    keeps_subnormals: bool = True  # where the device does; otherwise they may count as 0
    signed_zeros: bool = True  # otherwise a copy may lose the sign of a zero
    zero_alpha_skips_inputs: bool = True  # otherwise they may be read, and multiplied by 0
    zero_scaling_keeps_nan: bool = True  # otherwise scal by 0 may write zeros without reading
    # As before release 3.10: nrm2 is 0 unless its increment is positive, and complex rotg answers
    # a = 0 with c = 0 and s = 1.
    older_netlib: bool = False
    fortran_api: bool = False  # it has one, beside any other

    returns_events: bool = False  # otherwise a call need not give an event for itself
    unpromised: frozenset[Usage] = frozenset()  # calls are never made in these ways
    shared_buffers: bool = True  # otherwise each operand gets a buffer of its own
    interleaved_batches: bool = True  # otherwise the members of a batch follow one another
    # A call may use this many times its operands' bytes as scratch, and 16 MiB in any case.
    scratch_ratio: float = 8

    # By routine, the fields that are different for it.
    routines: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)

    @cached_property
    def _by_routine(self) -> dict[str, "Contract"]:
        return {name: replace(self, routines={}, **own) for name, own in self.routines.items()}

    def of(self, routine: str) -> "Contract":
        return self._by_routine.get(routine, self)

    @cached_property
    def without_subnormals(self) -> "Contract":
        return replace(self, keeps_subnormals=False)

    @property
    def leaves_zero_output_increments_open(self) -> bool:
        return self.zero_increments and not self.refuses_zero_output_increments


NETLIB = Contract()

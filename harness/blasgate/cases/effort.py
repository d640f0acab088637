"""How much each tier does."""

from typing import NamedTuple

# Other routines share the kernels of these, which get each path and threshold in every precision.
CENTRAL_ROUTINES = ("gemm", "gemv")


class RealSizes(NamedTuple):
    side: int  # of the matrices that are large in every dimension
    elements: int  # in all operands of a very long call, at most
    leading_elements: int  # the same, in a routine's leading precision
    threshold_side: int  # thresholds are crossed up to a square of this side
    threshold_terms: int  # and up to so many multiplications on a CPU
    far_offsets: bool = False
    reruns: bool = False


class Effort(NamedTuple):
    elements: int  # in a case's largest operand, at most
    terms: int  # multiplications in a case, at most
    strength: int = 1  # of the covering design; 1 has each level once
    rounds: int = 1  # how often each shape is used, at least
    edge_cases: bool = False  # zero sizes, extreme scales, invalid calls
    special_data: bool = False
    uses: bool = False  # events, threads, shared buffers and so on
    real_sizes: RealSizes | None = None
    each_kernel: int = 0  # if not 0, it is for a simulator, which gets so many for each kernel


_QUICK = Effort(elements=40_000, terms=400_000, strength=2, edge_cases=True, special_data=True)
_VARIANT = Effort(elements=20_000, terms=1_200_000)
_FULL_VARIANT = Effort(elements=160_000, terms=8_000_000, strength=2, rounds=2)
EFFORTS = {
    "quick": _QUICK,
    "default": _QUICK._replace(
        elements=72_000,
        terms=2_400_000,
        uses=True,
        real_sizes=RealSizes(
            side=1031,
            elements=2_200_000,
            leading_elements=17_000_000,
            threshold_side=2100,
            threshold_terms=1_400_000_000,
        ),
    ),
    "full": _QUICK._replace(
        elements=1_200_000,
        terms=40_000_000,
        strength=3,
        rounds=4,
        uses=True,
        real_sizes=RealSizes(
            side=2053,
            elements=17_000_000,
            leading_elements=34_000_000,
            threshold_side=4200,
            threshold_terms=9_000_000_000,
            far_offsets=True,
            reruns=True,
        ),
    ),
    # With other parameters, it is the kernels that change and not the arguments.
    "variant": _VARIANT,
    "full variant": _FULL_VARIANT,
    # A forced path has host code of its own, too.
    "path": _VARIANT._replace(special_data=True, uses=True),
    "full path": _FULL_VARIANT._replace(special_data=True, uses=True),
    # For a kernel whose tiles are too large for any case of a variant.
    "large variant": Effort(elements=1_200_000, terms=40_000_000),
    "simulated": Effort(elements=1_300, terms=8_000, each_kernel=3),
    "races": Effort(elements=1_300, terms=8_000, each_kernel=1),
}

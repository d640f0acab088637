"""How a family's share of the tuner's time is divided."""

import time
from typing import NamedTuple

# Proving a winner gets these seconds, within these parts of the share.
_PROOF_SECONDS, _LEAST_PART, _MOST_PART = 30, 0.3, 0.6


class Ends(NamedTuple):
    """Times of the monotonic clock."""

    search: float  # if there is a candidate to prove by then
    share: float  # of the search, if there is none
    proof: float


def ends_of(deadline: float, share: float) -> Ends:
    """For a family that has this share of the time that is left."""
    now = time.monotonic()
    seconds = max(deadline - now, 0) * share
    for_proof = min(max(_PROOF_SECONDS, _LEAST_PART * seconds), _MOST_PART * seconds)
    end = now + seconds
    # A winner is worth some of the time of the families that follow.
    return Ends(end - for_proof, end, min(end + seconds, (end + deadline) / 2))

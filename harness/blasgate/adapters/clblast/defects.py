"""Defects of CLBlast whose fix changes what it launches. The model follows a build either way."""

from collections.abc import Set
from enum import Enum, auto


class Defect(Enum):
    GEMV_SIZES = auto()  # the fast kernels are chosen by m and n even where A is transposed
    TILE_PADDING = auto()  # with GEMMK=1, m is padded to MWG and not to NWG
    BATCH_DEPTH = auto()  # the batched products do not pad k to KREG
    STRIDED_IN_PLACE = auto()  # a matrix is used in place whatever its offset and stride


Defects = Set[Defect]

# Taken for granted until a build has shown otherwise.
IN_NEWEST_RELEASE: Defects = frozenset(Defect) - {Defect.TILE_PADDING}

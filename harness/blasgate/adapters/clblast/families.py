"""CLBlast's kernel families, and the routines that each one affects.

A family's space is that of CLBlast's tuner, and its rules are those that CLBlast does not enforce.
"""

from blasgate.adapters.clblast import families_matrix as matrix
from blasgate.adapters.clblast import families_vector as vector
from blasgate.adapters.clblast import groups
from blasgate.libraries.interface import Path
from blasgate_golden.catalogue import ROUTINES
from blasgate_params.family import Family

_LEVEL_3 = (*groups.GEMMS, *groups.RANK_K)
_UNBATCHED_LEVEL_3 = tuple(name for name in _LEVEL_3 if not ROUTINES[name].batching)

_FAMILIES_AND_ROUTINES: list[tuple[Family, tuple[str, ...]]] = [
    (vector.XAXPY, groups.ELEMENTWISE),
    (vector.XDOT, groups.REDUCTIONS),
    (vector.XGEMV, (*groups.MATVECS, "trsv")),
    (vector.XGEMV_FAST, ("gemv", "trsv")),
    (vector.XGEMV_FAST_ROT, ("gemv", "trsv")),
    (vector.XGER, groups.UPDATES),
    (matrix.COPY, (*_UNBATCHED_LEVEL_3, "omatcopy", *groups.WINDOWS)),
    (matrix.PAD, (*_LEVEL_3, "omatcopy")),
    (matrix.TRANSPOSE, (*_UNBATCHED_LEVEL_3, "omatcopy")),
    (matrix.PADTRANSPOSE, (*_LEVEL_3, "omatcopy")),
    (matrix.XGEMM, _LEVEL_3),
    (matrix.XGEMM_DIRECT, groups.GEMMS),
    (matrix.XCONVGEMM, ("convgemm",)),
    (matrix.INVERT, ("trsm",)),
    (matrix.GEMM_ROUTINE, groups.GEMMS),
    (vector.TRSV_ROUTINE, ("trsv",)),
]
FAMILIES: dict[str, Family] = {family.name: family for family, _ in _FAMILIES_AND_ROUTINES}
ROUTINES_OF: dict[str, tuple[str, ...]] = {
    family.name: routines for family, routines in _FAMILIES_AND_ROUTINES
}

PATHS = (
    Path(name="direct", family="GemmRoutine", overrides=lambda parameters: matrix.FORCE_DIRECT),
    Path(name="indirect", family="GemmRoutine", overrides=lambda parameters: matrix.FORCE_INDIRECT),
)

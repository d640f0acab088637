"""The library's kernel families. docs/builtin.md says what each parameter means.

Cases are generated from the order of the families, of their parameters and of the values.
"""

from blasgate_kernels.families import fused, matvec, moves, products, solves, vectors

FAMILIES = {
    family.name: family
    for family in (
        vectors.VECTOR,
        vectors.REDUCE,
        matvec.GEMV,
        matvec.GEMV_ROUTINE,
        matvec.GEMV_DOT,
        matvec.GEMV_AXPY,
        matvec.GEMV_MIRRORED,
        matvec.RANK,
        solves.TRSV,
        solves.TRSM,
        moves.TRANSPOSE,
        moves.IMAGE,
        products.GEMM_ROUTINE,
        products.GEMM_DIRECT,
        products.GEMM,
        products.GEMM_TENSOR,
        fused.GEMM_FUSED,
        fused.GEMM_MMA,
        fused.GEMM_WGMMA,
        fused.GEMM_TINY,
    )
}

# The kernels that have no parameters, and so no family.
PLAIN_KERNELS = ("givens", "modified_givens")

"""C = alpha A B + beta C, for every structure of A, B and C, and for batches."""

from blasgate_kernels.dispatch.fused import WGMMA_ALIGNMENT, launch_fused, launch_tiny
from blasgate_kernels.dispatch.indirect import rounds_are_full, try_indirect, try_tensor
from blasgate_kernels.dispatch.matvec import matvec
from blasgate_kernels.dispatch.moves import copy_matrix
from blasgate_kernels.dispatch.tiles import Product, oriented, tile_program
from blasgate_kernels.families.fused import has_double_tensor_cores
from blasgate_kernels.families.products import SKINNY_SIDE, tile_sides
from blasgate_kernels.plan import WORKSPACE, Plan, Variant, ceil_div, spans
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Vector, dense

PRODUCT_FAMILIES = (
    *("GemmRoutine", "GemmDirect", "Gemm", "GemmTensor"),
    *("GemmFused", "GemmMma", "GemmWgmma"),
)
BATCH_FAMILIES = (*PRODUCT_FAMILIES, "GemmTiny")
IN_PLACE_PRODUCT_FAMILIES = ("Vector", *PRODUCT_FAMILIES)
_FUSED = ("gemm_wgmma", "gemm_mma", "gemm_pipelined", "gemm_blocked")
_LONGEST_TINY_SUM = 8  # in TINY_SIDEs


def _direct(plan: Plan, job: Product) -> None:
    p = plan.parameters("GemmDirect")
    rows, columns = tile_sides(p)
    plan.launch(
        tile_program(plan, ["gemm_direct"], "GemmDirect"),
        "gemm_direct",
        groups=(ceil_div(job.c.lines, rows), ceil_div(job.c.length, columns), job.c.batch),
        group_size=(p.TN, p.TM),
        slots=[job.a.slot, job.b.slot, job.c.slot, job.table_slot],
        values=job.values(),
    )


def _copied(plan: Plan, c: Matrix) -> Matrix:
    offset = plan.reserve(c.lines * c.length, plan.element.size)
    copy = dense(WORKSPACE, offset, c.lines, c.length)._replace(across=c.across)
    copy_matrix(plan, c, copy)
    return copy


def _direct_in_place(plan: Plan, a: Matrix, c: Matrix, *, alpha: Scalar, beta: Scalar) -> None:
    """C = alpha A C + beta C, from a copy of as many of C's columns at a time as fit."""
    width = max(plan.room // (c.rows * plan.element.size), 1)
    for columns in spans(c.columns, width):
        target = c.block(range(c.rows), columns)
        with plan.step():
            copy = _copied(plan, target)
            _direct(plan, oriented(plan, a, copy, target, k=c.rows, alpha=alpha, beta=beta))


def _suits_wgmma(factor: Matrix) -> bool:
    starts = factor.offset, factor.ld, factor.stride
    runs_forwards = factor.ld > 0 and factor.stride >= 0
    return factor.holds_all and runs_forwards and all(n % WGMMA_ALIGNMENT == 0 for n in starts)


def _choose_path(plan: Plan, a: Matrix, b: Matrix, c: Matrix, k: int) -> str:
    p, m, n = plan.parameters("GemmRoutine"), c.rows, c.columns
    letter, limits = plan.element.letter, plan.limits
    is_tiny = max(m, n) <= p.TINY_SIDE and k <= _LONGEST_TINY_SUM * p.TINY_SIDE
    # Packing pays through reuse, of which a thin product has little, or by splitting a long sum.
    is_bulky = m * n * k >= p.MIN_INDIRECT_SIZE**3 and min(m, n) > p.THIN_SIDE
    packs = is_bulky or k > 2 * p.MIN_INDIRECT_SIZE
    is_large = m * n * k * c.batch >= p.MIN_FUSED_SIZE**3 or k > 2 * p.MIN_FUSED_SIZE
    # The fused kernels have smaller tiles, and so leave less of a GPU idle in the last round.
    is_ragged = p.MIN_FILL > 0 and b is not c and not rounds_are_full(plan, c, k, p.MIN_FILL)
    fuses = is_large and (min(m, n, k) <= p.MAX_FUSED_SIDE or is_ragged)

    has_terms = {"a k above 0 and an alpha other than 0": k > 0}
    copied = m * n * plan.element.size if b is c else 0
    can_fuse = has_terms | {"room for a copy of B": copied <= plan.room}
    for_wgmma = {
        "half on SM 9.0": letter == "h" and limits.has_wgmma,
        "general factors at multiples of 8": _suits_wgmma(a) and _suits_wgmma(b),
        "a batch that is not listed": not plan.table,
    }
    for_mma = {"tensor cores for double": has_double_tensor_cores(limits, letter)}
    for_tensor = {"tensor cores for it": letter in limits.tensor_precisions}
    return plan.choose(
        Variant("gemm_tiny", has_terms | {"a batch": c.batch > 1}, preferred=is_tiny),
        Variant("gemm_wgmma", can_fuse | for_wgmma, preferred=fuses),
        Variant("gemm_mma", can_fuse | for_mma, preferred=fuses),
        Variant("gemm_tensor", has_terms | for_tensor, preferred=packs and min(m, n) > SKINNY_SIDE),
        Variant("gemm_pipelined", can_fuse, preferred=fuses),
        Variant("gemm_blocked", can_fuse, preferred=fuses),
        Variant("gemm_local", has_terms, preferred=packs),
        Variant("gemm_register", has_terms, preferred=packs),
        Variant("gemm_direct"),
    )


def product(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, *, alpha: Scalar = ONE, beta: Scalar = ZERO
) -> None:
    """C = alpha A B + beta C. A listed batch has its scalars in the plan's table.

    B may be C itself if A is triangular.
    """
    k = 0 if alpha.is_zero else a.columns
    if c.rows == 0 or c.columns == 0 or c.batch == 0 or (k == 0 and beta.is_one):
        return
    path = _choose_path(plan, a, b, c, k)
    job = oriented(plan, a, b, c, k=k, alpha=alpha, beta=beta)
    if path == "gemm_tiny":
        launch_tiny(plan, job)
        return
    with plan.step():
        if path in _FUSED:
            if b is c:
                job = oriented(plan, a, _copied(plan, c), c, k=k, alpha=alpha, beta=beta)
            launch_fused(plan, job, path)
            return
        if path == "gemm_tensor" and try_tensor(plan, job):
            return
        if path != "gemm_direct" and try_indirect(plan, job):
            return
    if b is c and k > 0:
        _direct_in_place(plan, a, c, alpha=alpha, beta=beta)
    else:
        _direct(plan, job)


def _only_column(matrix: Matrix) -> Vector:
    return Vector(matrix.slot, matrix.offset, matrix.rows, inc=1 if matrix.across else matrix.ld)


def try_as_matvec(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, *, alpha: Scalar, beta: Scalar
) -> bool:
    """Plans a product of general matrices as gemv does, if C is one column or one row."""
    if c.columns != 1:
        a, b, c = b.transposed(), a.transposed(), c.transposed()
    is_wanted = plan.parameters("GemmRoutine").MAX_FUSED_SIDE > 0 and plan.forced is None
    has_terms = c.rows > 0 and a.columns > 0 and not alpha.is_zero
    is_conjugated = b.conjugate and plan.element.parts == 2
    if c.columns != 1 or not (is_wanted and has_terms) or is_conjugated or plan.has_wide_output:
        return False
    matvec(plan, a, _only_column(b), _only_column(c), alpha=alpha, beta=beta)
    return True

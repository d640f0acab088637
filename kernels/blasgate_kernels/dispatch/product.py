"""C = alpha A B + beta C, for every structure of A, B and C, and for batches."""

from blasgate_kernels.dispatch.indirect import try_indirect, try_tensor
from blasgate_kernels.dispatch.moves import copy_matrix
from blasgate_kernels.dispatch.tiles import Product, oriented, tile_program
from blasgate_kernels.families.products import SKINNY_SIDE, tile_sides
from blasgate_kernels.plan import WORKSPACE, Plan, Variant, ceil_div, spans
from blasgate_kernels.views import Matrix, dense

PRODUCT_FAMILIES = ("GemmRoutine", "GemmDirect", "Gemm", "GemmTensor")
IN_PLACE_PRODUCT_FAMILIES = ("Vector", *PRODUCT_FAMILIES)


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


def _direct_in_place(plan: Plan, a: Matrix, c: Matrix, *, alpha: complex, beta: complex) -> None:
    """C = alpha A C + beta C, from a copy of as many of C's columns at a time as fit."""
    width = max(plan.room // (c.rows * plan.element.size), 1)
    for columns in spans(c.columns, width):
        target = c.block(range(c.rows), columns)
        with plan.step():
            offset = plan.reserve(target.lines * target.length, plan.element.size)
            copy = dense(WORKSPACE, offset, target.lines, target.length)._replace(across=c.across)
            copy_matrix(plan, target, copy)
            _direct(plan, oriented(plan, a, copy, target, k=c.rows, alpha=alpha, beta=beta))


def _choose_path(plan: Plan, *, m: int, n: int, k: int) -> str:
    p = plan.parameters("GemmRoutine")
    # Packing pays through reuse, of which a thin product has little, or by splitting a long sum.
    is_bulky = m * n * k >= p.MIN_INDIRECT_SIZE**3 and min(m, n) > p.THIN_SIDE
    packing_pays = is_bulky or k > 2 * p.MIN_INDIRECT_SIZE
    is_skinny = min(m, n) <= SKINNY_SIDE
    has_terms = {"a k above 0 and an alpha other than 0": k > 0}
    has_cores = {"tensor cores for it": plan.element.letter in plan.limits.tensor_precisions}
    return plan.choose(
        Variant("gemm_tensor", has_terms | has_cores, preferred=packing_pays and not is_skinny),
        Variant("gemm_local", has_terms, preferred=packing_pays),
        Variant("gemm_register", has_terms, preferred=packing_pays),
        Variant("gemm_direct"),
    )


def product(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, *, alpha: complex = 1, beta: complex = 0
) -> None:
    """C = alpha A B + beta C. A listed batch has its scalars in the plan's table.

    B may be C itself if A is triangular.
    """
    k = 0 if alpha == 0 else a.columns
    if c.rows == 0 or c.columns == 0 or c.batch == 0 or (k == 0 and beta == 1):
        return
    path = _choose_path(plan, m=c.rows, n=c.columns, k=k)
    job = oriented(plan, a, b, c, k=k, alpha=alpha, beta=beta)
    with plan.step():
        if path == "gemm_tensor" and try_tensor(plan, job):
            return
        if path != "gemm_direct" and try_indirect(plan, job):
            return
    if b is c and k > 0:
        _direct_in_place(plan, a, c, alpha=alpha, beta=beta)
    else:
        _direct(plan, job)

"""Matrix-matrix routines."""

from blasgate_kernels.arguments import Access, Argument, option, output_access
from blasgate_kernels.dispatch.product import IN_PLACE_PRODUCT_FAMILIES, PRODUCT_FAMILIES, product
from blasgate_kernels.dispatch.solve import MATRIX_SOLVE_FAMILIES, solve_matrix
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import Method, routine
from blasgate_kernels.views import Matrix, Mirror

_PRECISIONS = {Mirror.SYMMETRIC: "hsdcz", Mirror.HERMITIAN: "cz"}


def factors(
    a: Argument, b: Argument, c: Matrix, *, trans_a: str, trans_b: str, listed: bool = False
) -> tuple[Matrix, Matrix]:
    """op(A) and op(B), checked against C. A single matrix serves a whole batch."""
    option("trans_a", trans_a, "n", "t", "c")
    option("trans_b", trans_b, "n", "t", "c")
    k = a.geometry.columns if trans_a == "n" else a.geometry.rows
    batch_a = 1 if a.geometry.batch == 1 else c.batch
    batch_b = 1 if b.geometry.batch == 1 else c.batch
    left = a.matrix(trans=trans_a, shape=(c.rows, k), batch=batch_a, listed=listed)
    right = b.matrix(trans=trans_b, shape=(k, c.columns), batch=batch_b, listed=listed)
    return left, right


def _general(name: str, *, batch: int | None) -> Method:
    @routine(name=name, families=PRODUCT_FAMILIES)
    def method(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        alpha: complex = 1,
        beta: complex = 0,
        trans_a: str = "n",
        trans_b: str = "n",
    ) -> None:
        """C = alpha op(A) op(B) + beta C"""
        alpha, beta = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
        target = c.matrix(access=output_access(beta), batch=batch)
        left, right = factors(a, b, target, trans_a=trans_a, trans_b=trans_b)
        product(plan, left, right, target, alpha=alpha, beta=beta)

    return method


def _square_shape(side: str, b: Matrix) -> tuple[int, int]:
    """The shape of the square factor that stands on this side of B."""
    order = b.rows if option("side", side, "left", "right") == "left" else b.columns
    return order, order


def _mirrored(name: str, mirror: Mirror) -> Method:
    @routine(name=name, families=PRODUCT_FAMILIES, precisions=_PRECISIONS[mirror])
    def method(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        uplo: str,
        side: str = "left",
        alpha: complex = 1,
        beta: complex = 0,
    ) -> None:
        """C = alpha A B + beta C, or with B A, from one triangle of A"""
        alpha, beta = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
        target = c.matrix(access=output_access(beta))
        square = a.matrix(uplo=uplo, mirror=mirror, shape=_square_shape(side, target))
        other = b.matrix(shape=(target.rows, target.columns))
        left, right = (square, other) if side == "left" else (other, square)
        product(plan, left, right, target, alpha=alpha, beta=beta)

    return method


def _tall(plan: Plan, a: Argument, c: Matrix, trans: str, k: int | None = None) -> Matrix:
    """op(A) as n by k. Complex routines allow only the transpose that keeps C's symmetry."""
    if plan.element.parts == 1:
        option("trans", trans, "n", "t", "c")
    else:
        option("trans", trans, "n", "c" if c.mirror is Mirror.HERMITIAN else "t")
    if k is None:
        k = a.geometry.columns if trans == "n" else a.geometry.rows
    return a.matrix(trans=trans, shape=(c.rows, k))


def _rank_k(name: str, mirror: Mirror) -> Method:
    hermitian = mirror is Mirror.HERMITIAN

    @routine(name=name, families=PRODUCT_FAMILIES, precisions=_PRECISIONS[mirror])
    def method(
        plan: Plan,
        a: Argument,
        c: Argument,
        *,
        uplo: str,
        trans: str = "n",
        alpha: complex = 1,
        beta: complex = 0,
    ) -> None:
        """C = alpha op(A) op(A)' + beta C on one triangle; herk's scalars are real"""
        alpha = plan.scalar("alpha", alpha, real=hermitian)
        beta = plan.scalar("beta", beta, real=hermitian)
        target = c.matrix(access=output_access(beta), uplo=uplo, mirror=mirror)
        left = _tall(plan, a, target, trans)
        product(plan, left, left.transposed(conjugate=hermitian), target, alpha=alpha, beta=beta)

    return method


def _rank_2k(name: str, mirror: Mirror) -> Method:
    hermitian = mirror is Mirror.HERMITIAN

    @routine(name=name, families=PRODUCT_FAMILIES, precisions=_PRECISIONS[mirror])
    def method(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        uplo: str,
        trans: str = "n",
        alpha: complex = 1,
        beta: complex = 0,
    ) -> None:
        """C = P + P' + beta C on one triangle, P = alpha op(A) op(B)'; her2k's beta is real"""
        alpha, beta = plan.scalar("alpha", alpha), plan.scalar("beta", beta, real=hermitian)
        # The second product reads what the first wrote, whatever beta is.
        target = c.matrix(access=Access.UPDATE, uplo=uplo, mirror=mirror)
        first = _tall(plan, a, target, trans)
        second = _tall(plan, b, target, trans, k=first.columns)
        product(plan, first, second.transposed(conjugate=hermitian), target, alpha=alpha, beta=beta)
        if hermitian:
            alpha = alpha.conjugate()
        product(plan, second, first.transposed(conjugate=hermitian), target, alpha=alpha, beta=1)

    return method


def _triangle_on_left(
    a: Argument, b: Argument, *, uplo: str, side: str, trans: str, diag: str
) -> tuple[Matrix, Matrix]:
    """op(A) and B, both transposed if A stands on the right."""
    target = b.matrix(access=Access.UPDATE)
    triangle = a.matrix(trans=trans, uplo=uplo, diag=diag, shape=_square_shape(side, target))
    if side == "left":
        return triangle, target
    return triangle.transposed(), target.transposed()


class Level3:
    gemm = _general("gemm", batch=1)
    gemmstridedbatched = _general("gemmstridedbatched", batch=None)
    symm = _mirrored("symm", Mirror.SYMMETRIC)
    hemm = _mirrored("hemm", Mirror.HERMITIAN)
    syrk = _rank_k("syrk", Mirror.SYMMETRIC)
    herk = _rank_k("herk", Mirror.HERMITIAN)
    syr2k = _rank_2k("syr2k", Mirror.SYMMETRIC)
    her2k = _rank_2k("her2k", Mirror.HERMITIAN)

    @routine(families=PRODUCT_FAMILIES)
    @staticmethod
    def gemmtr(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        uplo: str,
        alpha: complex = 1,
        beta: complex = 0,
        trans_a: str = "n",
        trans_b: str = "n",
    ) -> None:
        """gemm on one triangle of C"""
        alpha, beta = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
        target = c.matrix(access=output_access(beta), uplo=uplo)
        left, right = factors(a, b, target, trans_a=trans_a, trans_b=trans_b)
        product(plan, left, right, target, alpha=alpha, beta=beta)

    @routine(families=IN_PLACE_PRODUCT_FAMILIES)
    @staticmethod
    def trmm(
        plan: Plan,
        a: Argument,
        b: Argument,
        *,
        uplo: str,
        side: str = "left",
        trans: str = "n",
        diag: str = "nonunit",
        alpha: complex = 1,
    ) -> None:
        """B = alpha op(A) B or alpha B op(A) for a triangular A"""
        triangle, target = _triangle_on_left(a, b, uplo=uplo, side=side, trans=trans, diag=diag)
        product(plan, triangle, target, target, alpha=plan.scalar("alpha", alpha))

    @routine(families=MATRIX_SOLVE_FAMILIES, precisions="sdcz")
    @staticmethod
    def trsm(
        plan: Plan,
        a: Argument,
        b: Argument,
        *,
        uplo: str,
        side: str = "left",
        trans: str = "n",
        diag: str = "nonunit",
        alpha: complex = 1,
    ) -> None:
        """B = alpha op(A)^-1 B or alpha B op(A)^-1 for a triangular A"""
        triangle, target = _triangle_on_left(a, b, uplo=uplo, side=side, trans=trans, diag=diag)
        solve_matrix(plan, triangle, target, alpha=plan.scalar("alpha", alpha))

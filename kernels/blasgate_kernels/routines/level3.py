"""Matrix-matrix routines."""

from collections.abc import Sequence

from blasgate_kernels.annotations import Diag, Side, Trans, Uplo
from blasgate_kernels.arguments import Access, Argument, option, output_access
from blasgate_kernels.dispatch.matvec import MATVEC_FAMILIES
from blasgate_kernels.dispatch.product import (
    BATCH_FAMILIES,
    IN_PLACE_PRODUCT_FAMILIES,
    PRODUCT_FAMILIES,
    product,
    try_as_matvec,
)
from blasgate_kernels.dispatch.solve import MATRIX_SOLVE_FAMILIES, solve_matrix
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import Method, routine
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Mirror

_PRECISIONS = {Mirror.SYMMETRIC: "hsdcz", Mirror.HERMITIAN: "cz"}


def factors(
    a: Argument, b: Argument, c: Matrix, *, trans_a: Trans, trans_b: Trans, listed: bool = False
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


def product_target(plan: Plan, c: Argument) -> Argument:
    """C, which may be in single precision where the factors are in half."""
    plan.has_wide_output = plan.element.letter == "h" and c.geometry.dtype == "float32"
    return c._replace(call_dtype="float32") if plan.has_wide_output else c


def _general(name: str, families: Sequence[str], *, batch: int | None) -> Method:
    @routine(name=name, families=families)
    def method(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
        trans_a: Trans = "n",
        trans_b: Trans = "n",
    ) -> None:
        """C = alpha op(A) op(B) + beta C"""
        target = product_target(plan, c).matrix(access=output_access(beta), batch=batch)
        left, right = factors(a, b, target, trans_a=trans_a, trans_b=trans_b)
        if batch is None or not try_as_matvec(plan, left, right, target, alpha=alpha, beta=beta):
            product(plan, left, right, target, alpha=alpha, beta=beta)

    return method


def _square_shape(side: Side, b: Matrix) -> tuple[int, int]:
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
        uplo: Uplo,
        side: Side = "left",
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
    ) -> None:
        """C = alpha A B + beta C, or with B A, from one triangle of A"""
        target = c.matrix(access=output_access(beta))
        square = a.matrix(uplo=uplo, mirror=mirror, shape=_square_shape(side, target))
        other = b.matrix(shape=(target.rows, target.columns))
        left, right = (square, other) if side == "left" else (other, square)
        product(plan, left, right, target, alpha=alpha, beta=beta)

    return method


def _tall(plan: Plan, a: Argument, c: Matrix, trans: Trans, k: int | None = None) -> Matrix:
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
    reals = ("alpha", "beta") if hermitian else ()

    @routine(name=name, families=PRODUCT_FAMILIES, precisions=_PRECISIONS[mirror], reals=reals)
    def method(
        plan: Plan,
        a: Argument,
        c: Argument,
        *,
        uplo: Uplo,
        trans: Trans = "n",
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
    ) -> None:
        """C = alpha op(A) op(A)' + beta C on one triangle; herk's scalars are real"""
        target = c.matrix(access=output_access(beta), uplo=uplo, mirror=mirror)
        left = _tall(plan, a, target, trans)
        product(plan, left, left.transposed(conjugate=hermitian), target, alpha=alpha, beta=beta)

    return method


def _rank_2k(name: str, mirror: Mirror) -> Method:
    hermitian = mirror is Mirror.HERMITIAN
    reals = ("beta",) if hermitian else ()

    @routine(name=name, families=PRODUCT_FAMILIES, precisions=_PRECISIONS[mirror], reals=reals)
    def method(
        plan: Plan,
        a: Argument,
        b: Argument,
        c: Argument,
        *,
        uplo: Uplo,
        trans: Trans = "n",
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
    ) -> None:
        """C = P + P' + beta C on one triangle, P = alpha op(A) op(B)'; her2k's beta is real"""
        # The second product reads what the first wrote, whatever beta is.
        target = c.matrix(access=Access.UPDATE, uplo=uplo, mirror=mirror)
        first = _tall(plan, a, target, trans)
        second = _tall(plan, b, target, trans, k=first.columns)
        product(plan, first, second.transposed(conjugate=hermitian), target, alpha=alpha, beta=beta)
        if hermitian:
            alpha = alpha.conjugate()
        product(plan, second, first.transposed(conjugate=hermitian), target, alpha=alpha, beta=ONE)

    return method


def _triangle_on_left(
    a: Argument, b: Argument, *, uplo: Uplo, side: Side, trans: Trans, diag: Diag
) -> tuple[Matrix, Matrix]:
    """op(A) and B, both transposed if A stands on the right."""
    target = b.matrix(access=Access.UPDATE)
    triangle = a.matrix(trans=trans, uplo=uplo, diag=diag, shape=_square_shape(side, target))
    if side == "left":
        return triangle, target
    return triangle.transposed(), target.transposed()


class Level3:
    gemm = _general("gemm", (*PRODUCT_FAMILIES, *MATVEC_FAMILIES), batch=1)
    gemmstridedbatched = _general("gemmstridedbatched", BATCH_FAMILIES, batch=None)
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
        uplo: Uplo,
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
        trans_a: Trans = "n",
        trans_b: Trans = "n",
    ) -> None:
        """gemm on one triangle of C"""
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
        uplo: Uplo,
        side: Side = "left",
        trans: Trans = "n",
        diag: Diag = "nonunit",
        alpha: Scalar = ONE,
    ) -> None:
        """B = alpha op(A) B or alpha B op(A) for a triangular A"""
        triangle, target = _triangle_on_left(a, b, uplo=uplo, side=side, trans=trans, diag=diag)
        product(plan, triangle, target, target, alpha=alpha)

    @routine(families=MATRIX_SOLVE_FAMILIES, precisions="sdcz")
    @staticmethod
    def trsm(
        plan: Plan,
        a: Argument,
        b: Argument,
        *,
        uplo: Uplo,
        side: Side = "left",
        trans: Trans = "n",
        diag: Diag = "nonunit",
        alpha: Scalar = ONE,
    ) -> None:
        """B = alpha op(A)^-1 B or alpha B op(A)^-1 for a triangular A"""
        triangle, target = _triangle_on_left(a, b, uplo=uplo, side=side, trans=trans, diag=diag)
        solve_matrix(plan, triangle, target, alpha=alpha)

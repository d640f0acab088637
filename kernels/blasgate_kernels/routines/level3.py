"""Matrix-matrix routines."""

from blasgate_kernels.arguments import Argument, option
from blasgate_kernels.dispatch.product import product
from blasgate_kernels.dispatch.solve import solve_matrix
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import Method, routine
from blasgate_kernels.views import HERMITIAN, SYMMETRIC, Matrix

_PRECISIONS = {SYMMETRIC: "hsdcz", HERMITIAN: "cz"}


def factors(
    a: Argument, b: Argument, c: Matrix, trans_a: str = "n", trans_b: str = "n"
) -> tuple[Matrix, Matrix]:
    """op(A) and op(B), checked against C. A single matrix serves a whole batch."""
    batch_a, batch_b = (1 if each.geometry.batch == 1 else c.batch for each in (a, b))
    k = a.geometry.columns if option("trans_a", trans_a, "n", "t", "c") == "n" else a.geometry.rows
    option("trans_b", trans_b, "n", "t", "c")
    left = a.matrix(trans=trans_a, shape=(c.rows, k), batch=batch_a)
    return left, b.matrix(trans=trans_b, shape=(k, c.columns), batch=batch_b)


def _general(name: str, *, batch: int | None) -> Method:
    @routine(name=name)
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
        for each in (a, b, c):
            if each.geometry.offsets is not None:
                raise each.refusal("a list of offsets needs gemmbatched")
        target = c.matrix(written=True, batch=batch)
        scalars = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
        product(plan, *factors(a, b, target, trans_a, trans_b), target, *scalars)

    return method


@routine()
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
    target = c.matrix(uplo=uplo)
    scalars = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
    product(plan, *factors(a, b, target, trans_a, trans_b), target, *scalars)


def _on_left(side: str, b: Matrix) -> tuple[bool, tuple[int, int]]:
    """Whether the square factor stands on the left of B, and its shape."""
    left = option("side", side, "left", "right") == "left"
    return left, (b.rows, b.rows) if left else (b.columns, b.columns)


def _mirrored(name: str, mirror: int) -> Method:
    @routine(_PRECISIONS[mirror], name)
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
        target = c.matrix()
        left, shape = _on_left(side, target)
        square = a.matrix(uplo=uplo, mirror=mirror, shape=shape)
        other = b.matrix(shape=(target.rows, target.columns))
        first, second = (square, other) if left else (other, square)
        product(plan, first, second, target, plan.scalar("alpha", alpha), plan.scalar("beta", beta))

    return method


def _tall(plan: Plan, a: Argument, c: Matrix, trans: str, k: int | None = None) -> Matrix:
    """op(A) as n by k. Complex routines allow only the transpose that keeps C's symmetry."""
    flipped = "c" if c.mirror == HERMITIAN else "t"
    option("trans", trans, "n", *(flipped if plan.element.parts == 2 else "tc"))
    own = a.geometry.columns if trans == "n" else a.geometry.rows
    return a.matrix(trans=trans, shape=(c.rows, own if k is None else k))


def _rank_k(name: str, mirror: int) -> Method:
    hermitian = mirror == HERMITIAN

    @routine(_PRECISIONS[mirror], name)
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
        target = c.matrix(uplo=uplo, mirror=mirror)
        factor = _tall(plan, a, target, trans)
        scale = plan.scalar("alpha", alpha, real=hermitian)
        keep = plan.scalar("beta", beta, real=hermitian)
        product(plan, factor, factor.transposed(hermitian), target, scale, keep)

    return method


def _rank_2k(name: str, mirror: int) -> Method:
    hermitian = mirror == HERMITIAN

    @routine(_PRECISIONS[mirror], name)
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
        target = c.matrix(uplo=uplo, mirror=mirror)
        first = _tall(plan, a, target, trans)
        second = _tall(plan, b, target, trans, first.columns)
        scale, keep = plan.scalar("alpha", alpha), plan.scalar("beta", beta, real=hermitian)
        product(plan, first, second.transposed(hermitian), target, scale, keep)
        scale = scale.conjugate() if hermitian else scale
        product(plan, second, first.transposed(hermitian), target, scale, 1)

    return method


def _triangular(name: str, *, solve: bool) -> Method:
    @routine("sdcz" if solve else "hsdcz", name)
    def method(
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
        """B = alpha op(A) B or alpha B op(A) for a triangular A, which trsm inverts"""
        target, scale = b.matrix(), plan.scalar("alpha", alpha)
        left, shape = _on_left(side, target)
        triangle = a.matrix(trans=trans, uplo=uplo, diag=diag, shape=shape)
        if not left:
            triangle, target = triangle.transposed(), target.transposed()
        if solve:
            solve_matrix(plan, triangle, target, scale)
        else:
            product(plan, triangle, target, target, scale)

    return method


class Level3:
    gemm = _general("gemm", batch=1)
    gemmstridedbatched = _general("gemmstridedbatched", batch=None)
    gemmtr = gemmtr
    symm = _mirrored("symm", SYMMETRIC)
    hemm = _mirrored("hemm", HERMITIAN)
    syrk = _rank_k("syrk", SYMMETRIC)
    herk = _rank_k("herk", HERMITIAN)
    syr2k = _rank_2k("syr2k", SYMMETRIC)
    her2k = _rank_2k("her2k", HERMITIAN)
    trmm = _triangular("trmm", solve=False)
    trsm = _triangular("trsm", solve=True)

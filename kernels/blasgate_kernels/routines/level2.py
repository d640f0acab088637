"""Matrix-vector routines. Those that differ only in storage and symmetry share one definition."""

from blasgate_kernels.arguments import Argument
from blasgate_kernels.dispatch.matvec import matvec
from blasgate_kernels.dispatch.rank import rank_update
from blasgate_kernels.dispatch.solve import solve_vector
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import Method, routine
from blasgate_kernels.views import HERMITIAN, SYMMETRIC, Matrix

_PRECISIONS = {SYMMETRIC: "hsd", HERMITIAN: "cz"}


def _multiply(
    plan: Plan, a: Matrix, x: Argument, y: Argument, alpha: complex, beta: complex
) -> None:
    scalars = plan.scalar("alpha", alpha), plan.scalar("beta", beta)
    matvec(plan, a, x.vector(a.columns), y.vector(a.rows), *scalars)


def _general(name: str, storage: str) -> Method:
    @routine(name=name)
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        y: Argument,
        *,
        alpha: complex = 1,
        beta: complex = 0,
        trans: str = "n",
    ) -> None:
        """y = alpha op(A) x + beta y"""
        _multiply(plan, a.matrix(storage, trans=trans), x, y, alpha, beta)

    return method


def _mirrored(name: str, storage: str, mirror: int) -> Method:
    @routine(_PRECISIONS[mirror], name)
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        y: Argument,
        *,
        uplo: str,
        alpha: complex = 1,
        beta: complex = 0,
    ) -> None:
        """y = alpha A x + beta y, from one triangle of A"""
        _multiply(plan, a.matrix(storage, uplo=uplo, mirror=mirror), x, y, alpha, beta)

    return method


def _triangular(name: str, storage: str, *, solve: bool) -> Method:
    @routine("sdcz" if solve else "hsdcz", name)
    def method(
        plan: Plan, a: Argument, x: Argument, *, uplo: str, trans: str = "n", diag: str = "nonunit"
    ) -> None:
        """x = op(A) x, or in the solves op(A)^-1 x, for a triangular A"""
        triangle = a.matrix(storage, trans=trans, uplo=uplo, diag=diag)
        view = x.vector(triangle.rows)
        if solve:
            solve_vector(plan, triangle, view)
        else:
            matvec(plan, triangle, view, view, in_place=True)

    return method


def _outer(name: str, precisions: str, *, conjugate: bool = False) -> Method:
    @routine(precisions, name)
    def method(plan: Plan, x: Argument, y: Argument, a: Argument, *, alpha: complex = 1) -> None:
        """A += alpha x y', with y conjugated in gerc"""
        view = a.matrix()
        factors = x.vector(view.rows), y.vector(view.columns)
        rank_update(plan, view, *factors, plan.scalar("alpha", alpha), conjugate=conjugate)

    return method


def _rank_1(name: str, storage: str, mirror: int) -> Method:
    @routine(_PRECISIONS[mirror], name)
    def method(plan: Plan, x: Argument, a: Argument, *, uplo: str, alpha: float = 1) -> None:
        """A += alpha x x' on one triangle, for a real alpha"""
        view = a.matrix(storage, uplo=uplo, mirror=mirror)
        factor, scale = x.vector(view.rows), plan.scalar("alpha", alpha, real=True)
        rank_update(plan, view, factor, factor, scale, conjugate=True)

    return method


def _rank_2(name: str, storage: str, mirror: int) -> Method:
    @routine(_PRECISIONS[mirror], name)
    def method(
        plan: Plan, x: Argument, y: Argument, a: Argument, *, uplo: str, alpha: complex = 1
    ) -> None:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
        view = a.matrix(storage, uplo=uplo, mirror=mirror)
        factors = x.vector(view.rows), y.vector(view.rows)
        rank_update(plan, view, *factors, plan.scalar("alpha", alpha), conjugate=True, twice=True)

    return method


class Level2:
    gemv = _general("gemv", "matrix")
    gbmv = _general("gbmv", "banded")
    symv = _mirrored("symv", "matrix", SYMMETRIC)
    sbmv = _mirrored("sbmv", "banded", SYMMETRIC)
    spmv = _mirrored("spmv", "packed", SYMMETRIC)
    hemv = _mirrored("hemv", "matrix", HERMITIAN)
    hbmv = _mirrored("hbmv", "banded", HERMITIAN)
    hpmv = _mirrored("hpmv", "packed", HERMITIAN)
    trmv = _triangular("trmv", "matrix", solve=False)
    tbmv = _triangular("tbmv", "banded", solve=False)
    tpmv = _triangular("tpmv", "packed", solve=False)
    trsv = _triangular("trsv", "matrix", solve=True)
    tbsv = _triangular("tbsv", "banded", solve=True)
    tpsv = _triangular("tpsv", "packed", solve=True)
    ger = _outer("ger", "hsd")
    geru = _outer("geru", "cz")
    gerc = _outer("gerc", "cz", conjugate=True)
    syr = _rank_1("syr", "matrix", SYMMETRIC)
    spr = _rank_1("spr", "packed", SYMMETRIC)
    her = _rank_1("her", "matrix", HERMITIAN)
    hpr = _rank_1("hpr", "packed", HERMITIAN)
    syr2 = _rank_2("syr2", "matrix", SYMMETRIC)
    spr2 = _rank_2("spr2", "packed", SYMMETRIC)
    her2 = _rank_2("her2", "matrix", HERMITIAN)
    hpr2 = _rank_2("hpr2", "packed", HERMITIAN)

"""Matrix-vector routines. Those that differ only in storage and symmetry share one definition."""

from blasgate_kernels.annotations import Diag, Trans, Uplo
from blasgate_kernels.arguments import Access, Argument, output_access
from blasgate_kernels.dispatch.matvec import (
    MATVEC_FAMILIES,
    MIRRORED_FAMILIES,
    matvec,
    triangular_matvec,
)
from blasgate_kernels.dispatch.rank import RANK_FAMILIES, rank_update
from blasgate_kernels.dispatch.solve import VECTOR_SOLVE_FAMILIES, solve_vector
from blasgate_kernels.plan import Plan
from blasgate_kernels.routine import Method, routine
from blasgate_kernels.scalars import ONE, ZERO, Scalar
from blasgate_kernels.views import Matrix, Mirror

_PRECISIONS = {Mirror.SYMMETRIC: "hsd", Mirror.HERMITIAN: "cz"}


def _multiply(
    plan: Plan, a: Matrix, x: Argument, y: Argument, *, alpha: Scalar, beta: Scalar
) -> None:
    source = x.vector(a.columns)
    target = y.vector(a.rows, access=output_access(beta))
    matvec(plan, a, source, target, alpha=alpha, beta=beta)


def _general(name: str, storage: str) -> Method:
    @routine(name=name, families=MATVEC_FAMILIES)
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        y: Argument,
        *,
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
        trans: Trans = "n",
    ) -> None:
        """y = alpha op(A) x + beta y"""
        _multiply(plan, a.matrix(storage, trans=trans), x, y, alpha=alpha, beta=beta)

    return method


def _mirrored(name: str, storage: str, mirror: Mirror) -> Method:
    @routine(name=name, families=MIRRORED_FAMILIES, precisions=_PRECISIONS[mirror])
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        y: Argument,
        *,
        uplo: Uplo,
        alpha: Scalar = ONE,
        beta: Scalar = ZERO,
    ) -> None:
        """y = alpha A x + beta y, from one triangle of A"""
        _multiply(plan, a.matrix(storage, uplo=uplo, mirror=mirror), x, y, alpha=alpha, beta=beta)

    return method


def _triangular(name: str, storage: str) -> Method:
    @routine(name=name, families=MATVEC_FAMILIES)
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        *,
        uplo: Uplo,
        trans: Trans = "n",
        diag: Diag = "nonunit",
    ) -> None:
        """x = op(A) x for a triangular A"""
        triangle = a.matrix(storage, trans=trans, uplo=uplo, diag=diag)
        triangular_matvec(plan, triangle, x.vector(triangle.rows, access=Access.UPDATE))

    return method


def _solve(name: str, storage: str) -> Method:
    @routine(name=name, families=VECTOR_SOLVE_FAMILIES, precisions="sdcz")
    def method(
        plan: Plan,
        a: Argument,
        x: Argument,
        *,
        uplo: Uplo,
        trans: Trans = "n",
        diag: Diag = "nonunit",
    ) -> None:
        """x = op(A)^-1 x for a triangular A"""
        triangle = a.matrix(storage, trans=trans, uplo=uplo, diag=diag)
        solve_vector(plan, triangle, x.vector(triangle.rows, access=Access.UPDATE))

    return method


def _outer(name: str, precisions: str, *, conjugate: bool = False) -> Method:
    @routine(name=name, families=RANK_FAMILIES, precisions=precisions)
    def method(plan: Plan, x: Argument, y: Argument, a: Argument, *, alpha: Scalar = ONE) -> None:
        """A += alpha x y', with y conjugated in gerc"""
        target = a.matrix(access=Access.UPDATE)
        left, right = x.vector(target.rows), y.vector(target.columns)
        rank_update(plan, target, left, right, alpha=alpha, conjugate=conjugate)

    return method


def _rank_1(name: str, storage: str, mirror: Mirror) -> Method:
    @routine(name=name, families=RANK_FAMILIES, precisions=_PRECISIONS[mirror], reals=("alpha",))
    def method(plan: Plan, x: Argument, a: Argument, *, uplo: Uplo, alpha: Scalar = ONE) -> None:
        """A += alpha x x' on one triangle, for a real alpha"""
        target = a.matrix(storage, access=Access.UPDATE, uplo=uplo, mirror=mirror)
        factor = x.vector(target.rows)
        rank_update(plan, target, factor, factor, alpha=alpha, conjugate=True)

    return method


def _rank_2(name: str, storage: str, mirror: Mirror) -> Method:
    @routine(name=name, families=RANK_FAMILIES, precisions=_PRECISIONS[mirror])
    def method(
        plan: Plan, x: Argument, y: Argument, a: Argument, *, uplo: Uplo, alpha: Scalar = ONE
    ) -> None:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
        target = a.matrix(storage, access=Access.UPDATE, uplo=uplo, mirror=mirror)
        left, right = x.vector(target.rows), y.vector(target.rows)
        rank_update(plan, target, left, right, alpha=alpha, conjugate=True, twice=True)

    return method


class Level2:
    gemv = _general("gemv", "matrix")
    gbmv = _general("gbmv", "banded")
    symv = _mirrored("symv", "matrix", Mirror.SYMMETRIC)
    sbmv = _mirrored("sbmv", "banded", Mirror.SYMMETRIC)
    spmv = _mirrored("spmv", "packed", Mirror.SYMMETRIC)
    hemv = _mirrored("hemv", "matrix", Mirror.HERMITIAN)
    hbmv = _mirrored("hbmv", "banded", Mirror.HERMITIAN)
    hpmv = _mirrored("hpmv", "packed", Mirror.HERMITIAN)
    trmv = _triangular("trmv", "matrix")
    tbmv = _triangular("tbmv", "banded")
    tpmv = _triangular("tpmv", "packed")
    trsv = _solve("trsv", "matrix")
    tbsv = _solve("tbsv", "banded")
    tpsv = _solve("tpsv", "packed")
    ger = _outer("ger", "hsd")
    geru = _outer("geru", "cz")
    gerc = _outer("gerc", "cz", conjugate=True)
    syr = _rank_1("syr", "matrix", Mirror.SYMMETRIC)
    spr = _rank_1("spr", "packed", Mirror.SYMMETRIC)
    her = _rank_1("her", "matrix", Mirror.HERMITIAN)
    hpr = _rank_1("hpr", "packed", Mirror.HERMITIAN)
    syr2 = _rank_2("syr2", "matrix", Mirror.SYMMETRIC)
    spr2 = _rank_2("spr2", "packed", Mirror.SYMMETRIC)
    her2 = _rank_2("her2", "matrix", Mirror.HERMITIAN)
    hpr2 = _rank_2("hpr2", "packed", Mirror.HERMITIAN)

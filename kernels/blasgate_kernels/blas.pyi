# Written by `python -m blasgate_kernels.stub`.
from collections.abc import Sequence
from typing import Literal

from pyopencl import Buffer, Event

from blasgate_kernels.annotations import OperandLike, RealLike, ScalarLike, Scalars
from blasgate_kernels.matmul import Matmul

class Blas(Matmul):
    """The BLAS on one in-order queue.

    Each routine takes its operands, as pyopencl arrays or `Operand`s, then keywords, and returns
    the event of the whole call. All accept `wait_for=`, `workspace=` and `variant=`.
    """
    def amax(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = the index, from 0, of the first largest |re x| + |im x|; result is uint32"""
    def amin(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """As amax, for the smallest"""
    def asum(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = the sum of |re x| + |im x|; result is real"""
    def axpy(
        self,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y += alpha x"""
    def axpybatched(
        self,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        alpha: Scalars = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """axpy on vectors that list their offsets, with an alpha for each"""
    def col2im(
        self,
        col: OperandLike,
        im: OperandLike,
        /,
        *,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Literal["correlation", "convolution"] = "correlation",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """im += each element of col, at the pixel that im2col takes it from"""
    def convgemm(
        self,
        im: OperandLike,
        weights: OperandLike,
        result: OperandLike,
        /,
        *,
        kernels: int,
        batch: int = 1,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Literal["correlation", "convolution"] = "correlation",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result (batch, kernels, out h, out w) = im (batch, channels, h, w) under the weights"""
    def copy(
        self,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = x; with an increment of 0, y gets the last element of x"""
    def dot(
        self,
        x: OperandLike,
        y: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = x . y"""
    def dotc(
        self,
        x: OperandLike,
        y: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = conj(x) . y"""
    def dotu(
        self,
        x: OperandLike,
        y: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = x . y"""
    def dsdot(
        self,
        x: OperandLike,
        y: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = x . y, summed in double; result is float64"""
    def gbmv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        trans: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha op(A) x + beta y"""
    def gemm(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        trans_a: Literal["n", "t", "c"] = "n",
        trans_b: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha op(A) op(B) + beta C"""
    def gemmbatched(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        alpha: Scalars = 1,
        beta: Scalars = 0,
        trans_a: Literal["n", "t", "c"] = "n",
        trans_b: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """gemm on batches that may list their offsets, with an alpha and a beta for each member"""
    def gemmstridedbatched(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        trans_a: Literal["n", "t", "c"] = "n",
        trans_b: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha op(A) op(B) + beta C"""
    def gemmtr(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        trans_a: Literal["n", "t", "c"] = "n",
        trans_b: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """gemm on one triangle of C"""
    def gemv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        trans: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha op(A) x + beta y"""
    def ger(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y', with y conjugated in gerc"""
    def gerc(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y', with y conjugated in gerc"""
    def geru(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y', with y conjugated in gerc"""
    def had(
        self,
        x: OperandLike,
        y: OperandLike,
        z: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """z = alpha x y + beta z, element by element"""
    def hbmv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def hemm(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        side: Literal["left", "right"] = "left",
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha A B + beta C, or with B A, from one triangle of A"""
    def hemv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def her(
        self,
        x: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: RealLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x x' on one triangle, for a real alpha"""
    def her2(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
    def her2k(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        alpha: ScalarLike = 1,
        beta: RealLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = P + P' + beta C on one triangle, P = alpha op(A) op(B)'; her2k's beta is real"""
    def herk(
        self,
        a: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        alpha: RealLike = 1,
        beta: RealLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha op(A) op(A)' + beta C on one triangle; herk's scalars are real"""
    def hpmv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def hpr(
        self,
        x: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: RealLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x x' on one triangle, for a real alpha"""
    def hpr2(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
    def im2col(
        self,
        im: OperandLike,
        col: OperandLike,
        /,
        *,
        image: tuple[int, int, int],
        kernel: tuple[int, int],
        pad: tuple[int, int] = (0, 0),
        stride: tuple[int, int] = (1, 1),
        dilation: tuple[int, int] = (1, 1),
        mode: Literal["correlation", "convolution"] = "correlation",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """col (channels, kernel h, kernel w, out h, out w) = the patches of im (channels, h, w)"""
    def max(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """As amax, for the largest re x"""
    def min(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """As amax, for the smallest re x"""
    def nrm2(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = the Euclidean norm of x; result is real"""
    def omatcopy(
        self,
        a: OperandLike,
        b: OperandLike,
        /,
        *,
        alpha: ScalarLike = 1,
        trans: Literal["n", "t", "c"] = "n",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """B = alpha op(A)"""
    def rot(
        self,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        c: RealLike,
        s: RealLike,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x, y = c x + s y, c y - s x for real c and s (also csrot, zdrot)"""
    def rotg(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        s: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """The rotation c, s that zeroes b; c is real"""
    def rotm(
        self,
        x: OperandLike,
        y: OperandLike,
        param: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x, y = H (x, y), with H in the five elements of param"""
    def rotmg(
        self,
        d1: OperandLike,
        d2: OperandLike,
        x1: OperandLike,
        y1: OperandLike,
        param: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """The modified rotation that zeroes y1, for rotm"""
    def rscal(
        self,
        x: OperandLike,
        /,
        *,
        alpha: RealLike,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = alpha x for a real alpha (csscal, zdscal)"""
    def sbmv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def scal(
        self,
        x: OperandLike,
        /,
        *,
        alpha: ScalarLike,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = alpha x"""
    def sdsdot(
        self,
        x: OperandLike,
        y: OperandLike,
        result: OperandLike,
        /,
        *,
        bias: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = bias + x . y, summed in double"""
    def spmv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def spr(
        self,
        x: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: RealLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x x' on one triangle, for a real alpha"""
    def spr2(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
    def sum(
        self,
        x: OperandLike,
        result: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """result = the sum of x"""
    def swap(
        self,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x, y = y, x"""
    def symm(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        side: Literal["left", "right"] = "left",
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha A B + beta C, or with B A, from one triangle of A"""
    def symv(
        self,
        a: OperandLike,
        x: OperandLike,
        y: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """y = alpha A x + beta y, from one triangle of A"""
    def syr(
        self,
        x: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: RealLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x x' on one triangle, for a real alpha"""
    def syr2(
        self,
        x: OperandLike,
        y: OperandLike,
        a: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """A += alpha x y' + conj(alpha) y x' on one triangle"""
    def syr2k(
        self,
        a: OperandLike,
        b: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = P + P' + beta C on one triangle, P = alpha op(A) op(B)'; her2k's beta is real"""
    def syrk(
        self,
        a: OperandLike,
        c: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        alpha: ScalarLike = 1,
        beta: ScalarLike = 0,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """C = alpha op(A) op(A)' + beta C on one triangle; herk's scalars are real"""
    def tbmv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A) x for a triangular A"""
    def tbsv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A)^-1 x for a triangular A"""
    def tpmv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A) x for a triangular A"""
    def tpsv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A)^-1 x for a triangular A"""
    def trmm(
        self,
        a: OperandLike,
        b: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        side: Literal["left", "right"] = "left",
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """B = alpha op(A) B or alpha B op(A) for a triangular A"""
    def trmv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A) x for a triangular A"""
    def trsm(
        self,
        a: OperandLike,
        b: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        side: Literal["left", "right"] = "left",
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        alpha: ScalarLike = 1,
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """B = alpha op(A)^-1 B or alpha B op(A)^-1 for a triangular A"""
    def trsv(
        self,
        a: OperandLike,
        x: OperandLike,
        /,
        *,
        uplo: Literal["upper", "lower"],
        trans: Literal["n", "t", "c"] = "n",
        diag: Literal["nonunit", "unit"] = "nonunit",
        wait_for: Sequence[Event] | None = None,
        workspace: Buffer | None = None,
        variant: str | None = None,
    ) -> Event:
        """x = op(A)^-1 x for a triangular A"""

"""A matrix product in the form that its kernels take, and their programs."""

import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from blasgate_kernels.families.products import tile_sides
from blasgate_kernels.plan import NOTHING, TABLE, Plan
from blasgate_kernels.programs import Program
from blasgate_kernels.views import Matrix


class Product(NamedTuple):
    """C = alpha A B' + beta C, where C's rows are contiguous. See gemm_common.cl."""

    a: Matrix
    b: Matrix
    c: Matrix
    k: int
    alpha: bytes
    beta: bytes
    listed: bool  # the plan's table has each member's scalars, and offsets to add to the views'
    first_item: int = 0  # of that table

    @property
    def table_slot(self) -> int:
        return TABLE if self.listed else NOTHING

    def values(self, parts: int = 1) -> list[bytes]:
        """The kernels' first values, for a sum that is split into `parts`."""
        sizes = struct.pack("4i", self.k, self.listed, parts, self.first_item)
        return [self.a.struct + self.b.struct + self.c.struct + sizes, self.alpha, self.beta]

    def members(self, span: range) -> Self:
        """The product for a part of the batch."""
        if self.listed:
            return self._replace(c=self.c._replace(batch=len(span)), first_item=span.start)
        return self._replace(a=self.a.members(span), b=self.b.members(span), c=self.c.members(span))


def oriented(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, *, k: int, alpha: complex, beta: complex
) -> Product:
    """C = alpha A B + beta C, or its transpose if C's columns are the contiguous lines."""
    if c.across:
        left, right, c = b.transposed(), a, c.transposed()
    else:
        left, right = a, b.transposed()
    return Product(
        a=left,
        b=right,
        c=c,
        k=k,
        alpha=plan.element.number(alpha if k else 0),
        beta=plan.element.number(beta),
        listed=bool(plan.table),
    )


def tile_program(plan: Plan, files: Sequence[str], key: str, **defines: int) -> Program:
    """The program of kernels that keep their sums in the register tile of gemm_tile.cl."""
    p = plan.parameters(key)
    rows, columns = tile_sides(p)
    return plan.program(
        ["gemm_common", "gemm_tile", *files],
        key,
        width=p.VW if plan.element.parts == 1 else 1,
        MT=rows,
        NT=columns,
        packed="real",
        **defines,
    )

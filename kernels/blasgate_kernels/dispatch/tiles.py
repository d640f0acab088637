"""A matrix product in the form that its kernels take, and their programs."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from blasgate_kernels.families.products import UNPACK_WPT, tile_sides
from blasgate_kernels.plan import NOTHING, TABLE, WORKSPACE, Plan, Value, ceil_div
from blasgate_kernels.programs import Program
from blasgate_kernels.scalars import ZERO, Scalar
from blasgate_kernels.views import Matrix
from blasgate_params.values import ParameterSet

_PARTS_PER_SLICE, _MOST_SLICES = 8, 16


class Product(NamedTuple):
    """C = alpha A B' + beta C, where C's rows are contiguous. See gemm_common.cl."""

    a: Matrix
    b: Matrix
    c: Matrix
    k: int
    alpha: Scalar
    beta: Scalar
    listed: bool  # the plan's table has each member's scalars, and offsets to add to the views'
    first_item: int = 0  # of that table
    c_step: int = 1  # between the elements of one of C's rows

    @property
    def table_slot(self) -> int:
        return TABLE if self.listed else NOTHING

    def values(self, parts: int = 1) -> list[Value]:
        """The kernels' first values, for a sum that is split into `parts`."""
        sizes = struct.pack("5i", self.k, self.listed, parts, self.first_item, self.c_step)
        return [self.a.struct + self.b.struct + self.c.struct + sizes, self.alpha, self.beta]

    def members(self, span: range) -> Self:
        """The product for a part of the batch."""
        if self.listed:
            return self._replace(c=self.c._replace(batch=len(span)), first_item=span.start)
        return self._replace(a=self.a.members(span), b=self.b.members(span), c=self.c.members(span))


def oriented(
    plan: Plan, a: Matrix, b: Matrix, c: Matrix, *, k: int, alpha: Scalar, beta: Scalar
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
        alpha=alpha if k else ZERO,
        beta=beta,
        listed=bool(plan.table),
    )


def tile_program(plan: Plan, files: Sequence[str], key: str, **defines: int) -> Program:
    """The program of kernels that keep their sums in the register tile of gemm_tile.cl."""
    p = ParameterSet(vars(plan.parameters(key)) | defines)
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


def launch_unpack(plan: Plan, program: Program, job: Product, *, parts: int, partials: int) -> None:
    """Adds up the parts of a split sum, which lie in the workspace from `partials` on."""
    group = int(dict(program.defines)["UNPACK_WGS"])
    slices = math.gcd(group, 1 << (parts // _PARTS_PER_SLICE).bit_length(), _MOST_SLICES)
    across = 1 if group == 1 else ceil_div(job.c.length, group // slices * UNPACK_WPT)
    plan.launch(
        program,
        "gemm_unpack",
        groups=(across, job.c.lines, job.c.batch),
        group_size=(group,),
        slots=[job.c.slot, WORKSPACE, job.table_slot],
        values=[*job.values(parts), partials, slices],
    )

"""Cuts large operands into blocks, so that judging them takes little memory beyond their own."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from typing import NamedTuple

import numpy as np

from blasgate_golden.arguments import Args, DenseArgs
from blasgate_golden.data import Inputs
from blasgate_golden.precisions import Array
from blasgate_golden.routine import Outputs

BLOCK_ELEMENTS = 1 << 17  # of all operands together; so many stay in a core's cache


class Cut(NamedTuple):
    """A dimension along which operands are cut."""

    dimension: str
    axes: Mapping[str, int]  # of each operand that has it
    length: int
    step: int

    def parts(self) -> Iterator[slice]:
        return (slice(start, start + self.step) for start in range(0, self.length, self.step))

    def of(self, arrays: Mapping[str, Array], part: slice) -> dict[str, Array]:
        """Views of one block of each of these operands."""
        return {
            name: array[(*[slice(None)] * self.axes[name], part)] if name in self.axes else array
            for name, array in arrays.items()
        }

    def inputs(self, whole: Inputs, part: slice) -> Inputs:
        block = copy(whole)
        block.dense = self.of(whole.dense, part)
        if whole.solution is not None:
            name = whole.case.routine.operands[-1].name
            block.solution = self.of({name: whole.solution}, part)[name]
        if self.dimension == "batch" and whole.case.routine.batching == "listed":
            block.scalars = {name: values[part] for name, values in whole.scalars.items()}
        return block


def _axes(inputs: Inputs, dimension: str) -> dict[str, int]:
    """Each operand's axis that is this dimension. None have one if any has it in another way."""
    args = vars(inputs.case.args)
    if dimension == "batch" and inputs.case.routine.batching:
        return dict.fromkeys(inputs.placed, 0)
    longer, axes = Args.from_dict(args | {dimension: args[dimension] + 1}), {}
    for name, placement in inputs.placed.items():
        growth = np.subtract(placement.operand.shape(longer), placement.member_shape)
        if not growth.any():
            continue
        is_one_element = placement.operand.written and placement.step == 0
        if growth.sum() != 1 or placement.mask is not None or is_one_element:
            return {}
        axes[name] = int(growth.argmax()) + (placement.batch is not None)
    return axes


def find_cut(inputs: Inputs, *, through_outputs: bool) -> Cut | None:
    """The best way to cut large inputs: through the outputs, or else through a sum."""
    total = sum([dense.size for dense in inputs.dense.values()])
    routine = inputs.case.routine
    if total <= 2 * BLOCK_ELEMENTS or routine.window_factors or routine.ranking:
        return None
    output = next(operand.name for operand in routine.operands if operand.written)
    cuts = []
    for dimension in routine.dimensions:
        axes = _axes(inputs, dimension)
        if not axes or (output in axes) != through_outputs:
            continue
        length = next(inputs.dense[name].shape[axis] for name, axis in axes.items())
        cut_elements = sum(inputs.dense[name].size for name in axes)
        # Each block converts the other operands anew, so it is no smaller than they are.
        wanted = max(BLOCK_ELEMENTS, total - cut_elements)
        if cut_elements > 2 * wanted:
            cuts.append(Cut(dimension, axes, length, max(length * wanted // cut_elements, 1)))
    return max(cuts, key=lambda cut: cut.length / cut.step, default=None)


def summed(
    inputs: Inputs,
    arguments: Callable[[Inputs], DenseArgs],
    reference: Callable[[DenseArgs], Outputs],
) -> Outputs:
    """What a reference gives. A long sum is added up block by block."""
    cut = find_cut(inputs, through_outputs=False)
    if cut is None:
        return reference(arguments(inputs))
    totals: Outputs = {}
    for part in cut.parts():
        args = arguments(cut.inputs(inputs, part))
        if totals:  # the first block has all that is no part of the sum
            args.bias = 0
            for name in (o.name for o in inputs.case.routine.operands if o.role == "sum"):
                setattr(args, name, np.zeros_like(getattr(args, name)))  # 0 * inf would be NaN
        combine = inputs.case.routine.combine
        totals = {
            name: combine(totals[name], values) if totals else values
            for name, values in reference(args).items()
        }
    return totals

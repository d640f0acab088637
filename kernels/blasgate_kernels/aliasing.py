"""Refuses a call whose output or workspace shares memory with another of its operands."""

from collections.abc import Sequence
from itertools import combinations

from blasgate_kernels.arguments import Access, Use
from blasgate_kernels.errors import BlasError
from blasgate_kernels.memory import Memory
from blasgate_kernels.operands import Operand
from blasgate_kernels.regions import Region, coincide, overlap, region_of
from blasgate_kernels.views import dense

_MAX_REMEMBERED = 64


class AliasCheck:
    """The check for one plan. It remembers the relative places of buffers that have passed."""

    def __init__(self, routine: str, uses: Sequence[Use], *, elementwise: bool) -> None:
        self._routine = routine
        self._uses = uses
        self._elementwise = elementwise
        self._pairs = [
            (first, second)
            for first, second in combinations(uses, 2)
            if first.access is not Access.READ or second.access is not Access.READ
        ]
        self._passed: set[tuple[int, int, int]] = set()

    def check_operands(self, operands: Sequence[Operand]) -> None:
        for first, second in self._pairs:
            first_slot, second_slot = first.view.slot, second.view.slot
            if operands[first_slot].allocation != operands[second_slot].allocation:
                continue
            distance = operands[second_slot].origin - operands[first_slot].origin
            earlier = operands[first_slot if distance >= 0 else second_slot].geometry
            if abs(distance) >= earlier.capacity * earlier.item_size:
                continue  # not even the buffers meet
            placement = (first_slot, second_slot, distance)
            if placement not in self._passed:
                self._check_pair(first, second, distance)
                if len(self._passed) >= _MAX_REMEMBERED:
                    self._passed.clear()
                self._passed.add(placement)

    def check_workspace(self, operands: Sequence[Operand], workspace: Memory, size: int) -> None:
        """Checks all of the workspace, so that the answer does not depend on the kernels chosen."""
        for use in self._uses:
            operand = operands[use.view.slot]
            if operand.allocation != workspace.allocation:
                continue
            all_bytes = dense(slot=0, offset=0, rows=1, columns=size)
            scratch = Region(all_bytes, item_size=1, origin=workspace.origin)
            if overlap(scratch, region_of(use.view, use.item_size, operand.origin)):
                raise BlasError(f"{self._routine}: workspace overlaps {use.name}")

    def _check_pair(self, first: Use, second: Use, distance: int) -> None:
        """Checks two operands, of which the second's buffer starts `distance` bytes later."""
        first_region = region_of(first.view, first.item_size)
        second_region = region_of(second.view, second.item_size, distance)
        if self._elementwise and coincide(first_region, second_region):
            return
        if overlap(first_region, second_region):
            output, other = (first, second) if second.access is Access.READ else (second, first)
            raise BlasError(f"{self._routine}: the output {output.name} overlaps {other.name}")

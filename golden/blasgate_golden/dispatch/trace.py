"""An expected dispatch: the launches in order, and the decisions that led to them."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from blasgate_params.values import ParameterSet

# The parameters in effect, by family, or by `Family.shape` where shape classes have their own.
Parameters = Mapping[str, Mapping[str, int]]


class Expected(NamedTuple):
    kernel: str
    family: str  # whose parameters it must have been built with, or ""


class Decision(NamedTuple):
    variant: str
    conditions: Mapping[str, bool]  # the variant is taken if all hold


class Trace:
    """What a dispatch model records as it follows one call."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.launches: list[Expected] = []
        self.decisions: list[Decision] = []
        self.consulted: set[str] = set()  # the families that decide or build anything in this call

    def __getitem__(self, family: str) -> ParameterSet:
        self.consulted.add(family)
        return ParameterSet(self.parameters[family])

    def launch(self, kernel: str, family: str = "") -> None:
        """`family` is the name of the one whose parameters the kernel must have been built with."""
        self.launches.append(Expected(kernel, family))
        if family:
            self.consulted.add(family)

    def takes(self, variant: str, conditions: Mapping[str, bool]) -> bool:
        """Whether all of a variant's conditions hold. Records them, for generation and reports."""
        self.decisions.append(Decision(variant, conditions))
        return all(conditions.values())

    @property
    def kernels(self) -> tuple[str, ...]:
        return tuple(launch.kernel for launch in self.launches)

    @cached_property
    def branches(self) -> frozenset[tuple[str, str, bool]]:
        """Of a call that has been followed to its end."""
        return frozenset(
            (variant, condition, bool(holds))
            for variant, conditions in self.decisions
            for condition, holds in conditions.items()
        )


def ceil_to(value: int, step: int) -> int:
    return (value + step - 1) // step * step

"""A kernel family: parameters that are tuned together, their rules, and how to reach them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from blasgate_params.elements import Element
from blasgate_params.identity import Limits
from blasgate_params.values import ParameterSet, Values

Space = Mapping[str, Sequence[int]]


@dataclass(frozen=True)
class Family:
    name: str
    # The values worth trying. Others are valid too, up to `headroom` times the largest.
    space: Space
    _: KW_ONLY
    headroom: int = 4
    precisions: str = "hsdcz"
    # Classes of problem shape that may have rows of their own.
    shapes: tuple[str, ...] = ()
    kernels: tuple[str, ...] = ()
    # The last resort, for a device that no row of a database fits.
    defaults: Values = field(default_factory=dict)

    # Parameters that came after version 1 of the files, with the values of a row that lacks them.
    added: Values = field(default_factory=dict)

    # Each rule's text, and whether it holds.
    rules: Callable[[ParameterSet, Element], Mapping[str, bool]] = lambda p, element: {}
    work_group: Callable[[ParameterSet], int] = lambda p: 1
    local_memory: Callable[[ParameterSet, Element], int] = lambda p, element: 0
    # Whether a device with these limits ever uses the family, in this precision.
    runs_on: Callable[[Limits, str], bool] = lambda limits, precision: True

    # It chooses between paths on the host, and has no kernel of its own.
    is_threshold: bool = False
    # The values of other families that make small calls reach this one.
    forces: Mapping[str, Values] = field(default_factory=dict)
    # Tile sizes, vector widths and thresholds, around which behaviour changes.
    edges: Callable[[ParameterSet], Iterable[int]] = lambda p: ()
    # The parameter that picks among kernels, if there is one.
    implementation: str = ""
    # The two sides of a tile, if they may differ.
    tiles: Callable[[ParameterSet], tuple[int, int]] | None = None
    # Conditions on several parameters, for which kernels have code of their own.
    relations: Callable[[ParameterSet], Iterable[bool]] | None = None
    # The covering set: how many parameter sets it has, and from which quick-to-build values.
    set_count: int = 2
    quick_space: Space = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        """`Gemm`, then `Gemm.small` and so on."""
        return [self.name, *(f"{self.name}.{shape}" for shape in self.shapes)]

    def out_of_range(self, values: Values) -> list[str]:
        found = []
        for name, value in values.items():
            choices = self.space.get(name)
            if choices is None:
                found.append(f"{name} is none of its parameters ({', '.join(self.space)})")
                continue
            low = min(*choices, 1)
            high = 1 if set(choices) == {0, 1} else self.headroom * max(choices)
            if not low <= value <= high:
                found.append(f"{name}={value} is outside {low} to {high}")
        return found

    def violations(
        self, values: Values, element: Element, limits: Limits | None = None
    ) -> list[str]:
        """Why these values cannot be used, on any device or on one with these limits."""
        found = self.out_of_range(values)
        found += [f"{name} is missing" for name in self.space if name not in values]
        if found:
            return found
        p = ParameterSet(values)
        found = [f"needs {rule}" for rule, holds in self.rules(p, element).items() if not holds]
        if limits and (size := self.work_group(p)) > limits.work_group:
            found.append(f"a work-group of {size} exceeds the device's {limits.work_group}")
        if limits and (size := self.local_memory(p, element)) > limits.local_memory:
            found.append(f"{size} bytes of local memory exceed the device's {limits.local_memory}")
        return found


def powers(low: int, high: int) -> tuple[int, ...]:
    return tuple(1 << shift for shift in range(low.bit_length() - 1, high.bit_length()))


def powers_of_two(p: ParameterSet, *names: str) -> dict[str, bool]:
    return {f"{name} to be a power of two": getattr(p, name).bit_count() == 1 for name in names}


def vector_widths(p: ParameterSet, *names: str, most: int = 16) -> dict[str, bool]:
    return {
        f"{name} to be a power of two up to {most}": getattr(p, name) in powers(1, most)
        for name in names
    }

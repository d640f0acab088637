"""A kernel family: parameters that are tuned together, and the rules that they must obey."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace

from blasgate_kernels.elements import Element
from blasgate_kernels.identity import Limits

Values = Mapping[str, int]


@dataclass(frozen=True)
class Family:
    name: str
    # The values worth trying. Others are valid too, up to `headroom` times the largest.
    space: Mapping[str, Sequence[int]]
    rules: Callable[[SimpleNamespace, Element], Mapping[str, bool]] = lambda p, element: {}
    work_group: Callable[[SimpleNamespace], int] = lambda p: 1
    local_memory: Callable[[SimpleNamespace, Element], int] = lambda p, element: 0
    # Classes of problem shape that may have rows of their own.
    shapes: tuple[str, ...] = ()
    precisions: str = "hsdcz"
    headroom: int = 4

    @property
    def keys(self) -> list[str]:
        """`Gemm`, then `Gemm.small` and so on."""
        return [self.name, *(f"{self.name}.{shape}" for shape in self.shapes)]

    def out_of_range(self, values: Values) -> list[str]:
        found = []
        for name, value in values.items():
            if (choices := self.space.get(name)) is None:
                found.append(f"{name} is none of its parameters ({', '.join(self.space)})")
                continue
            low = min(*choices, 1)
            high = 1 if set(choices) == {0, 1} else self.headroom * max(choices)
            if not low <= value <= high:
                found.append(f"{name}={value} is outside {low} to {high}")
        return found

    def problems(self, values: Values, element: Element, limits: Limits | None = None) -> list[str]:
        """Why these values cannot be used, on any device or on one with these limits."""
        found = self.out_of_range(values)
        found += [f"{name} is missing" for name in self.space if name not in values]
        if found:
            return found
        p = SimpleNamespace(**values)
        found = [f"needs {rule}" for rule, holds in self.rules(p, element).items() if not holds]
        if limits and (size := self.work_group(p)) > limits.work_group:
            found.append(f"a work-group of {size} exceeds the device's {limits.work_group}")
        if limits and (size := self.local_memory(p, element)) > limits.local_memory:
            found.append(f"{size} bytes of local memory exceed the device's {limits.local_memory}")
        return found


def powers(low: int, high: int) -> tuple[int, ...]:
    return tuple(1 << shift for shift in range(low.bit_length() - 1, high.bit_length()))


def powers_of_two(p: SimpleNamespace, *names: str) -> dict[str, bool]:
    return {f"{name} to be a power of two": getattr(p, name).bit_count() == 1 for name in names}


def vector_widths(p: SimpleNamespace, *names: str, most: int = 16) -> dict[str, bool]:
    return {
        f"{name} to be a power of two up to {most}": getattr(p, name) in powers(1, most)
        for name in names
    }


def format_values(values: Values, separator: str = " ") -> str:
    return separator.join(f"{name}={value}" for name, value in sorted(values.items()))

"""The values of one kernel family's parameters."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

Values = Mapping[str, int]


class ParameterSet:
    """Values as attributes, so that a rule reads like its kernel: `p.WGS * p.WPT`."""

    def __init__(self, values: Values) -> None:
        self.__dict__.update(values)

    def __getitem__(self, name: str) -> int:
        value: int = self.__dict__[name]
        return value

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> int: ...


def format_values(values: Values) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(values.items()))


def family_of(key: str) -> str:
    """The family of a key, which is `Family` or `Family.shape`."""
    return key.partition(".")[0]

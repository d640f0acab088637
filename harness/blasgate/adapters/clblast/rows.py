"""A build's row of parameters for one family, whatever it has renamed, added or removed."""

from collections.abc import Callable, Mapping
from difflib import SequenceMatcher
from itertools import product

from blasgate_params.family import Family
from blasgate_params.values import Values


def _own_names(macros: Values, is_enough: Callable[[Values], bool]) -> list[str]:
    """The family's among a program's macros: an override is refused if it lacks one of them."""
    if not is_enough(macros):
        return []
    return [
        name
        for name in macros
        if not is_enough({other: value for other, value in macros.items() if other != name})
    ]


def _paired(ours: list[str], theirs: list[str]) -> dict[str, str]:
    """Each name that is gone with the new one that is most like it."""
    pairs: dict[str, str] = {}
    by_likeness = sorted(product(ours, theirs), key=lambda p: -SequenceMatcher(None, *p).ratio())
    for our_name, their_name in by_likeness:
        if our_name not in pairs and their_name not in pairs.values():
            pairs[our_name] = their_name
    return pairs


class BuildRow:
    def __init__(self, family: Family, macros: Values, is_enough: Callable[[Values], bool]) -> None:
        """`macros` are those of a program that was built with the row."""
        self._macros, self._is_enough = macros, is_enough
        self._spelling: Mapping[str, str] = {name: name for name in family.space}
        if not (family.space.keys() <= macros.keys() and is_enough(self.spelled_from(macros))):
            theirs = _own_names(macros, is_enough) or [n for n in family.space if n in macros]
            gone = [name for name in family.space if name not in theirs]
            new = [name for name in theirs if name not in family.space]
            self._spelling = {name: name for name in theirs if name in family.space}
            self._spelling |= _paired(gone, new)
        # A parameter that is no more keeps a value, since the rules and the model ask for it.
        self.values = {name: choices[0] for name, choices in family.space.items()}
        self.values |= {ours: macros[theirs] for ours, theirs in self._spelling.items()}

    def spelled_from(self, values: Values) -> Values:
        """The values under the build's own names."""
        return {theirs: values[ours] for ours, theirs in self._spelling.items()}

    def whole(self, values: Values) -> Values:
        """As `override`, with no other names. Finding them leaves the build's own row in effect."""
        added = {name: self._macros[name] for name in _own_names(self._macros, self._is_enough)}
        return {**added, **self.spelled_from(values)}

    def override(self, values: Values) -> Values:
        """CLBlast wants every parameter of the family, and passes over names that are none."""
        return {**self._macros, **self.spelled_from(values)}

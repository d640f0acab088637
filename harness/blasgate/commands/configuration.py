"""A command's options: its flags, over `[tool.blasgate]` of pyproject.toml, over the defaults."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from blasgate.commands.flags import ALL_OPTIONS, Flag, Form, Options, flags_of
from blasgate.errors import BlasgateError
from blasgate.files import read_toml
from blasgate.libraries import naming

# A flag that says what to run replaces these of the file, which would have it run something else.
_REPLACES = {
    "case": ("routine", "precision", "shape", "cases"),
    "routine": ("case", "shape"),
    "precision": ("case", "shape"),
    "tier": ("case",),
    "shape": ("case",),
    "baselines": ("against", "against_set"),
    "save": ("against", "against_set"),
}


def _converted(flag: Flag, value: Any) -> Any:
    if flag.form is Form.LIST and isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    elif flag.repeats:
        parts = value if isinstance(value, list | tuple) else [value]
        value = [str(part) if isinstance(part, Path) else part for part in parts]
    elif isinstance(value, Path) or (flag.form is Form.LIST and isinstance(value, int)):
        value = str(value)
    value = msgspec.convert(value, flag.type, strict=False)
    if flag.choices:
        value = value.strip().lower()
        if value not in flag.choices:
            raise ValueError(f"must be {', '.join(flag.choices[:-1])} or {flag.choices[-1]}")
    if flag.bounds and not flag.bounds[0] <= value <= flag.bounds[1]:
        raise ValueError(f"must be from {flag.bounds[0]:g} to {flag.bounds[1]:g}")
    return value


def _checked(source: str, values: Mapping[str, Any], flags: Iterable[Flag]) -> dict[str, Any]:
    by_name, checked = {flag.name: flag for flag in flags}, {}
    for key, value in values.items():
        name = key.lower().replace("-", "_")
        if name not in by_name:
            hint = "".join(
                f"; did you mean `{near}`?" for near in get_close_matches(name, by_name, 1)
            )
            raise BlasgateError(f"{source}: unknown field `{key}`{hint}")
        if name in checked:
            raise BlasgateError(f"{source}: `{name}` is given twice")
        try:
            checked[name] = _converted(by_name[name], value)
        except (ValueError, msgspec.ValidationError) as error:
            raise BlasgateError(f"{source}: {name} {error}, not {value!r}") from None
    return checked


def _named(table: Any, *names: str) -> list[Any]:
    """The values under these keys, whatever their letter case and separators."""
    items = table.items() if isinstance(table, dict) else ()
    return [value for key, value in items if re.sub(r"[-_ ]", "", key.lower()) in names]


def _own_table(path: Path) -> dict[str, Any] | None:
    document = read_toml(path, dict[str, Any])
    tables = [table for tool in _named(document, "tool") for table in _named(tool, "blasgate")]
    misplaced = [_named(table, "blasgate") for table in (document, *_named(document, "tools"))]
    if any(misplaced) or len(tables) > 1 or not all(isinstance(t, dict) for t in tables):
        raise BlasgateError(f"{path}: blasgate's settings go into one table, [tool.blasgate]")
    return tables[0] if tables else None


def _located(flag: Flag, value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        return tuple(_located(flag, part, folder) for part in value)
    if flag.name == "known" and value == "none":
        return value
    if value and flag.form is Form.SUBJECT:
        return naming.located(value, folder)
    return str(folder / value) if value and flag.form in (Form.INPUT, Form.OUTPUT) else value


def _project_values() -> dict[str, Any]:
    """From the nearest pyproject.toml that has the table. Its paths are relative to it."""
    every = (flag for options in ALL_OPTIONS for flag in flags_of(options))
    flags = {flag.name: flag for flag in every if flag.stands}
    here = Path.cwd()
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and (table := _own_table(path)) is not None:
            values = _checked(f"{path} [tool.blasgate]", table, flags.values())
            return {name: _located(flags[name], value, folder) for name, value in values.items()}
    return {}


def load_options[T: Options](options: type[T], given: Mapping[str, Any]) -> T:
    """`given` holds flags by name, of which None and () count as not given."""
    flags = list(flags_of(options))
    present = {name: value for name, value in given.items() if value is not None and value != ()}
    own = _checked("arguments", present, flags)
    replaced = {other for name in own for other in _REPLACES.get(name, ())}
    wanted = {flag.name for flag in flags if flag.stands} - replaced - own.keys()
    defaults = {name: value for name, value in _project_values().items() if name in wanted}
    return options(**defaults, **own, from_project=frozenset(defaults))

"""The keys of a description and their types."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from blasgate.adapters.kernel.lines import Lines
from blasgate.errors import BlasgateError, near_match
from blasgate.files import decode, read_bytes

VERSION = 1
MAX_BYTES, MAX_ITEMS = 64 << 10, 256
_Expression = str | int
_Expressions = Annotated[list[_Expression], msgspec.Meta(max_length=MAX_ITEMS)]
_Grid = Annotated[list[_Expression], msgspec.Meta(min_length=1, max_length=3)]
_Value = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Parameter(msgspec.Struct):
    default: _Value
    values: Annotated[list[_Value], msgspec.Meta(max_length=MAX_ITEMS)] = []
    min: _Value | None = None
    max: _Value | None = None


class File(msgspec.Struct, kw_only=True):
    version: int
    routine: str
    precisions: str | list[str] = ""
    source: str
    kernel: str
    arguments: _Expressions
    global_size: _Grid
    local_size: _Grid | None = None
    supports: _Expressions | str = []
    constraints: _Expressions | str = []
    local_memory: _Expression | None = None
    shapes: Annotated[list[str], msgspec.Meta(max_length=MAX_ITEMS)] | str = []
    tuning: str = ""
    parameters: dict[str, dict[str, Any]] = {}
    defines: dict[str, _Expression] = {}
    contract: dict[str, Any] = {}


def converted[T: msgspec.Struct](
    table: Mapping[str, Any], schema: type[T], lines: Lines, *within: str
) -> T:
    """Keys may have any letter case. Each mistake names its line."""
    fields = {field.name: field for field in msgspec.structs.fields(schema)}
    values: dict[str, Any] = {}
    for key, value in table.items():
        name, place = key.lower().replace("-", "_"), lines.place(*within, key)
        if name not in fields:
            hint = near_match(name, fields) or f"; there are {', '.join(fields)}"
            raise BlasgateError(f"{place}: there is no key {key!r}{hint}")
        if name in values:
            raise BlasgateError(f"{place}: {name} is given twice")
        try:
            values[name] = msgspec.convert(value, fields[name].type, strict=False)
        except msgspec.ValidationError as error:
            cause = re.sub(r" - at `.*`", "", str(error))
            raise BlasgateError(f"{place}: {key}: {cause}") from None
    if missing := [name for name, field in fields.items() if field.required and name not in values]:
        raise BlasgateError(f"{lines.place(*within)}: it lacks {', '.join(missing)}")
    return schema(**values)


def read_file(path: Path) -> tuple[File, Lines]:
    content = read_bytes(path, MAX_BYTES)
    table = decode(str(path), content, tomllib.loads, dict[str, Any], VERSION)
    lines = Lines(path, content.decode("utf-8-sig"))
    # TOML gives a key to the last table above it, which is easily overlooked.
    for name in ("parameters", "defines"):
        inner = table.get(name)
        for key, value in inner.items() if isinstance(inner, dict) else ():
            if key in File.__struct_fields__:
                raise BlasgateError(f"{lines.place(name, key)}: {key} belongs above [{name}]")
            if name == "parameters" and not isinstance(value, dict):
                example = f"{key} = {{ default = 8, values = [4, 8, 16] }}"
                raise BlasgateError(f"{lines.place(name, key)}: a parameter reads {example}")
    return converted(table, File, lines), lines

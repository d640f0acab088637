"""Checks parsed TOML or JSON against a schema, as people write it."""

from typing import Any

import msgspec


def checked[T](data: Any, schema: type[T], version: int = 0) -> T:
    """Numbers may be strings. The version comes first, since another one has another schema."""
    if version and isinstance(data, dict):
        found = data.get("version")
        if found is None or msgspec.convert(found, int, strict=False) != version:
            stated = "no version" if found is None else f"version {found}"
            raise ValueError(f"has {stated}, and this release reads version {version}")
    return msgspec.convert(data, schema, strict=False)


def is_litter(file_name: str) -> bool:
    """Whether macOS or Emacs left this file beside the one that it is named after."""
    return file_name.startswith(("._", ".#"))

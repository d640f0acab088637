"""The libraries under test. Nothing outside an adapter knows which one it has."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from blasgate.errors import BlasgateError

if TYPE_CHECKING:
    from blasgate.libraries.interface import Library

ENTRY_POINTS = "blasgate.libraries"


@cache
def load_library(name: str, database: str = "") -> "Library":
    """`name` is builtin, clblast, a CLBlast build's path, an entry point or `module:Class`."""
    if name.lower() == "builtin":
        from blasgate.adapters.builtin.adapter import Builtin

        return Builtin(database)
    if name.lower() == "clblast" or "/" in name or Path(name).is_file():
        from blasgate.adapters.clblast.adapter import CLBlast

        if database:
            raise BlasgateError("--database is not for CLBlast, which has its own built in")
        return CLBlast("" if name.lower() == "clblast" else name)
    from importlib.metadata import EntryPoint, entry_points

    added = entry_points(group=ENTRY_POINTS)
    if name not in added.names and ":" not in name:
        known = ", ".join(["builtin", "clblast", *added.names])
        raise BlasgateError(f"there is no library {name!r}; give {known} or a CLBlast build's path")
    try:
        adapter = (EntryPoint(name, name, ENTRY_POINTS) if ":" in name else added[name]).load()
    except (ImportError, AttributeError, ValueError, AssertionError) as error:
        raise BlasgateError(f"the adapter {name!r} cannot be loaded: {error}") from None
    library: Library = adapter(database) if database else adapter()
    return library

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
    """`name` is builtin, clblast, the path of a CLBlast build, or an entry point's name."""
    if name.lower() == "builtin":
        from blasgate.libraries.builtin.adapter import Builtin

        return Builtin(database)
    if name.lower() == "clblast" or "/" in name or Path(name).is_file():
        from blasgate.libraries.clblast.adapter import CLBlast

        return CLBlast("" if name.lower() == "clblast" else name)
    from importlib.metadata import entry_points

    added = entry_points(group=ENTRY_POINTS)
    if name not in added.names:
        known = ", ".join(["builtin", "clblast", *added.names])
        raise BlasgateError(f"there is no library {name!r}; give {known} or a CLBlast build's path")
    library: Library = added[name].load()()
    return library

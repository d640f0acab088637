"""A subject: the adapter that stands for a library, with the place where that library is."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from blasgate.errors import BlasgateError, describe_unexpected
from blasgate.libraries.interface import Library

ENTRY_POINTS = "blasgate.libraries"
_ADAPTER_FOR_PATHS = "clblast"


@dataclass(frozen=True)
class Subject:
    name: str  # as the user gave it
    adapter: str  # module:Class
    location: str = ""
    database: str = ""

    @classmethod
    def named(cls, name: str, database: str = "") -> "Subject":
        """`name` is an entry point, `module:Class`, or the path of a shared library."""
        adapters = {point.name.lower(): point.value for point in entry_points(group=ENTRY_POINTS)}
        if name.lower() in adapters:
            return cls(name, adapters[name.lower()], database=database)
        if "/" in name or Path(name).is_file():
            return cls(name, adapters[_ADAPTER_FOR_PATHS], location=name, database=database)
        if ":" in name:
            return cls(name, name, database=database)
        known = ", ".join(sorted(adapters))
        raise BlasgateError(f"there is no library {name!r}; give {known} or a CLBlast build's path")

    @cached_property
    def library(self) -> Library:
        try:
            adapter = resolve_name(self.adapter)
        except Exception as error:
            missing = isinstance(error, ImportError | AttributeError | ValueError)
            cause = error if missing else describe_unexpected(error)
            raise BlasgateError(f"the adapter {self.name!r} cannot be loaded: {cause}") from error
        if not (isinstance(adapter, type) and issubclass(adapter, Library)):
            raise BlasgateError(f"{self.name!r} is no subclass of blasgate's Library")
        given = {"location": self.location, "database": self.database}
        arguments = {name: value for name, value in given.items() if value}
        if "database" in arguments and "database" not in inspect.signature(adapter).parameters:
            raise BlasgateError(f"--database is not for {self.name}, which reads none when it runs")
        return adapter(**arguments)

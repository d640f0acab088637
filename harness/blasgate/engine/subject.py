"""A subject: the adapter that stands for a library, with the place where that library is."""

import inspect
import mmap
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name

from blasgate.engine import expectations, revisions
from blasgate.engine.accepted_dispatch import AcceptedDispatch
from blasgate.errors import BlasgateError, describe_unexpected
from blasgate.files import digest_of
from blasgate.libraries.contracts import amended_by_file
from blasgate.libraries.interface import Library
from blasgate.libraries.naming import REVISION_PREFIX, adapter_file, split_location
from blasgate.libraries.validation import mistakes_in, mistakes_in_tunables

ENTRY_POINTS = "blasgate.libraries"
_CLBLAST_SYMBOL = b"\0CLBlastOverrideParameters\0"


def _adapter_for(path: Path) -> str:
    """The entry point that takes this file."""
    if path.suffix.lower() == ".toml":
        return "kernel"
    # If the file cannot be read, the adapter says why.
    with suppress(OSError, ValueError), path.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if content.find(_CLBLAST_SYMBOL) >= 0:
            return "clblast"
    return "cblas"


def _is_adapter(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Library)


def _from_file(path: Path, name: str) -> object:
    """The class of this name, or else the file's one adapter. It may import its neighbours."""
    module_name = f"blasgate_adapter_{digest_of(str(path.resolve()))}"
    spec = spec_from_file_location(module_name, path.absolute())
    assert spec and spec.loader
    if str(path.absolute().parent) not in sys.path:
        sys.path.append(str(path.absolute().parent))
    module = sys.modules[module_name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    own = {
        key: value
        for key, value in vars(module).items()
        if _is_adapter(value) and value.__module__ == module_name
    }
    if name in vars(module):
        return vars(module)[name]
    if len(own) == 1 and not name:
        return next(iter(own.values()))
    choices = " or ".join(f"{path}:{key}" for key in own)
    raise ValueError(f"give {choices}" if own else "it has no subclass of Library")


@dataclass(frozen=True)
class Subject:
    name: str  # as the user gave it
    adapter: str  # module:Class, FILE.py or FILE.py:Class
    location: str = ""
    database: str = ""
    contract: str = ""  # a file that amends the adapter's
    known: str = expectations.NO_FILE  # the project's expectations; if empty, the usual file
    repo: str = "."  # of revisions

    @classmethod
    def named(
        cls,
        name: str,
        database: str = "",
        contract: str = "",
        known: str = expectations.NO_FILE,
        *,
        repo: str = ".",
    ) -> "Subject":
        """`name` is an adapter, with any location after an @, or the path of a library's file."""
        adapters = {point.name.lower(): point.value for point in entry_points(group=ENTRY_POINTS)}
        adapter, location = split_location(name)
        if name.startswith(REVISION_PREFIX):
            folder = revisions.exported(repo, name.removeprefix(REVISION_PREFIX))
            adapter, location = adapters["git"], str(folder)
        elif adapter.lower() in adapters:
            adapter = adapters[adapter.lower()]
        elif adapter_file(adapter):
            pass
        elif "/" in adapter or Path(adapter).is_file() or adapter.lower().endswith(".toml"):
            adapter, location = adapters[_adapter_for(Path(name))], name
        elif ":" not in adapter:
            raise BlasgateError(
                f"there is no library {name!r}; give {', '.join(sorted(adapters.keys() - {'git'}))}"
                ", git:REVISION, or the path of a shared library, of a kernel's .toml or of an "
                "adapter's .py"
            )
        return cls(name, adapter, location, database, contract, known, repo)

    def _adapter_class(self) -> type[Library]:
        try:
            file = adapter_file(self.adapter)
            adapter = _from_file(*file) if file else resolve_name(self.adapter)
        except Exception as error:
            missing = isinstance(error, ImportError | AttributeError | ValueError | OSError)
            cause = error if missing else describe_unexpected(error)
            raise BlasgateError(f"the adapter {self.name!r} cannot be loaded: {cause}") from error
        if not (isinstance(adapter, type) and issubclass(adapter, Library)):
            raise BlasgateError(f"{self.name!r} is no subclass of blasgate's Library")
        return adapter

    def _require_none(self, mistakes: Iterator[str]) -> None:
        if mistake := next(mistakes, ""):
            raise BlasgateError(f"the adapter {self.name!r} is faulty: {mistake}")

    @cached_property
    def library(self) -> Library:
        adapter = self._adapter_class()
        given = {"location": self.location, "database": self.database}
        arguments = {name: value for name, value in given.items() if value}
        parameters = inspect.signature(adapter).parameters
        if "database" in arguments and "database" not in parameters:
            raise BlasgateError(
                f"--database is not for {self.name}, which reads none when it runs: "
                "its adapter's constructor takes no `database`"
            )
        if "location" in arguments and "location" not in parameters:
            raise BlasgateError(f"{self.name}: this adapter's constructor takes no `location`")
        location = parameters.get("location")
        if location and location.default is location.empty and not self.location:
            raise BlasgateError(f"{self.name} needs a location: give {self.name}@PATH")
        if self.location and self.location != self.name and not Path(self.location).exists():
            raise BlasgateError(f"{self.name}: there is no {self.location}")
        self._require_none(mistakes_in_tunables(adapter.tunables))
        library = adapter(**arguments)
        self._require_none(mistakes_in(library))
        if self.contract:
            library.contract = amended_by_file(library.contract, Path(self.contract))
        return library

    @cached_property
    def known_file(self) -> Path | None:
        """One that is named has to exist, and the usual one need not."""
        if self.known == expectations.NO_FILE:
            return None
        if self.known:
            return Path(self.known)
        usual = expectations.usual_file(self.library.name)
        return usual if usual.exists() else None

    @cached_property
    def accepted_dispatch(self) -> AcceptedDispatch:
        path = self.known_file and expectations.dispatch_file(self.known_file)
        return AcceptedDispatch(path, self.library)

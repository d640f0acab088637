"""The folder in which drivers cache compiled kernels. Runs share it, and it can be damaged."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from blasgate.backends.opencl import environment
from blasgate.errors import BlasgateError
from blasgate.files import cache_folder

_LOW_DISK_BYTES = 16 << 20


class KernelCache:
    def __init__(self, folder: Path, *, is_shared: bool) -> None:
        self.folder = folder
        # Where the user has pointed a driver's cache elsewhere, that is used, and never emptied.
        names = environment.CACHE_VARIABLES if is_shared else ()
        self._users_own = {name: os.environ[name] for name in names if os.environ.get(name)}

    @classmethod
    def shared(cls) -> "KernelCache":
        return cls(cache_folder() / "kernels", is_shared=True)

    @classmethod
    @contextmanager
    def temporary(cls) -> Iterator["KernelCache"]:
        with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as folder:
            yield cls(Path(folder), is_shared=False)

    @property
    def variables(self) -> dict[str, str]:
        return environment.cache_variables(self.folder) | self._users_own

    def generation(self) -> str:
        """A name that changes whenever anyone empties or deletes the cache."""
        marker = self.folder / "generation"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                marker.symlink_to(uuid.uuid4().hex)  # a link gets its content atomically
            return str(marker.readlink())
        except OSError:
            return ""

    def require_room(self) -> None:
        """Stops the run if a driver could not have written to its cache."""
        for folder in (self.folder, *map(Path, self._users_own.values())):
            existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
            try:
                with tempfile.TemporaryFile(dir=existing, buffering=0) as probe:
                    probe.write(bytes(1 << 16))
                is_full = shutil.disk_usage(existing).free < _LOW_DISK_BYTES
            except OSError as error:
                message = f"the kernel cache {folder} cannot be written: {error.strerror}"
                raise BlasgateError(message) from None
            if is_full:
                raise BlasgateError(f"the disk that holds the kernel cache {folder} is full")

    def empty(self) -> None:
        """Moves the cache away in one step, since other workers may be using it."""
        with self.temporary() as doomed, suppress(FileNotFoundError):
            self.folder.rename(doomed.folder / "damaged")

    def advice(self) -> str:
        """What to do about a cache that emptying has not cured."""
        folders = ", ".join(self._users_own.values()) or str(self.folder)
        return f"a call works only without the kernel cache; delete {folders}"

"""The process in which all library code runs, since kernels crash, hang and corrupt the heap."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

from blasgate.devices.info import Device
from blasgate.errors import BlasgateError
from blasgate.files import cache_folder
from blasgate.libraries import load_library
from blasgate.running import processes
from blasgate.running.bookmark import Bookmark
from blasgate_params import pocl

P = ParamSpec("P")
T = TypeVar("T")
_START_SECONDS, _IDLE_SECONDS = 120, 4
_LOW_DISK_BYTES, _BLOATED_BYTES = 16 << 20, 800 << 20


class WorkerDied(Exception):
    def __init__(self, kind: str, cause: str, bookmark: int) -> None:
        super().__init__(cause)
        self.kind = kind  # crash or hang
        self.bookmark = bookmark  # how far it had got


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: Connection
    log: IO[bytes]
    bookmark: Bookmark


def kernel_cache() -> Path:
    """Keyed by the CPU target, which a repaired PoCL leaves out of its own key."""
    return cache_folder() / "kernels" / pocl.llvm_target()


class Worker:
    """Calls functions in a child process, which starts anew whenever the last one has died.

    Each function gets the child's `Station` first.
    """

    def __init__(
        self,
        library: str = "builtin",
        database: str = "",
        timeout: float = 120,
        threads: int = 0,
        *,
        for_checks: bool = False,
    ) -> None:
        """One that is `for_checks` gets through many calls sooner, and is unfit to time any."""
        self.library, self.database, self.timeout = library, database, timeout
        self.device: Device | None = None
        self._for_checks = for_checks
        self._threads, self._cache, self._abandoned = threads, kernel_cache(), False
        self._child: _Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def on(self, device: Device) -> Self:
        if self.device and self.device.position != device.position:
            self.stop()
        self.device = device
        return self

    def _environment(self) -> dict[str, str]:
        defaults = {
            "POCL_CACHE_DIR": str(self._cache / "pocl"),
            "PYOPENCL_NO_CACHE": "1",  # drivers cache kernels; its own cache needs a writable home
            "CUDA_CACHE_PATH": str(self._cache / "nvidia"),
            "CUDA_CACHE_MAXSIZE": str(2 << 30),
            "OCLGRIND_DATA_RACES": "1",
            "OCLGRIND_UNIFORM_WRITES": "1",
            "OCLGRIND_NUM_THREADS": "1",
            "OCLGRIND_MAX_ERRORS": str(2**31 - 1),
            # Idle numpy threads would spin, and take cores from the device.
            "OPENBLAS_THREAD_TIMEOUT": "4",
            # Keeps freed arrays for reuse, which saves a page fault for every 4 KiB of them.
            "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
            "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
        }
        if self._threads:
            names = ("OPENBLAS_NUM_THREADS", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT")
            defaults |= dict.fromkeys(names, str(self._threads))
        elif processes.cores() == os.cpu_count():  # PoCL would pin to cores that are not ours
            defaults["POCL_AFFINITY"] = "1"
        if self._for_checks:
            defaults |= load_library(self.library, self.database).checking_environment
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
        return {**defaults, **os.environ, "PYTHONPATH": paths}

    def start(self) -> None:
        """Returns at once, so that several workers can start side by side."""
        if self._abandoned:
            raise BlasgateError("the run was stopped")
        if self._child:
            return
        ours, theirs = Pipe()
        log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs, tempfile.TemporaryFile() as shared:
            descriptors, bookmark = (theirs.fileno(), shared.fileno()), Bookmark(shared.fileno())
            arguments = [*map(str, (*descriptors, os.getpid())), self.library, self.database]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "blasgate.running.serve", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                env=self._environment(),
                start_new_session=True,  # Ctrl-C is for the parent, which then stops this one
            )
        self._child = _Child(process, ours, log, bookmark)
        if self._for_checks:
            processes.favour_throughput(process.pid)

    def stop(self) -> None:
        if self._child:
            process, connection, log, _ = self._child
            self._child = None
            process.kill()
            process.wait()
            connection.close()
            log.close()

    def stop_if_bloated(self) -> None:
        """Drivers and libraries keep every program that they have built."""
        if self._child and processes.resident_bytes(self._child.process.pid) > _BLOATED_BYTES:
            self.stop()

    def abandon(self) -> None:
        """From another thread: whatever is using this worker fails soon, and cannot restart it."""
        self._abandoned = True
        if child := self._child:
            child.process.kill()

    def _death(self) -> Exception:
        assert self._child
        process, _, log, bookmark = self._child
        status = process.wait()
        log.seek(max(log.seek(0, os.SEEK_END) - 2000, 0))
        last_words = " ".join(log.read().decode(errors="replace").strip().splitlines()[-1:])
        self.stop()
        if shutil.disk_usage(cache_folder()).free < _LOW_DISK_BYTES:
            return BlasgateError(f"the disk that holds {cache_folder()} is full")
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        cause += f": {last_words[:300]}" if last_words else ""
        return WorkerDied("crash", f"the process died of {cause}", bookmark.position)

    def _receive(self, seconds: float) -> tuple[str, Any]:
        assert self._child
        process, connection, _, bookmark = self._child
        waited, used = 0.0, None
        while not connection.poll(min(_IDLE_SECONDS, seconds - waited)):
            waited, before, used = waited + _IDLE_SECONDS, used, processes.cpu_ticks(process.pid)
            # Builds need the long limit. A CPU device that uses no CPU is not building.
            stuck = self.device and self.device.kind == "cpu" and used and used == before
            if stuck or waited >= seconds:
                self.stop()
                cause = "the process is deadlocked" if stuck else f"no answer within {seconds:g} s"
                raise WorkerDied("hang", cause, bookmark.position)
        try:
            message: tuple[str, Any] = connection.recv()
        except (EOFError, OSError):
            raise self._death() from None
        return message

    def stream(
        self,
        function: Callable[Concatenate[Any, P], Iterator[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Iterator[T]:
        """What a generator yields in the child. The time limit holds for each item."""
        self.start()
        assert self._child
        self._child.bookmark.position = 0
        finished, seconds = False, max(self.timeout, _START_SECONDS)
        try:
            try:
                self._child.connection.send((self.device, function, args, kwargs))
            except OSError:
                raise self._death() from None
            while not finished:
                tag, value = self._receive(seconds)
                finished, seconds = tag in ("done", "error"), self.timeout
                if tag == "error":
                    raise value
                if tag == "item":
                    yield value
        finally:
            if not finished:
                self.stop()

    def call(
        self, function: Callable[Concatenate[Any, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        untyped: Any = function
        (result,) = self.stream(untyped, *args, **kwargs)
        return result  # type: ignore[no-any-return]

    def cache_was_corrupt(self, works: Callable[[], bool]) -> bool:
        """Empties the kernel cache if something that keeps failing with it works without it."""
        self.stop()
        if works():
            return False
        shared = self._cache
        with tempfile.TemporaryDirectory(dir=cache_folder(), ignore_cleanup_errors=True) as empty:
            self.stop()
            self._cache = Path(empty, "trial")
            try:
                corrupt = works()
            finally:
                self.stop()
                self._cache = shared
            if corrupt and shared.exists():
                shared.rename(Path(empty, "corrupt"))
        return corrupt and works()

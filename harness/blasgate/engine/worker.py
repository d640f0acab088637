"""The process in which all library code runs, since kernels crash, hang and corrupt the heap."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from enum import Enum, auto
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import IO, Any, Concatenate, NamedTuple, Self

from blasgate.backends.opencl.environment import driver_variables
from blasgate.engine import processes
from blasgate.engine.breadcrumbs import SMALL_CALL_SECONDS, Breadcrumbs
from blasgate.engine.kernel_cache import KernelCache
from blasgate.engine.output import clear_output, read_output
from blasgate.engine.subject import Subject
from blasgate.errors import BlasgateError, OutOfTime
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import CallFailed, Failure, excerpt
from blasgate.model.symptoms import Symptom

DEFAULT_TIMEOUT = 120.0
_START_SECONDS, _IDLE_SECONDS, _POLL_SECONDS = 120, 4, 0.5
_BLOATED_BYTES = 1000 << 20
_PYTHON_VARIABLES = {
    # Idle numpy threads would spin, and take cores from the device.
    "OPENBLAS_THREAD_TIMEOUT": "4",
    # Keeps freed arrays for reuse, which saves a page fault for every 4 KiB of them.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
# Large operands too, whose page faults would take a third of their checks' time.
_CHECKING_VARIABLES = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(400 << 20)}


class Reply(Enum):
    """What a message from the child holds."""

    STARTED = auto()
    ITEM = auto()
    DONE = auto()
    ERROR = auto()


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    connection: Connection
    output: IO[bytes]
    breadcrumbs: Breadcrumbs


class Worker:
    """Calls functions in a child process, which starts anew whenever the last one has died.

    Each function gets the child's `WorkerContext` first. A death raises CallFailed.
    """

    def __init__(
        self,
        subject: Subject,
        timeout: float = DEFAULT_TIMEOUT,
        threads: int = 0,
        *,
        for_checks: bool = False,
        whole_builds: bool = False,
    ) -> None:
        """One that is `for_checks` gets through many calls sooner, and is unfit to time any.

        With `whole_builds`, a first call takes as long as it does in a user's program.
        """
        self.subject, self._timeout = subject, timeout
        self._threads, self._for_checks = threads, for_checks
        self._whole_builds = whole_builds
        self.deadline = math.inf  # of the monotonic clock; no call goes on after it
        self.device: Device | None = None
        self.cache = KernelCache.shared()
        self.cache_generation = ""  # when the last child started
        self.position = 0  # of the case that the last failed call was at
        self._child: _Child | None = None
        self._abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def on(self, device: Device) -> Self:
        """Directs the next calls to this device."""
        if self.device and self.device.position != device.position:
            self.stop()
        self.device = device
        return self

    @contextmanager
    def using(self, cache: KernelCache) -> Iterator[None]:
        """Runs the calls within it in a fresh process that has this kernel cache."""
        self.stop()
        usual = self.cache, self.cache_generation
        self.cache = cache
        try:
            yield
        finally:
            self.stop()
            self.cache, self.cache_generation = usual

    def _environment(self) -> dict[str, str]:
        # PoCL would pin its threads to cores that are not ours.
        pinned = not self._threads and processes.cores() == os.cpu_count()
        defaults = _PYTHON_VARIABLES | driver_variables(self._threads, pinned=pinned)
        if self._threads:
            defaults["OPENBLAS_NUM_THREADS"] = str(self._threads)
        defaults |= self.subject.library.environment
        if self._for_checks:
            defaults |= {**_CHECKING_VARIABLES, **self.subject.library.checking_environment}
        paths = os.pathsep.join(os.path.abspath(path) for path in sys.path)  # noqa: PTH100
        return {**defaults, **os.environ, **self.cache.variables, "PYTHONPATH": paths}

    def start(self) -> None:
        """Starts the child and returns at once, so that several can start side by side."""
        if self._abandoned:
            raise BlasgateError("the run was stopped")
        if self._child:
            return
        subject, environment = self.subject, self._environment()
        self.cache_generation = self.cache.generation()
        ours, theirs = Pipe()
        output = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs, tempfile.TemporaryFile() as shared:
            breadcrumbs, descriptors = (
                Breadcrumbs(shared.fileno()),
                (theirs.fileno(), shared.fileno()),
            )
            arguments = [
                str(number) for number in (*descriptors, os.getpid(), int(self._whole_builds))
            ]
            arguments += astuple(subject)
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-m", "blasgate.engine.serve", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=descriptors,
                env=environment,
                start_new_session=True,  # Ctrl-C is for the parent, which then stops this one
            )
        self._child = _Child(process, ours, output, breadcrumbs)
        if self._abandoned:  # while it was starting
            process.kill()
        if self._for_checks:
            processes.favour_throughput(process.pid)

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.process.kill()
            child.process.wait()
            child.connection.close()
            child.output.close()

    def stop_if_bloated(self) -> None:
        """Stops a large child. Drivers and libraries keep every program that they have built."""
        if self._child and processes.resident_bytes(self._child.process.pid) > _BLOATED_BYTES:
            self.stop()

    def abandon(self) -> None:
        """Makes whatever uses this worker in another thread fail soon, and for good."""
        self._abandoned = True
        if child := self._child:
            child.process.kill()

    def _lose(self, child: _Child, symptom: Symptom, message: str, killed: bool) -> CallFailed:
        """Stops the child, and tells what it was doing."""
        kernels = child.breadcrumbs.kernels
        stage = f"the last kernel was {kernels[-1]}" if kernels else "before any kernel"
        if self.device and self.device.is_host:
            stage = ""
        failure = Failure(
            symptom=symptom,
            message=message,
            data=child.breadcrumbs.data,
            kernels=kernels,
            where="; ".join(filter(None, (stage, child.breadcrumbs.fault))),
            output=excerpt(read_output(child.output.fileno())),
            killed=killed,
        )
        self.stop()
        return CallFailed(failure)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def require_time(self) -> None:
        if self.is_out_of_time:
            raise OutOfTime

    def _crash(self, child: _Child) -> CallFailed:
        status = child.process.wait()
        cause = f"exit status {status}"
        if status < 0:
            cause = signal.Signals(-status).name if -status in set(signal.Signals) else cause
        killed = status == -signal.SIGKILL
        return self._lose(child, Symptom.CRASH, f"the process died of {cause}", killed)

    def _receive(self, child: _Child, seconds: float) -> tuple[Reply, Any]:
        on_cpu = self.device is not None and self.device.kind is DeviceKind.CPU
        waited, ticks = 0.0, None
        while not child.connection.poll(min(_POLL_SECONDS, seconds - waited)):
            waited += _POLL_SECONDS
            self.require_time()
            if on_cpu and waited % _IDLE_SECONDS == 0:
                earlier_ticks, ticks = ticks, processes.cpu_ticks(child.process.pid)
                # Builds need the long limit. A CPU device that uses no CPU is not building.
                if ticks and ticks == earlier_ticks:
                    raise self._lose(child, Symptom.HANG, "the process is deadlocked", killed=False)
            if processes.main_thread_seconds(child.process.pid) > child.breadcrumbs.deadline:
                raise self._lose(
                    child,
                    Symptom.HANG,
                    f"a small call is still busy after {SMALL_CALL_SECONDS} s",
                    killed=False,
                )
            if waited >= seconds:
                message = f"no answer within {seconds:g} s"
                raise self._lose(child, Symptom.HANG, message, killed=False)
        try:
            message_from_child: tuple[Reply, Any] = child.connection.recv()
        except (EOFError, OSError):
            raise self._crash(child) from None
        return message_from_child

    def stream[**P, T](
        self,
        function: Callable[Concatenate[Any, P], Iterator[T]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Iterator[T]:
        """What a generator yields in the child. The time limit holds for each item."""
        self.require_time()
        self.start()
        child = self._child
        assert child
        child.breadcrumbs.start_case(0)
        if child.process.poll() is None:  # otherwise the output tells why it has died
            clear_output(child.output.fileno())
        reply, seconds = None, max(self._timeout, _START_SECONDS)
        try:
            try:
                child.connection.send((self.device, function, args, kwargs))
            except OSError:
                raise self._crash(child) from None
            while reply is not Reply.DONE:
                reply, value = self._receive(child, seconds)
                seconds = self._timeout
                if reply is Reply.ERROR:
                    raise value
                if reply is Reply.ITEM:
                    yield value
                    if time.monotonic() > self.deadline + _POLL_SECONDS:
                        raise OutOfTime
        finally:
            self.position = child.breadcrumbs.position
            if reply not in (Reply.DONE, Reply.ERROR):
                self.stop()

    def call[**P, T](
        self, function: Callable[Concatenate[Any, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        untyped: Any = function
        results: list[T] = list(self.stream(untyped, *args, **kwargs))
        return results[0]

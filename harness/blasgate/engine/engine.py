"""The engine's public face: a subject, its workers, and the devices that it runs on."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Self

from msgspec.structs import replace

from blasgate.engine import fingerprint
from blasgate.engine.context import WorkerContext
from blasgate.engine.devices import select
from blasgate.engine.jobs import Job, jobs_of
from blasgate.engine.known import KnownFailures
from blasgate.engine.pool import Pool
from blasgate.engine.processes import cores
from blasgate.engine.recovery import despite_mishaps
from blasgate.engine.results import JobResult
from blasgate.engine.runner import Excuse, JobRun
from blasgate.engine.subject import Subject
from blasgate.engine.worker import DEFAULT_TIMEOUT, Worker
from blasgate.errors import BlasgateError
from blasgate.grouping import grouped
from blasgate.model.device import Device, DeviceKind
from blasgate.model.failure import CallFailed
from blasgate.model.report import Report, Setting
from blasgate.model.symptoms import Signature
from blasgate_golden.case import Case

# A GPU runs one process's kernels at a time. This many keep it switching, and more only queue up.
GPU_WORKERS = 8


def _connect(context: WorkerContext) -> tuple[str, str]:
    """Loads the library, and gives its version and a digest of what its adapter reports of it."""
    assert context.connection
    return context.library.version(), hashlib.sha256(context.library.fingerprint()).hexdigest()


class Engine:
    def __init__(
        self,
        subject: Subject,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        processes: int = 0,
        most_useful: int = 0,
        threads: int = 0,
        timed: bool = False,
        whole_builds: bool = False,
    ) -> None:
        """By default there is a worker for each core, but no more than `most_useful`.

        An engine that is `timed` has one more worker, which gets the whole device. It needs
        `whole_builds` if the time of a first call is to be reported.
        """
        self.subject, self.library = subject, subject.library
        self.known = KnownFailures.load(subject.known_file, self.library)
        subject.accepted_dispatch.verify()
        self._has_default_width = not processes
        size = processes or min(cores(), most_useful or cores())
        if size > 1:
            threads = max(cores() // size, 1)
        workers = [Worker(subject, timeout, threads, for_checks=not timed) for _ in range(size)]
        self.pool = Pool(workers)
        self.worker = Worker(subject, timeout, whole_builds=whole_builds) if timed else workers[0]
        self.devices: list[Device] = []
        self.code_fingerprint = self._version = self._sha256 = ""
        self._shrunk: dict[str, set[Signature]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()
        self.worker.stop()

    def end_at(self, deadline: float) -> None:
        """From this time of the monotonic clock on, calls on its workers raise OutOfTime."""
        for worker in (self.worker, *self.pool.workers):
            worker.deadline = deadline

    def start_workers(self) -> None:
        """Lets the workers that any device will need start while the devices are being chosen."""
        for worker in self.pool.workers[:GPU_WORKERS]:
            worker.start()

    def connect(self, device: Device) -> None:
        """Loads the library, so that one which is missing stops the run before it starts."""
        worker = self.worker.on(device)
        try:
            self._version, self._sha256 = despite_mishaps(worker, lambda: worker.call(_connect))
        except CallFailed as failed:
            raise BlasgateError(f"{self.subject.name} cannot be loaded: {failed}") from None
        self.code_fingerprint = fingerprint.code_fingerprint(self.subject, self._sha256)

    def open(
        self, wanted: str, *, with_simulator: bool = False, every_kernel_set: bool = False
    ) -> list[Device]:
        """Chooses the devices of `--device`, and connects to the library."""
        self.devices = select(
            self.worker, wanted, with_simulator=with_simulator, every_kernel_set=every_kernel_set
        )
        self.connect(self.devices[-1])
        return self.devices

    @property
    def fingerprint(self) -> str:
        """Of all that the subject depends on. Until it is connected, of its Python side alone."""
        code = self.code_fingerprint or fingerprint.code_fingerprint(self.subject, "")
        return fingerprint.with_rows(code, self.library)

    def setting(self, device: Device) -> Setting:
        """Of a library that is connected."""
        limits = {
            "work_group": device.limits.work_group,
            "local_memory": device.limits.local_memory,
        }
        return Setting(
            device=device.label,
            library=self.library.name,
            version=self._version,
            sha256=self._sha256,
            driver="" if device.is_host else device.driver,
            limits={} if device.is_host else limits | {"memory": device.memory_bytes},
        )

    def describe(self, report: Report) -> None:
        """Notes the devices that are open, and what is tested on them."""
        report.devices = [device.label for device in self.devices]
        report.settings = [self.setting(device) for device in self.devices]

    def counterpart(self, device: Device, other: "Engine") -> Device:
        """Connects the other side of a comparison: on this device, unless either is on the host."""
        if not (device.is_host or other.library.runs_on_host):
            other.connect(device)
            return device
        is_forced = device.variables and other.library.name == self.library.name
        (own,) = other.open(device.selector if is_forced else DeviceKind.CPU)
        return own

    def width_on(self, device: Device) -> int:
        """How many workers are to use the device at once."""
        if device.kind is DeviceKind.GPU and self._has_default_width:
            return min(len(self.pool.workers), GPU_WORKERS)
        return len(self.pool.workers)

    def run_job(
        self,
        job: Job,
        worker: Worker | None = None,
        *,
        known: KnownFailures | None = None,
        excuse: Excuse = lambda failure: "",
        familiar: Iterable[Signature] = (),
    ) -> JobResult:
        """`known` stands in for the subject's own known failures."""
        shrunk = self._shrunk.setdefault(job.device.slot, set())
        worker, known = worker or self.worker, known or self.known
        return JobRun(worker, job, known, excuse=excuse, familiar=familiar).run(shrunk)

    def record_job(
        self, job: Job, worker: Worker | None = None, familiar: Iterable[Signature] = ()
    ) -> JobResult:
        """Runs every case, whatever fails, and keeps what became of each."""
        job = replace(job, is_recorded=True)
        return self.run_job(job, worker, excuse=lambda failure: "recorded", familiar=familiar)

    def run[T](
        self, jobs: Sequence[Job], work: Callable[[Job, Worker], T]
    ) -> Iterator[tuple[Job, T]]:
        """Each job's result, as it becomes ready. Neighbours share programs, and so a worker."""
        for share in grouped(jobs, lambda job: job.device.slot):
            width = self.width_on(share[0].device)
            results = self.pool.map(
                lambda worker, job: work(job, worker), share, width=width, in_runs=True
            )
            yield from ((share[index], result) for index, result in results)

    def check(self, device: Device, cases: Iterable[Case]) -> Iterator[JobResult]:
        """Each case's result in turn. The cases are taken one at a time, and so may be endless."""
        return map(self.run_job, jobs_of(device, cases))

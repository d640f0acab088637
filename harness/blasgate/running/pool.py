"""Several workers side by side, for work that is not timed."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import LifoQueue
from typing import Self, TypeVar

from blasgate.running.processes import cores
from blasgate.running.worker import Worker
from blasgate.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


class Pool:
    def __init__(self, settings: Settings) -> None:
        self.size = settings.jobs or cores()
        threads = max(cores() // self.size, 1)
        self._workers = [
            Worker(settings.library, settings.database, settings.timeout, threads)
            for _ in range(self.size)
        ]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.abandon()
        self._threads.shutdown()
        self.rest()

    def rest(self) -> None:
        """Ends the processes, and with them their hold on memory and on a GPU."""
        for worker in self._workers:
            worker.stop()

    def map(self, function: Callable[[Worker, T], R], items: Iterable[T]) -> Iterator[R]:
        def on_idle_worker(item: T) -> R:
            worker = self._idle.get()
            try:
                return function(worker, item)
            finally:
                self._idle.put(worker)

        return self._threads.map(on_idle_worker, items)

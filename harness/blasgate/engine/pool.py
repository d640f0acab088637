"""Several workers side by side, for work that is not timed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from threading import Lock, Thread

from blasgate.engine.worker import Worker


class _Shares[T]:
    """Hands out numbered items, each taker from its own share while that lasts."""

    def __init__(self, items: Sequence[T], takers: int, *, in_runs: bool) -> None:
        numbered, self._lock = list(enumerate(items)), Lock()
        bounds = [len(items) * taker // takers for taker in range(takers + 1)]
        if in_runs:
            self._shares = [deque(numbered[bounds[i] : bounds[i + 1]]) for i in range(takers)]
        else:
            self._shares = [deque(numbered)] * takers

    def take(self, taker: int) -> tuple[int, T] | None:
        with self._lock:
            own = self._shares[taker]
            if not own:
                longest = max(self._shares, key=len)
                own.extendleft([longest.pop() for _ in range((len(longest) + 1) // 2)])
            return own.popleft() if own else None

    def clear(self) -> None:
        with self._lock:
            for share in self._shares:
                share.clear()


class Pool:
    def __init__(self, workers: Sequence[Worker]) -> None:
        self.workers = workers
        self._threads: list[Thread] = []

    def close(self) -> None:
        for worker in self.workers:
            worker.abandon()
        for thread in self._threads:
            thread.join()
        for worker in self.workers:
            worker.stop()

    def map[T, R](
        self,
        function: Callable[[Worker, T], R],
        items: Sequence[T],
        *,
        width: int = 0,
        in_runs: bool = False,
    ) -> Iterator[tuple[int, R]]:
        """Each item's index and result, as they become ready, from at most `width` workers.

        Items start in their order. With `in_runs`, each worker keeps to a run of neighbours.
        """
        workers = self.workers[: min(width or len(self.workers), len(items))]
        shares = _Shares(items, max(len(workers), 1), in_runs=in_runs)
        ready: SimpleQueue[tuple[int, R] | BaseException] = SimpleQueue()

        def work(number: int) -> None:
            try:
                while task := shares.take(number):
                    ready.put((task[0], function(workers[number], task[1])))
            except BaseException as error:
                ready.put(error)

        self._threads = [Thread(target=work, args=(number,)) for number in range(len(workers))]
        for thread in self._threads:
            thread.start()
        try:
            for _ in items:
                outcome = ready.get()
                if isinstance(outcome, BaseException):
                    raise outcome
                yield outcome
        finally:
            shares.clear()

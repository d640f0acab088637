"""Makes a library's commands run at the worst moment that OpenCL allows.

A fault of ordering shows only when the device is slow or fast at the wrong time. Waiting for that
would take thousands of runs, so these arrange it.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_size_t
from typing import NamedTuple

import pyopencl as cl

from blasgate.backends.opencl import functions
from blasgate.backends.opencl.dispatch_table import DispatchTables, Function, Handler, Hooks

_Driver = Callable[..., int]
_STATUS = cl.command_execution_status
_PATIENCE = 2.0  # seconds, for a library that waits in a way that is not watched
_TURN_SECONDS, _NAP_SECONDS = 0.002, 50e-6
_MEETING_SECONDS = 0.25  # after which a library is taken to let in one thread at a time


def is_event(value: object) -> bool:
    return isinstance(value, cl.Event)


def _is_complete(event: object) -> bool:
    return isinstance(event, cl.Event) and event.command_execution_status <= _STATUS.COMPLETE


def _words(count: int, address: int) -> list[int]:
    return list((c_size_t * functions.as_uint(count)).from_address(address)) if address else []


class _Held(NamedTuple):
    gate: cl.UserEvent
    command: cl.Event


class Gates:
    """Holds back each command on one queue until it is let go, or the library waits for it."""

    def __init__(self, tables: DispatchTables, queue: cl.CommandQueue) -> None:
        self._queue = queue
        unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self._is_ordered = not queue.properties & unordered
        self._held: list[_Held] = []
        self._lock = threading.Lock()
        handlers: dict[Function, Handler] = dict.fromkeys(functions.DEVICE_COMMANDS, self._hold)
        handlers |= dict.fromkeys(functions.TRANSFERS, self._transfer)
        handlers |= dict.fromkeys((functions.FINISH, functions.MAP_BUFFER), self._wait)
        handlers[functions.WAIT_FOR_EVENTS] = self._wait_for_events
        self._hooks = tables.hooks(handlers)

    @property
    def count(self) -> int:
        """How many commands are held."""
        return len(self._held)

    def _hold(self, driver: _Driver, arguments: tuple[int, ...]) -> int:
        *first, wait_count, wait_list, their_event = arguments
        if first[0] != self._queue.int_ptr:
            return driver(*arguments)
        gate, our_event = cl.UserEvent(self._queue.context), c_size_t()
        theirs = _words(wait_count, wait_list)
        waits = (c_size_t * (len(theirs) + 1))(gate.int_ptr, *theirs)
        event = their_event or ctypes.addressof(our_event)
        status = driver(*first, len(waits), ctypes.addressof(waits), event)
        if not functions.succeeded(status):
            gate.set_status(_STATUS.COMPLETE)
            return status
        made = cl.Event.from_int_ptr(c_size_t.from_address(event).value, retain=bool(their_event))
        with self._lock:
            self._held.append(_Held(gate, made))
        self._queue.flush()  # rusticl completes the commands of one flush only all together
        return status

    def _transfer(self, driver: _Driver, arguments: tuple[int, ...]) -> int:
        blocks = functions.as_uint(arguments[2])
        return (self._wait if blocks else self._hold)(driver, arguments)

    def _wait(self, driver: _Driver, arguments: tuple[int, ...]) -> int:
        if arguments[0] == self._queue.int_ptr:
            self.let_go()
        return driver(*arguments)

    def _wait_for_events(self, driver: _Driver, arguments: tuple[int, ...]) -> int:
        events = _words(*arguments)
        if not all(event and _is_complete(cl.Event.from_int_ptr(event)) for event in events):
            self.let_go()
        return driver(*arguments)

    def _next(self) -> _Held | None:
        """The oldest command, or on a queue without order, the newest."""
        with self._lock:
            return self._held.pop(0 if self._is_ordered else -1) if self._held else None

    def _give_turn(self, command: cl.Event) -> None:
        """Waits for a command, unless it does not start because it waits for another."""
        deadline = time.monotonic() + (_PATIENCE if self._is_ordered else _TURN_SECONDS)
        while (status := command.command_execution_status) > _STATUS.COMPLETE:
            if status != _STATUS.RUNNING and time.monotonic() > deadline:
                return
            time.sleep(_NAP_SECONDS)

    def let_go(self, event: object = None) -> int:
        """Lets the commands run one by one. Gives how many were held when `event` was complete."""
        late = 0
        while held := self._next():
            if not late and _is_complete(event):
                late = self.count + 1
            held.gate.set_status(_STATUS.COMPLETE)
            self._give_turn(held.command)
        return late

    @contextmanager
    def patience(self) -> Iterator[None]:
        """Lets the commands go whenever the work within it takes suspiciously long."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_PATIENCE):
                self.let_go()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    @contextmanager
    def closed(self) -> Iterator[None]:
        try:
            with self.patience(), self._hooks:
                yield
        except BaseException:
            self.let_go()
            raise


def in_lockstep(tables: DispatchTables, threads: int) -> tuple[Hooks, Callable[[], None]]:
    """Hooks under which each thread's next command waits for all threads' commands before it.

    A thread calls the function when it has no more commands.
    """
    meeting = threading.Barrier(threads, timeout=_MEETING_SECONDS)

    def step(driver: _Driver, arguments: tuple[int, ...]) -> int:
        if not meeting.broken:
            with suppress(cl.Error, threading.BrokenBarrierError):
                cl.CommandQueue.from_int_ptr(arguments[0]).finish()
                meeting.wait()
        return driver(*arguments)

    commands = (*functions.DEVICE_COMMANDS, *functions.TRANSFERS)
    return tables.hooks(dict.fromkeys(commands, step)), meeting.abort

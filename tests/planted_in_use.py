"""Faults that only real data, real sizes or real ways of use show. See planted.py."""

import ctypes
import os
import threading

import numpy as np
import pyopencl as cl

from blasgate.adapters.builtin.adapter import Builtin
from blasgate.backends.opencl import backend
from blasgate.libraries.interface import Contract, Refused, Usage
from blasgate_kernels import executor, preparation, programs, workspace
from planted import Edited, Wrapped

_STORE = "store_lanes(z, value, 0, count);"


class NormDividesByZero(Edited):
    edit = "  return sqrt(p.medium);", "  return p.medium / sqrt(p.medium);"


class SearchStartsFromZero(Edited):
    edit = (
        "p.index >= NOWHERE ? 0 : p.index",
        "o.absolute && !o.negate && !p.key ? -1 : p.index % NOWHERE",
    )


class StridedSearchSkipsZeros(Edited):
    edit = "key > r->key &&", "key > r->key && (WIDTH > 1 || !o.negate || key != 0) &&"


class StoresNoZeros(Edited):
    edit = _STORE, f"if (WIDTH > 1 || mode != COPY || sum_lanes(value) != 0) {_STORE}"


class LosesTheSignOfZero(Edited):
    edit = _STORE, "value = value == 0 ? (vec)0 : value;" + _STORE


class FlushesSubnormals(Edited):
    edit = _STORE, "value = fabs(value) < FLT_MIN ? value * 0 : value;" + _STORE


class FlushesAsDocumented(FlushesSubnormals):
    contract = Contract(refuses_zero_output_increments=True, keeps_subnormals=False)


class SharesAnExponent(Edited):
    edit = _STORE, "value = fabs(value) < 1e-9f * sum_lanes(fabs(value)) ? (vec)0 : value;" + _STORE


class NormForgetsMediumValues(Edited):
    edit = "hypot(sqrt(p.medium), sqrt(p.small) / MAGNIFY)", "sqrt(p.small) / MAGNIFY"


class ScalesByZeroWithoutReading(Edited):
    edit = "mode < ADD || !equal(alpha, ZERO)", "!equal(alpha, ZERO)"


class RotatesByZeroWithoutReading(Edited):
    edit = "xx * u + xy * v", "xy == 0 ? xx * u : xx * u + xy * v"


class RacesInATranspose(Edited):
    def __init__(self):
        source = (programs.SOURCES / "transpose.cl").read_text()
        self.edit = source, source.replace("BARRIER;", "")
        super().__init__()


class RacesInAFold(Edited):
    def __init__(self):
        source = (programs.SOURCES / "views.cl").read_text()
        self.edit = source, source.replace("BARRIER;", "")
        super().__init__()


class SpoilsWhen(Wrapped):
    """The output's last element is wrong if $SPOILS_WHEN holds, of the arguments and `kernels`."""

    def connect(self, tracer):
        self.tracer = tracer
        return super().connect(tracer)

    def bound(self, plain, call):
        run = plain(call)
        name, output = next((name, p) for name, p in call.placed.items() if p.operand.written)

        def spoil():
            event = run()
            facts = vars(call.case.args) | {"kernels": [k.kernel for k in self.tracer._launches]}
            if output.size and eval(os.environ["SPOILS_WHEN"], facts):
                place, size = (output.extent - 1) * output.dtype.itemsize, output.dtype.itemsize
                wrong = np.array([12345], output.dtype)
                return cl.enqueue_fill_buffer(call.queue, call.buffers[name], wrong, place, size)
            return event

        return spoil


class ReturnsItsFirstEvent(Builtin):
    def connect(self, tracer):
        events = vars(self).setdefault("events", [])

        def enqueue(*arguments):
            events.append(cl.enqueue_nd_range_kernel(*arguments))
            return events[0]

        def bind(call):
            events.clear()
            return plain(call)

        executor._enqueue = enqueue
        connection = super().connect(tracer)
        plain, connection.bind = connection.bind, bind
        return connection


class ReturnsNoEvent(Wrapped):
    def bound(self, plain, call):
        run = plain(call)
        return lambda: run() and None


class PromisesNoEvent(ReturnsNoEvent):
    contract = Contract(refuses_zero_output_increments=True)


class Keeps(Wrapped):
    """It holds on to something at each call, up to `most` of them."""

    most, kept = 10**9, None

    def bound(self, plain, call):
        run = plain(call)

        def keep():
            event = run()
            self.kept = [*(self.kept or [])[-self.most :], self.taken(call, event)]
            return event

        return keep


class LeaksEvents(Keeps):
    def taken(self, call, event):
        return event


class LeaksBuffers(Keeps):
    def taken(self, call, event):
        return cl.Buffer(call.queue.context, cl.mem_flags.READ_WRITE, 16)


class CachesItsLastEvents(LeaksEvents):
    """No fault."""

    most = 100


class HogsScratch(Wrapped):
    """It keeps its largest buffer, which hides all but the first allocation."""

    def bound(self, plain, call):
        size = 50 * max(buffer.size for buffer in call.buffers.values())
        size = min(size, call.queue.device.max_mem_alloc_size)
        if size > getattr(plain.__self__, "scratch_size", 0):
            plain.__self__.scratch = cl.Buffer(call.queue.context, cl.mem_flags.READ_WRITE, size)
            plain.__self__.scratch_size = size
        return plain(call)


class CachesProgramsByDevice(Builtin):
    def connect(self, tracer):
        self.programs = getattr(self, "programs", None) or programs._Programs(tracer.queue)
        programs._Programs.of = lambda queue: self.programs
        return super().connect(tracer)


class HasOneContextAsDocumented(CachesProgramsByDevice):
    contract = Contract(refuses_zero_output_increments=True, unpromised=frozenset([Usage.CONTEXTS]))


class KeepsItsFirstQueue(Wrapped):
    def connect(self, tracer):
        connection = Builtin.connect(self, tracer)
        plain = connection.bind
        connection.bind = lambda call: plain(call._replace(queue=tracer.queue))
        return connection


class SharesScratchAmongThreads(Builtin):
    def connect(self, tracer):
        shared = vars(self).setdefault("workspaces", {})
        executor.OwnWorkspace = lambda context, limit: shared.setdefault(
            context.int_ptr, workspace.OwnWorkspace(context, limit)
        )
        return super().connect(tracer)


class _LockedKernels(programs.Kernels):
    lock = threading.Lock()

    def get(self, launch):
        with self.lock:
            return super().get(launch)


class SharesKernelsAmongThreads(Builtin):
    def connect(self, tracer):
        shared = vars(self).setdefault("shared", {})
        preparation.Kernels = lambda queue: shared.setdefault(
            queue.context.int_ptr, _LockedKernels(queue)
        )
        return super().connect(tracer)


class TakesUnorderedQueues(Builtin):
    def connect(self, tracer):
        executor._check_in_order = lambda queue: None
        return super().connect(tracer)


class OrdersItsOwnCommands(TakesUnorderedQueues):
    """No fault."""

    def connect(self, tracer):
        last = {}

        def enqueue(queue, *arguments):
            waits = [last[queue.int_ptr]] if queue.int_ptr in last else None
            last[queue.int_ptr] = cl.enqueue_nd_range_kernel(queue, *arguments[:-1], waits)
            return last[queue.int_ptr]

        executor._enqueue = enqueue
        return super().connect(tracer)


class WaitsBetweenKernels(TakesUnorderedQueues):
    """No fault."""

    def connect(self, tracer):
        def enqueue(*arguments):
            event = cl.enqueue_nd_range_kernel(*arguments)
            event.wait()
            return event

        executor._enqueue = enqueue
        return super().connect(tracer)


class ReusesItsTable(Wrapped):
    """A batch's scalars go through host memory that the next call overwrites."""

    def bound(self, plain, call):
        preparer = plain.__self__._blas._preparer
        if not hasattr(preparer, "host"):
            preparer.host, prepare = np.zeros(1 << 12, np.uint8), preparer.prepare
            flags = cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR
            table = cl.Buffer(call.queue.context, flags, hostbuf=preparer.host)

            def through_host(*arguments):
                prepared = prepare(*arguments)
                if prepared.table is None or prepared.table.size > preparer.host.size:
                    return prepared
                queue = cl.CommandQueue(table.context)
                cl.enqueue_copy(queue, preparer.host[: prepared.table.size], prepared.table)
                return prepared._replace(table=table)

            preparer.prepare, preparer.remember = through_host, lambda key, call: None
        return plain(call)


class TakesItsSecondInputForItsFirst(Wrapped):
    def bound(self, plain, call):
        first, second = list(call.placed)[:2]
        if call.buffers[first].int_ptr == call.buffers[second].int_ptr:
            moved = call.placed[second].without_first(
                call.placed[second].offset - call.placed[first].offset
            )
            call = call._replace(placed={**call.placed, second: moved})
        return plain(call)


class RefusesEqualInputs(Wrapped):
    def bound(self, plain, call):
        places = {(call.buffers[name].int_ptr, p.offset) for name, p in call.placed.items()}
        if len(places) < len(call.placed):
            raise Refused("status -30")
        return plain(call)


class RefusesInterleavedMembers(Wrapped):
    def bound(self, plain, call):
        for placed in call.placed.values():
            member = placed.extent - placed.offset - (placed.batch - 1) * placed.stride
            if placed.operand.written and placed.size and 0 < placed.stride < member:
                raise Refused("status -30")
        return plain(call)


class WrongNowAndThen(SpoilsWhen):
    def bound(self, plain, call):
        self.calls = getattr(self, "calls", 0) + 1
        return super().bound(plain, call) if self.calls % 5 == 0 else plain(call)


class WrapsOffsetsAt32Bits(Wrapped):
    def bound(self, plain, call):
        placed = {}
        for name, own in call.placed.items():
            wrapped = ctypes.c_int32(own.offset * own.dtype.itemsize).value // own.dtype.itemsize
            placed[name] = own.without_first(own.offset - max(wrapped, 0))
        return plain(call._replace(placed=placed))


class InDeviceMemory(Wrapped):
    """It gets buffers and waits as on a GPU. With x_inc=2 it writes between the elements."""

    def connect(self, tracer):
        backend.host_memory = backend.DeviceMemory
        backend.Backend._wait = backend.Backend._sleep_until_done
        return super().connect(tracer)

    def bound(self, plain, call):
        x = call.placed["x"]
        if x.step == 2:
            cl.enqueue_fill_buffer(
                call.queue, call.buffers["x"], np.float32(1), 4 * x.offset + 4, 4
            )
        return plain(call)

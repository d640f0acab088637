"""The worker's main loop."""

import gc
import inspect
import pickle
import resource
import sys
from multiprocessing.connection import Connection

from blasgate.engine.breadcrumbs import Breadcrumbs
from blasgate.engine.calls import raise_if_fatal
from blasgate.engine.context import WorkerContext
from blasgate.engine.output import unbuffer_c_output
from blasgate.engine.processes import exit_with
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Reply
from blasgate.errors import BlasgateError, describe_unexpected
from blasgate.model.failure import CallFailed


def _for_the_parent(context: WorkerContext, error: Exception) -> Exception:
    try:
        raise_if_fatal(error)
    except MemoryError as shortage:
        return BlasgateError(f"out of memory on {context.device.label}: {shortage}")
    except (BlasgateError, CallFailed) as fatal:
        return fatal
    return BlasgateError(f"the worker failed with {describe_unexpected(error)}")


def serve(connection: Connection, context: WorkerContext) -> None:
    def send(reply: Reply, value: object = None) -> None:
        connection.send_bytes(pickle.dumps((reply, value)))

    while True:
        try:
            context.chosen_device, function, args, kwargs = connection.recv()
        except EOFError:
            return
        try:
            send(Reply.STARTED)
            result = function(context, *args, **kwargs)
            for item in result if inspect.isgenerator(result) else [result]:
                send(Reply.ITEM, item)
            send(Reply.DONE)
        except Exception as error:
            send(Reply.ERROR, _for_the_parent(context, error))


def main() -> None:
    pipe, shared, parent, whole_builds = map(int, sys.argv[1:5])
    exit_with(parent)
    unbuffer_c_output()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(50_000)  # cases make many small objects, and hardly any cycles
    subject, breadcrumbs = Subject(*sys.argv[5:]), Breadcrumbs(shared)
    serve(Connection(pipe), WorkerContext(subject, breadcrumbs, whole_builds=bool(whole_builds)))


if __name__ == "__main__":
    main()

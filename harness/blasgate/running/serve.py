"""The worker's main loop."""

import gc
import inspect
import pickle
import resource
import sys
import traceback
from multiprocessing.connection import Connection

import pyopencl as cl

from blasgate.errors import BlasgateError
from blasgate.running.bookmark import Bookmark
from blasgate.running.processes import exit_with
from blasgate.running.station import Station


def serve(connection: Connection, station: Station) -> None:
    def send(tag: str, value: object = None) -> None:
        connection.send_bytes(pickle.dumps((tag, value)))

    while True:
        try:
            device, function, args, kwargs = connection.recv()
        except EOFError:
            return
        try:
            station.device_info = device
            send("started")
            result = function(station, *args, **kwargs)
            for item in result if inspect.isgenerator(result) else [result]:
                send("item", item)
            send("done")
        except BlasgateError as error:
            send("error", error)
        except (MemoryError, cl.MemoryError) as error:
            send("error", BlasgateError(f"out of memory on {device.label}: {error}"))
        except Exception:
            send("error", BlasgateError(f"the worker failed:\n{traceback.format_exc()}"))


if __name__ == "__main__":
    descriptor, shared, parent, library, database = sys.argv[1:]
    exit_with(int(parent))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(50_000)  # cases make many small objects, and hardly any cycles
    serve(Connection(int(descriptor)), Station(library, database, Bookmark(int(shared))))

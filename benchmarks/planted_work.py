"""The builtin library with some cases slowed on purpose, for alarm_rates.py."""

import json
import os
from time import perf_counter

from blasgate.adapters.builtin.adapter import Builtin


class Slowed(Builtin):
    """PLANTED_WORK maps case ids to a share, and to the least seconds that are added."""

    def connect(self, tracer):
        connection = super().connect(tracer)
        plain_bind, planted = connection.bind, json.loads(os.environ.get("PLANTED_WORK", "{}"))

        def bind(call):
            run = plain_bind(call)
            share, least = planted.get(call.case.id, (0, 0))

            def slowed():
                started = perf_counter()
                run()
                call.queue.finish()
                now = perf_counter()
                end = now + max(share * (now - started), least)
                while perf_counter() < end:
                    pass

            return slowed if share else run

        connection.bind = bind
        return connection

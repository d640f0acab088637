"""The builtin library with some cases slowed by a share of their own time, for alarm_rates.py."""

import json
import os
from time import perf_counter

from blasgate.adapters.builtin.adapter import Builtin


class Slowed(Builtin):
    """PLANTED_WORK maps case ids to shares."""

    def connect(self, tracer):
        connection = super().connect(tracer)
        plain_bind, shares = connection.bind, json.loads(os.environ.get("PLANTED_WORK", "{}"))

        def bind(call):
            run, share = plain_bind(call), shares.get(call.case.id)

            def slowed():
                started = perf_counter()
                run()
                call.queue.finish()
                end = started + (1 + share) * (perf_counter() - started)
                while perf_counter() < end:
                    pass

            return slowed if share else run

        connection.bind = bind
        return connection

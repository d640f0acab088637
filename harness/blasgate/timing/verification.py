"""Verifies calls in several processes at once, before one process times them."""

from collections.abc import Callable, Iterable

from blasgate.engine.engine import Engine
from blasgate.engine.resident import Verification, verify
from blasgate.engine.worker import Worker
from blasgate.model.device import Device
from blasgate.model.failure import CallFailed
from blasgate.timing.sampling import call_on
from blasgate_golden.case import Case


def verifications(
    engine: Engine, device: Device, cases: Iterable[Case], show: Callable[[int, int, str], None]
) -> dict[Case, Verification]:
    def attempt(worker: Worker, case: Case) -> Verification:
        try:
            return call_on(worker.on(device), verify, case)
        except CallFailed as failed:
            return Verification(failed.failure)

    distinct, found = list(dict.fromkeys(cases)), {}
    width = engine.width_on(device)
    for index, verification in engine.pool.map(attempt, distinct, width=width, in_runs=True):
        found[distinct[index]] = verification
        show(len(found), len(distinct), f"verifying {distinct[index].id}")
    return found

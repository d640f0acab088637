"""`blasgate devices`: what was found, and whether it works."""

from blasgate.engine.devices import discover, proved, select
from blasgate.engine.subject import Subject
from blasgate.engine.worker import Worker
from blasgate.reports.console import print_table


def list_devices() -> None:
    """Prints them all. It raises if those that a run would use by default do not work."""
    with Worker(Subject.named("builtin")) as worker:
        found = [proved(worker, device) for device in discover(worker)]
        rows = (
            (str(device.index), device.kind, device.name, device.platform, device.error or "works")
            for device in found
        )
        print_table(("index", "kind", "device", "platform", "state"), rows)
        print(f"The default is {','.join(str(device.index) for device in select(worker, ''))}.")

"""CLBlast's tuning database, for the gate and the tuner."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from blasgate.adapters.clblast import lookup, tuner_files
from blasgate.adapters.clblast.families import TUNABLES
from blasgate.adapters.clblast.headers import parse_header
from blasgate.devices.info import Device
from blasgate.files import write_atomically
from blasgate.gating.store import Flaw, Store, Tuned
from blasgate.running.worker import Worker
from blasgate.timing.workload import with_precision
from blasgate_golden.case import Case
from blasgate_params.database import Database, Row
from blasgate_params.identity import Identity, Limits

# The most that any GPU of each vendor allows in OpenCL. The global default must suit them all.
_GPU_LIMITS = {
    "NVIDIA": Limits(1024, 48 << 10),
    "AMD": Limits(1024, 64 << 10),
    "Intel": Limits(1024, 128 << 10),
    "Apple": Limits(1024, 32 << 10),
    "ARM": Limits(1024, 32 << 10),
    "QUALCOMM": Limits(2048, 32 << 10),
}
_COMPLEX_TWINS = {"dot/": "dotu/", "ger/": "geru/"}


def _why_unreachable(device: Identity) -> str:
    if bool(device.type) != bool(device.vendor) or (any(device) and not device.vendor):
        return "only the global default may leave out its vendor or type"
    renamed = lookup.VENDOR_NAMES.get(device.vendor) or lookup.ARCHITECTURE_NAMES.get(
        device.architecture
    )
    if renamed:
        return f"CLBlast looks it up as {renamed}"
    if "pthread-" in device.name:
        return "CLBlast removes pthread- from names before it looks them up"
    return "CLBlast cuts names to 50 characters" if len(device.name) > lookup.NAME_LENGTH else ""


def _fallbacks(device: Identity) -> list[Identity]:
    """Those that the generator writes beside a device's row."""
    return [device._replace(name=""), Identity(device.type, device.vendor)]


class CLBlastStore(Store):
    folder, suffix = "src/database/kernels", ".hpp"

    def parse(self, name: str, content: bytes, problems: list[str]) -> list[Row]:
        return parse_header(name, content, problems)

    def database(self, rows: Iterable[Row], problems: list[str]) -> Database:
        return lookup.Headers({n: t.family for n, t in TUNABLES.items()}, rows, problems)

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return database.lookup(device, key, precision)  # CLBlast takes a row whether it fits or not

    def identity(self, device: Device, worker: Worker) -> Identity:
        facts = worker.on(device).call(lookup.driver_facts)
        kind, vendor, architecture, name = list(facts.values())[:4]
        return Identity(kind, vendor, architecture, name[: lookup.NAME_LENGTH])

    def known_limits(self, row: Row) -> Limits | None:
        if not any(row.device):
            return min(_GPU_LIMITS.values())
        return _GPU_LIMITS.get(row.device.vendor) if row.device.type == "GPU" else None

    def flaws(self, database: Database) -> Iterator[Flaw]:
        for (device, family, letter), row in database.rows.items():
            if reason := _why_unreachable(device):
                message = f"{family}/{letter} for {device} is never used: {reason}"
                yield Flaw("unreachable-row", message, row.file, row.line)
            for fallback in _fallbacks(device) if device.name else ():
                if (fallback, family, letter) not in database.rows:
                    message = f"{family}/{letter} has no row for {fallback}"
                    yield Flaw("incomplete-group", message, row.file, row.line)
        for family in TUNABLES:
            for letter in "hsdcz":
                if (Identity(), family, letter) not in database.rows:
                    yield Flaw(
                        "incomplete-group", f"{family}/{letter} has no global default", self.folder
                    )

    def contribution(
        self, base: Database, files: Mapping[str, bytes], problems: list[str], flaws: list[Flaw]
    ) -> list[Row]:
        rows = tuner_files.read_contribution(files, problems, flaws)
        # The first device of an architecture or vendor is the only voter on its fallback.
        added = {
            place: replace(row, device=fallback)
            for row in rows
            for fallback in _fallbacks(row.device)
            if (place := (fallback, row.key, row.precision)) not in base.rows
        }
        return [*rows, *added.values()]

    def standard_case(self, key: str, precision: str) -> Case | None:
        call = tuner_files.STAGES[key].call
        for real, twin in _COMPLEX_TWINS.items() if precision in "cz" else ():
            call = call.replace(real, twin)
        return with_precision(call, precision) if call else None

    def save(self, tuned: Tuned, device: Device, worker: Worker, folder: Path) -> list[Path]:
        facts = worker.on(device).call(lookup.driver_facts)
        # The names do not tell devices apart, and the importer takes a folder for each.
        files = {
            folder / device.slug / name: text
            for name, text in tuner_files.written_files(tuned, facts)
        }
        for path, text in files.items():
            write_atomically(path, text)
        return list(files)

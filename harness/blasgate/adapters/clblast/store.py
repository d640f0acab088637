"""CLBlast's tuning database, for the gate and the tuner."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from blasgate.adapters.clblast import lookup, stages, tuner_output
from blasgate.adapters.clblast.contribution import read_contribution
from blasgate.adapters.clblast.families import FAMILIES
from blasgate.adapters.clblast.header_writer import write_headers
from blasgate.adapters.clblast.headers import parse_header
from blasgate.files import write_atomically
from blasgate.libraries.interface import Store, Tuned
from blasgate.libraries.store import Contribution
from blasgate.model.device import Device, slug
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_golden.case import Case
from blasgate_golden.precisions import PRECISIONS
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


class CLBlastStore(Store):
    folder, suffix = "src/database/kernels", ".hpp"
    timings_files = ("scripts/database/database.json.gz", "scripts/database/database.json")

    def parse(self, name: str, content: bytes, errors: list[str]) -> list[Row]:
        return parse_header(name, content, errors)

    def database(self, rows: Iterable[Row], errors: list[str]) -> Database:
        return lookup.Headers(FAMILIES, rows, errors)

    def in_effect(
        self, database: Database, device: Identity, key: str, precision: str, limits: Limits | None
    ) -> Row | None:
        return database.lookup(device, key, precision)  # CLBlast takes a row whether it fits or not

    def identity(self, device: Device) -> Identity:
        identity = lookup.identity_of(device)
        return identity._replace(name=identity.name[: lookup.NAME_LENGTH])

    def known_limits(self, row: Row) -> Limits | None:
        if not any(row.device):
            return min(_GPU_LIMITS.values())
        return _GPU_LIMITS.get(row.device.vendor) if row.device.type == "GPU" else None

    def why_unreachable(self, device: Identity) -> str:
        if any(device) and not (device.type and device.vendor):
            return "only the global default may leave out its vendor or type"
        if device.vendor in lookup.VENDOR_NAMES:
            return f"CLBlast looks it up as {lookup.VENDOR_NAMES[device.vendor]}"
        if device.architecture in lookup.ARCHITECTURE_NAMES:
            return f"CLBlast looks it up as {lookup.ARCHITECTURE_NAMES[device.architecture]}"
        if "pthread-" in device.name:
            return "CLBlast removes pthread- from names before it looks them up"
        if device.name != device.name.lstrip() or any(p != p.strip() for p in device[:3]):
            return "CLBlast compares names with their outer spaces"
        return (
            "CLBlast cuts names to 50 characters" if len(device.name) > lookup.NAME_LENGTH else ""
        )

    def incomplete_groups(self, database: Database) -> Iterator[Finding]:
        for (device, family, letter), row in database.rows.items():
            for fallback in lookup.fallbacks_of(device) if device.name else ():
                if (fallback, family, letter) not in database.rows:
                    message = f"{family}/{letter} has no row for {fallback}"
                    yield Finding.of_file(Symptom.INCOMPLETE_GROUP, message, row.file, row.line)
        for family, letter in product(FAMILIES, PRECISIONS):
            if (Identity(), family, letter) not in database.rows:
                message = f"{family}/{letter} has no global default"
                yield Finding.of_file(Symptom.INCOMPLETE_GROUP, message, self.folder)

    def contribution(
        self, base: Database, files: Mapping[str, bytes], timings: Path | None, errors: list[str]
    ) -> Contribution:
        return read_contribution(base, files, timings, errors)

    def write(self, rows: Sequence[Row], folder: Path) -> list[Path]:
        return write_headers(rows, folder)

    def standard_case(self, key: str, precision: str) -> Case | None:
        return stages.standard_case(key, precision)

    def save(self, tuned: Tuned, device: Device, folder: Path) -> list[Path]:
        # The names do not tell devices apart, and the importer takes a folder for each.
        own = folder / slug(device.label)
        target, other = own / tuner_output.PARTIAL_FOLDER, own
        if tuner_output.is_whole(tuned, device.limits):
            target, other = other, target
        paths = []
        for name, text in tuner_output.written_files(tuned, lookup.tuner_fields(device)):
            paths.append(target / name)
            write_atomically(paths[-1], text)
            if target == own:  # it has all that the partial search had
                (other / name).unlink(missing_ok=True)
        return paths

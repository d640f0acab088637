"""The builtin library's tuning database, for the gate and the tuner."""

from collections.abc import Iterator, Sequence

from blasgate.libraries.folder_store import FolderStore
from blasgate.model.report import Finding
from blasgate.model.symptoms import Symptom
from blasgate_kernels.families import FAMILIES
from blasgate_params.database import Database
from blasgate_params.identity import Identity


class BuiltinStore(FolderStore):
    folder = "kernels/blasgate_kernels/tuning"

    def __init__(self, databases: Sequence[Database]) -> None:
        super().__init__(FAMILIES, databases)

    def incomplete_groups(self, database: Database) -> Iterator[Finding]:
        for family in FAMILIES.values():
            for letter in family.precisions:
                if (Identity(), family.name, letter) not in database.rows:
                    message = f"{family.name}/{letter} has no default row"
                    yield Finding.of_file(Symptom.INCOMPLETE_GROUP, message, self.folder)

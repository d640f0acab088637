"""The library's tuning databases: the shipped one, and a user's own."""

from functools import cache
from os import PathLike
from pathlib import Path

from blasgate_kernels.errors import BlasError
from blasgate_kernels.families import FAMILIES
from blasgate_params.database import Database
from blasgate_params.tuning_files import read_folder

SHIPPED = Path(__file__).with_name("tuning")


def load(folder: str | PathLike[str]) -> Database:
    """Reads a folder of tuning files. Raises one error that lists all that is wrong in them."""
    errors: list[str] = []
    rows = read_folder(FAMILIES, Path(folder), errors)
    if not rows and not errors:
        errors.append(f"{folder}: holds no tuning rows")
    database = Database(FAMILIES, rows, errors)
    for row in rows:
        errors += (f"{row.place}: {row.key}: {text}" for text in database.violations(row))
    if errors:
        raise BlasError("\n".join(dict.fromkeys(errors)))
    return database


@cache
def shipped() -> Database:
    return load(SHIPPED)

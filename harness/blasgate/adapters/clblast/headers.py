"""Reads the database headers in CLBlast's src/database/kernels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from blasgate.adapters.clblast.c_api import PRECISION_CODES
from blasgate.adapters.clblast.families import FAMILIES
from blasgate_params.database import Row
from blasgate_params.identity import Identity

_PRECISIONS = dict(
    zip(
        ("Half", "Single", "Double", "ComplexSingle", "ComplexDouble"), PRECISION_CODES, strict=True
    )
)
_DATA_FILE = re.compile(rf"_({'|'.join(map(str, PRECISION_CODES.values()))})\.hpp$", re.IGNORECASE)
_TEXT = r'"([^"\n]{0,200})"'
_LIST = r"\{([^{}]{0,1000})\}"
# The generator writes one of these after another, so they are matched whole.
_PIECES = {
    "skip": r"\s+|//[^\n]*|/\*.*?\*/|\#include[^\n]*|namespace\s+\w+\s*\{|[,;]",
    "row": rf"\{{\s*(?:Name\s*\{{\s*{_TEXT}\s*\}}|kDeviceNameDefault)\s*,"
    rf"\s*Params\s*{_LIST}\s*\}}",
    "architecture": rf"\{{\s*{_TEXT}\s*,\s*\{{",
    "vendor": rf"\{{(?:\s|//[^\n]*+)*+kDeviceType(\w+)\s*,\s*{_TEXT}\s*,\s*\{{",
    "entry": rf"const\s+DatabaseEntry\s+\w+\s*=\s*\{{\s*{_TEXT}\s*,\s*Precision::k(\w+)\s*,"
    rf"\s*{_LIST}\s*,\s*\{{",
    "close": r"\}",
}
_PIECE = re.compile(
    "|".join(f"(?P<{name}>{pattern})" for name, pattern in _PIECES.items()), re.DOTALL
)
# How many braces are open where each piece belongs, counted from the entry.
_DEPTHS = {"entry": 0, "vendor": 2, "architecture": 4, "row": 6}
_SECOND_BLOCK = "CLBlast searches only the first block of a vendor or architecture"


class _Malformed(Exception):
    pass


class Piece(NamedTuple):
    """A row, the start of a block, or a closing brace."""

    kind: str
    fields: tuple[str, ...]
    line: int
    start: int
    end: int
    depth: int  # of the braces that are open before it


def pieces(text: str) -> Iterator[Piece]:
    position, line, depth = 0, 1, 0
    while position < len(text):
        piece = _PIECE.match(text, position)
        kind = piece.lastgroup if piece else None
        if not piece or not kind or _DEPTHS.get(kind, depth) != depth:
            raise _Malformed(
                f"{line}: cannot make sense of {text[position:][:40].splitlines()[0]!r}"
            )
        if kind != "skip":
            fields = piece.groups()[_PIECE.groupindex[kind] :]
            yield Piece(kind, fields, line, position, piece.end(), depth)
        depth = max(
            depth + {"entry": 2, "vendor": 2, "architecture": 2, "close": -1}.get(kind, 0), 0
        )
        position, line = piece.end(), line + piece[0].count("\n")
    if depth:
        raise _Malformed(f"{line}: the file ends in the middle of its entry")


def _unless_default(word: str) -> str:
    return "" if word in ("default", "All") else word


def parameter_names(entry: tuple[str, ...]) -> list[str]:
    return re.findall(_TEXT, entry[2])


def _values(names: list[str], listed: str) -> dict[str, int]:
    words = [word.strip() for word in listed.rstrip().removesuffix(",").split(",")]
    if bad := [word for word in words if not re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", word)]:
        raise ValueError(f"{bad[0]!r} is no decimal number")
    if len(words) < len(names) or any(word != "0" for word in words[len(names) :]):
        raise ValueError(f"the row does not hold exactly {len(names)} values, and then zeros")
    return dict(zip(names, map(int, words), strict=False))


def parse_header(name: str, content: bytes, errors: list[str]) -> list[Row]:
    if not _DATA_FILE.search(name):
        return []
    rows: list[Row] = []
    family, letter, names, device = "", "", list[str](), Identity()
    # CLBlast searches only the first block of a vendor, and within it of an architecture.
    blocks: set[tuple[str, ...]] = set()
    vendor_repeats = architecture_repeats = False
    try:
        for kind, fields, line, *_ in pieces(content.decode("utf-8-sig")):
            if kind == "entry":
                family, letter = fields[0], _PRECISIONS.get(fields[1], "")
                blocks.clear()
                names = parameter_names(fields)
                if family not in FAMILIES or not letter:
                    unknown = (
                        f"precision {fields[1]!r}" if family in FAMILIES else f"family {family!r}"
                    )
                    raise _Malformed(f"{line}: unknown {unknown}")
            elif kind == "vendor":
                device = Identity(*map(_unless_default, fields[:2]))
                vendor_repeats = device[:2] in blocks
                blocks.add(device[:2])
            elif kind == "architecture":
                device = device._replace(architecture=_unless_default(fields[0]))
                architecture_repeats = device[:3] in blocks
                blocks.add(device[:3])
            elif kind == "row":
                # CLBlast trims a name's padding, and nothing in front of it.
                own = device._replace(name=_unless_default((fields[0] or "").rstrip()))
                hidden = _SECOND_BLOCK if vendor_repeats or architecture_repeats else ""
                try:
                    values = _values(names, fields[1])
                    rows.append(
                        Row(own, family, letter, values, file=name, line=line, hidden=hidden)
                    )
                except ValueError as error:
                    errors.append(f"{name}:{line}: {error}")
        if not family:
            raise _Malformed("1: holds no DatabaseEntry")
    except (_Malformed, UnicodeDecodeError) as error:
        errors.append(f"{name}:{error}")
    return rows

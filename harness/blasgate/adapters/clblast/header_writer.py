"""Puts rows into CLBlast's headers as its importer would write them. All other bytes stay."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from blasgate.adapters.clblast.c_api import PRECISION_CODES
from blasgate.adapters.clblast.headers import Piece, parameter_names, pieces
from blasgate.adapters.clblast.importer import VENDORS_WITH_ARCHITECTURES
from blasgate.adapters.clblast.lookup import NAME_LENGTH
from blasgate.adapters.clblast.stages import STAGES
from blasgate.errors import BlasgateError
from blasgate.files import read_bytes, write_atomically
from blasgate.grouping import grouped
from blasgate_params.database import Row
from blasgate_params.identity import Identity

_SLOTS = 16
_LEVELS = ("vendor", "architecture", "row")

# What orders a block or a row among its siblings. The importer sorts plain strings.
Label = tuple[str, ...]


def _type_word(kind: str) -> str:
    """As tuners report it."""
    return "accelerator" if kind == "Accelerator" else kind or "All"


def _labels(device: Identity) -> list[Label]:
    vendor, architecture, name = (part or "default" for part in device[1:])
    return [(vendor, _type_word(device.type)), (architecture,), (name,)]


def _label_of(piece: Piece) -> Label:
    if piece.kind == "vendor":
        return piece.fields[1], _type_word(piece.fields[0])
    return ((piece.fields[0] or "default").rstrip(),)


def _row_text(row: Row, names: Sequence[str]) -> str:
    name = f'Name{{"{row.device.name:{NAME_LENGTH}}"}}'
    label = name if row.device.name else "kDeviceNameDefault".ljust(len(name))
    values = [*(row.values[parameter] for parameter in names), *[0] * (_SLOTS - len(names))]
    return f"{{ {label}, Params{{ {', '.join(map(str, values))} }} }}"


def _new_lines(row: Row, names: Sequence[str], level: str) -> list[str]:
    """The row, within the blocks that it needs from this level down."""
    (vendor, kind), (architecture,), _ = _labels(row.device)
    lines = [f"          {_row_text(row, names)},"]
    if level != "row":
        lines = [f'        {{ "{architecture}", {{', *lines, "        } },"]
    if level == "vendor":
        title = f"{vendor} {kind}s" if row.device.vendor else "Default"
        opening = f'      kDeviceType{row.device.type or "All"}, "{vendor}", {{'
        lines = [f"    {{ // {title}", opening, *lines, "      }", "    },"]
    return lines


def _inserted(text: str, position: int, lines: Sequence[str]) -> str:
    """Before what stands at this position, on lines of their own."""
    newline, start = "\r\n" if "\r\n" in text else "\n", text.rfind("\n", 0, position) + 1
    block = "".join(line + newline for line in lines)
    if text[start:position].strip():
        return text[:position] + newline + block + text[position:]
    return text[:start] + block + text[start:]


def _is_later(sibling: Piece, following: Sequence[Piece], row: Row, label: Label) -> bool:
    """Most vendors' devices without an architecture sort as "", though it is written "default"."""
    theirs = _label_of(sibling)
    if sibling.kind == "architecture" and row.device.vendor not in VENDORS_WITH_ARCHITECTURES:
        members = takewhile(lambda piece: piece.kind == "row", following)
        if theirs == ("default",) and any(member.fields[0] for member in members):
            theirs = ("",)
        if row.device.name:
            label = (row.device.architecture,)
    return theirs > label


def with_row(text: str, row: Row) -> str:
    entry, *rest = pieces(text)
    names, depth = parameter_names(entry.fields), entry.depth
    if set(names) != row.values.keys():
        raise BlasgateError(f"the header of {row.key} has other parameters than {row.file}")
    for level, label in zip(_LEVELS, _labels(row.device), strict=True):
        depth += 2
        end = next(piece for piece in rest if piece.kind == "close" and piece.depth == depth)
        siblings = [piece for piece in rest[: rest.index(end)] if piece.kind == level]
        own = next((piece for piece in siblings if _label_of(piece) == label), None)
        if own is None:
            later = (s for s in siblings if _is_later(s, rest[rest.index(s) + 1 :], row, label))
            return _inserted(text, next(later, end).start, _new_lines(row, names, level))
        rest = rest[rest.index(own) + 1 :]
    assert own
    return text[: own.start] + _row_text(row, names) + text[own.end :]


def write_headers(rows: Sequence[Row], folder: Path) -> list[Path]:
    """No file is written until all are ready."""
    texts = {}
    for own in grouped(rows, lambda row: (row.key, row.precision)):
        stem = STAGES[own[0].key].stem
        path = folder / stem / f"{stem}_{PRECISION_CODES[own[0].precision]}.hpp"
        whole = read_bytes(path).decode()
        text = old = whole.removeprefix("\ufeff")
        for row in sorted(own, key=lambda row: not row.device.name):
            text = with_row(text, row)
        if text != old:
            texts[path] = whole.removesuffix(old) + text
    for path, text in texts.items():
        write_atomically(path, text)
    return list(texts)

"""Rewrites a known-failures file entry by entry, so that all else in it stays as it is."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

import msgspec

from blasgate.engine.known import VERSION, KnownEntry

EMPTY = f"""\
# Failures that are accepted. `blasgate accept` keeps the reasons and comments that you write.
version = {VERSION}
"""
_HEADER = re.compile(r"[ \t]*\[\[[ \t]*known[ \t]*\]\]")
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_WIDTH = 100


def _quoted(value: object) -> str:
    """JSON's strings and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(entry: KnownEntry) -> Iterator[str]:
    yield "[[known]]"
    for key, value in msgspec.to_builtins(entry).items():
        line = f"{key} = {_quoted(value)}"
        if isinstance(value, list) and key in ("cases", "examples") and value[1:]:
            yield from (f"{key} = [", *(f"  {_quoted(case)}," for case in value), "]")
        elif key in ("routines", "symptoms") and isinstance(value, str) and len(line) > _WIDTH:
            words = f'{key} = """{" ".join(value.split())}"""'
            yield from textwrap.wrap(words, _WIDTH, break_on_hyphens=False)
        else:
            yield line


def _block(entry: KnownEntry) -> str:
    return "\n".join(_lines(entry)) + "\n\n"


def _blocks(text: str) -> list[str]:
    """What comes first, and then each entry with the comments that stand right above it."""
    blocks: list[list[str]] = [[]]
    for line in text.replace("\r\n", "\n").split("\n"):
        if _HEADER.match(line):
            comments = list(takewhile(_COMMENT.match, reversed(blocks[-1])))
            del blocks[-1][len(blocks[-1]) - len(comments) :]
            blocks.append(comments[::-1])
        blocks[-1].append(f"{line}\n")
    return ["".join(block) for block in blocks]


def rewritten(
    text: str,
    entries: Sequence[KnownEntry],
    replaced: Mapping[int, Sequence[KnownEntry]],
    added: Sequence[KnownEntry],
) -> str:
    """`entries` are those of the text. `replaced` has, by position, what takes one's place."""
    head, *blocks = _blocks(text)
    if len(blocks) != len(entries) or re.search(r"^\s*known\s*=", head, re.MULTILINE):
        head, blocks = EMPTY, [_block(entry) for entry in entries]  # it has inline tables
    for position, successors in replaced.items():
        comments = "".join(f"{line}\n" for line in _COMMENT.findall(blocks[position]))
        blocks[position] = comments + "".join(map(_block, successors)) if successors else ""
    kept = "".join([head, *blocks]).rstrip("\n") + "\n\n"
    return (kept + "".join(map(_block, added))).rstrip("\n") + "\n"

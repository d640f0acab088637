"""The whole-number macros that a program was built with."""

import re

_NUMBER = r"\(?(\d+)[uUlL]*\)?"
# Libraries put their parameters in unindented lines, and indent what depends on a condition.
_DEFINE = re.compile(rf"^(#ifndef +\w+\s*)?#define +(\w+) +{_NUMBER}[ \t\r]*(?://.*)?$", re.M)
_OPTION = re.compile(rf"(?<!\S)-D *(\w+)={_NUMBER}(?!\S)")


def defines_of(source: str, options: str) -> dict[str, int]:
    """A plain `#define` counts before a `-D` option, and that before one within `#ifndef`.

    A program from a binary has no source, and its options say nothing of how it was compiled.
    """
    if not source.strip("\0"):
        return {}
    plain: dict[str, int] = {}
    fallbacks: dict[str, int] = {}
    for guard, name, value in _DEFINE.findall(source):
        (fallbacks if guard else plain).setdefault(name, int(value))
    given = {name: int(value) for name, value in _OPTION.findall(options)}
    return fallbacks | given | plain

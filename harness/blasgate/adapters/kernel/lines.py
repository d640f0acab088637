"""Finds the line of a key or a value in TOML, which the parser does not keep."""

import re
from pathlib import Path


class Lines:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._lines = ["" if line.lstrip().startswith("#") else line for line in text.split("\n")]

    def _first(self, pattern: str, start: int) -> int | None:
        expression = re.compile(pattern, re.IGNORECASE)
        numbers = range(start, len(self._lines))
        return next((n for n in numbers if expression.search(self._lines[n])), None)

    def place(self, *keys: str, value: str = "") -> str:
        """The file and the line of the last of these nested keys that is there, or of its value."""
        found = None
        for key in keys:
            word = re.escape(key).replace("_", "[-_]")
            line = self._first(rf"""(^|[\[{{,.])\s*["']?{word}["']?\s*[=\].]""", found or 0)
            found = found if line is None else line
        if value and found is not None:
            found = self._first(rf"""["']\s*{re.escape(value.strip())}\s*["']""", found) or found
        return str(self._path) if found is None else f"{self._path}:{found + 1}"

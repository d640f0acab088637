"""A kernel's source with its headers put in, so that no driver's cache misses a change of one."""

import re
from pathlib import Path

from blasgate.errors import BlasgateError
from blasgate.files import read_text

MAX_CHARACTERS, MAX_DEPTH = 4 << 20, 32
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"\0]+)"')


def read_source(path: Path, including: tuple[Path, ...] = ()) -> str:
    """A header that is not there stays as an #include, which may be under a false condition."""
    if len(including) > MAX_DEPTH:
        raise BlasgateError(f"{path}: headers are nested beyond the limit of {MAX_DEPTH}")
    name = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)  # for the compiler's messages
    parts, size, chain = [f'#line 1 "{name}"'], 0, (*including, path.resolve())
    for number, line in enumerate(read_text(path).replace("\r\n", "\n").split("\n"), 1):
        if (include := _INCLUDE.match(line)) and (header := path.parent / include[1]).is_file():
            text = "" if header.resolve() in chain else read_source(header, chain)
            line = f'{text}\n#line {number + 1} "{name}"'
        parts.append(line)
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            limit = f"{MAX_CHARACTERS >> 20} MiB"
            raise BlasgateError(f"{path}: with its headers, it is beyond the limit of {limit}")
    return "\n".join(parts)

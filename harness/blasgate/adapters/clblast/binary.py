"""What a CLBlast build's file tells without being run."""

import hashlib
import re
from pathlib import Path

_KERNEL = re.compile(rb"__kernel\b[^;{]*?\bvoid\s+(\w+)\s*\(")


def version_of(path: Path) -> str:
    """It is only in the name of the file, such as libclblast.so.1.7.0."""
    named = re.search(r"\.so\.(\d+\.\d+\.\d+)$", path.resolve().name)
    return named[1] if named else ""


def kernel_sources(library: bytes) -> dict[str, bytes]:
    """For each kernel, a digest of the embedded texts that it is in."""
    texts: dict[str, set[bytes]] = {}
    for text in library.split(b"\0"):
        for name in _KERNEL.findall(text):
            texts.setdefault(name.decode(), set()).add(text)
    return {name: hashlib.sha256(b"".join(sorted(own))).digest() for name, own in texts.items()}

"""Adding a line to a file that other processes add to as well."""

import codecs
import os
from pathlib import Path

from filelock import FileLock

from burnish.core.text import digest

_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def append_line(home: Path, path: Path, line: str) -> None:
    """Add `line` in one write, on a line of its own, in the file's encoding and line ends.

    The lock orders burnish's own writers. Append mode keeps the line whole beside anyone else's.
    """
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "locks" / f"{digest(str(path))}.lock"), path.open("a+b", buffering=0) as stream:
        stream.seek(0)
        encoding = _UTF16.get(stream.read(2), "utf-8")
        stream.seek(max(stream.seek(0, os.SEEK_END) - 4, 0))
        tail = stream.read(4).decode(encoding, errors="replace").lstrip("\ufeff")
        end = "\r\n" if tail.endswith("\r\n") else "\n"
        rest = (end * (not tail.endswith("\n") and bool(tail)) + line + end).encode(encoding)
        while rest:
            rest = rest[stream.write(rest) :]

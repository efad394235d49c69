"""Reads evidence that burnish never writes back, in whatever form it was saved."""

import codecs
from pathlib import Path


def saved_lines(path: Path) -> list[str]:
    """A file's lines without their ends. Each is decoded alone, since many programs append to one log."""
    raw = path.read_bytes()
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", errors="replace").encode()
    return [_decoded(line).lstrip("\ufeff") for line in raw.splitlines()]


def _decoded(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")

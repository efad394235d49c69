"""The files of a skill that only an agent with tools would use."""

import hashlib
from pathlib import Path

from burnish.core.text import digest


def assets_digest(root: Path) -> str:
    """Changes when a script or an asset does. Instructions, evals and hidden files do not count."""
    files = {path.relative_to(root): path for path in root.rglob("*") if path.is_file() and not path.is_symlink()}
    return digest(
        {
            name.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
            for name, path in files.items()
            if name.parts[0] != "evals"
            and name.suffix not in (".md", ".jsonl", ".pyc")
            and not any(part.startswith(".") for part in name.parts)
        }
    )

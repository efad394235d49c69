"""Paths as people type them."""

import os
from pathlib import Path


def user_path(name: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, with `~` expanded. `Path.expanduser` would raise for an unknown user."""
    return Path(os.path.expanduser(name))  # noqa: PTH111

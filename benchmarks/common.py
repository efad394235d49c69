"""What the benchmarks share: a scratch home, a skill folder, and a table."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest import mock


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that also holds the ledger. It is in memory where the system offers that."""
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as folder,
        mock.patch.dict(os.environ, BURNISH_HOME=str(Path(folder, "home"))),
    ):
        yield Path(folder)


def write_skill(folder: Path, text: str, cases: Sequence[object]) -> Path:
    (folder / "evals").mkdir(parents=True)
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    (folder / "evals" / "evals.json").write_text(json.dumps({"evals": cases}), encoding="utf-8")
    return folder


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as the rows are measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

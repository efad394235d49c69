"""Which cases are held out, and how often they have been looked at."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from burnish.ledger.database import Database


class Splits:
    def __init__(self, db: Database) -> None:
        self._db = db

    def extend(self, skill: Path, place: Callable[[Mapping[str, bool]], Mapping[str, bool]]) -> dict[str, bool]:
        """Whether each group is held out. `place` sides the new groups; a stored side never changes."""
        with self._db.transaction():
            rows = self._db.rows("SELECT case_group, held_out FROM splits WHERE skill = ?", str(skill))
            stored = {group: bool(side) for group, side in rows}
            added = {group: side for group, side in place(stored).items() if group not in stored}
            self._db.write_many("INSERT INTO splits VALUES (?, ?, ?)", [(str(skill), *s) for s in added.items()])
        return stored | added

    def note_look(self, skill: Path, groups: Collection[str], run: str, *, confirmed: bool) -> None:
        rows = [(str(skill), group, run, confirmed) for group in groups]
        self._db.write_many("INSERT OR REPLACE INTO looks VALUES (?, ?, ?, ?)", rows)

    def failed_looks(self, skill: Path, groups: Collection[str], other_than: str) -> float:
        """How many other runs, on average over `groups`, were confirmed on them and turned down."""
        rows = self._db.rows(
            "SELECT case_group FROM looks WHERE skill = ? AND run != ? AND NOT confirmed",
            str(skill),
            other_than,
        )
        return sum(row[0] in groups for row in rows) / max(len(groups), 1)

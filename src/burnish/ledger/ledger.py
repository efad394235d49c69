"""The ledger as the workflows see it."""

from pathlib import Path
from typing import Self

from burnish import settings
from burnish.ledger.changes import Changes, Rejections
from burnish.ledger.database import Database
from burnish.ledger.evidence import Decisions, EvidenceStore
from burnish.ledger.runs import Runs
from burnish.ledger.splits import Splits


class Ledger:
    """Opens, and if need be creates or migrates, the ledger in `home`. Use it in a `with`."""

    def __init__(self, home: Path | None = None) -> None:
        self.home = home or settings.home()
        self.db = Database(self.home / "ledger.sqlite")
        self.runs = Runs(self.db)
        self.splits = Splits(self.db)
        self.changes = Changes(self.db)
        self.rejections = Rejections(self.db)
        self.evidence = EvidenceStore(self.db)
        self.decisions = Decisions(self.db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

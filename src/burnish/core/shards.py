"""One job's share of a list, so that a CI matrix can spread the work."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from burnish.core.errors import BadInput

T = TypeVar("T")


@dataclass(frozen=True)
class Shard:
    """Part `index` of `total`, counted from 1."""

    index: int = 1
    total: int = 1

    def __str__(self) -> str:
        return f"{self.index}/{self.total}"

    def take(self, items: Iterable[T]) -> list[T]:
        """Every `total`th item by name, so that the parts are even and do not depend on the order given."""
        return sorted(items, key=str)[self.index - 1 :: self.total] if self.total > 1 else list(items)


def parse_shard(text: str) -> Shard:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f'--shard cannot be "{text}". Give I/N with I from 1 to N, such as 2/4.')
    return Shard(int(found[1]), int(found[2]))

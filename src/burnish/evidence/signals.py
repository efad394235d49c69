"""Everything that real use says about one skill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from burnish.evidence.corrections import Correction
from burnish.evidence.mentions import Mention
from burnish.evidence.outcomes import Outcome
from burnish.evidence.traces import Detector


@dataclass(frozen=True, kw_only=True)
class Signals:
    """`faults` counts the runs that both went badly and showed each fault of process."""

    outcomes: Sequence[Outcome] = ()
    faults: Mapping[Detector, int] = field(default_factory=dict)
    grill: Sequence[Mention] = ()
    aha: Sequence[Mention] = ()
    corrections: Sequence[Correction] = ()
    bloat: Sequence[str] = ()

"""Static checks of a skill. Nothing here runs a model."""

import re

LONG_DESCRIPTION = 300

_THRESHOLDS = (
    r"\bcut \d+",
    r"(?:≥|>=) ?\d+ ?%",
    r"\bmax(?:imum)? \d+ (?:rounds|iterations)",
    r"\b\d{3}[+ -]*words?\b",
    r"\bscore ?(?:[<>]=?|[≤≥]) ?\d",
)


def description_bloat(description: str) -> list[str]:
    """Each reason why a description holds more than an agent needs to choose the skill."""
    text = description.strip()
    steps = len(re.findall(r"\(\d\)|(?<!\S)\d\.(?=\s)", text))
    breaks = text.count("\n")
    flags = len(set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*", text)))
    thresholds = sum(bool(re.search(kind, text, re.IGNORECASE)) for kind in _THRESHOLDS)
    reasons = {
        f"{len(text):,} characters, where {LONG_DESCRIPTION} are enough": len(text) > LONG_DESCRIPTION,
        f"{steps} numbered steps": steps >= 2,
        f"{breaks} line breaks": breaks >= 2,
        f"{flags} command-line flags": flags >= 2,
        f"{thresholds} kinds of numeric threshold": thresholds >= 2,
    }
    return [reason for reason, holds in reasons.items() if holds]

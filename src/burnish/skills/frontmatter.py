"""Reads frontmatter as leniently as the agents do."""

import re
from typing import Any

import yaml

from burnish.core.markdown import split_frontmatter

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ENTRY = re.compile(r"^([\w-]+):(?=\s|\Z)(.*(?:\n(?:[ \t-].*|\r?$))*)", re.MULTILINE)
_MOST_NESTING = 200


def parse(text: str) -> tuple[dict[str, Any], list[str]]:
    """The fields of a Markdown file's frontmatter, and a warning for each thing amiss in it."""
    source, _ = split_frontmatter(text)
    if source is None:
        if re.search(r"^---[ \t]*\r?\n(?:name|description):", text[:2000], re.MULTILINE):
            return {}, ["The frontmatter is not first in the file, so agents ignore it. Remove what precedes it."]
        return {}, ["There is no frontmatter. Add one with a name and a description."]
    warnings = [
        f"The {key} is cut short at ' #', which starts a YAML comment. Put the value in quotes."
        for key in ("name", "description")
        if re.search(rf"^{key}: +[^\s\"'>|#][^\n]* #", source, re.MULTILINE)
    ]
    fields = _mapping(source)
    if fields is not None:
        return fields, warnings
    fields = {}
    for entry in _ENTRY.finditer(source):
        fields |= _mapping(entry[0]) or {entry[1]: " ".join(entry[2].split())}
    return fields, ["The frontmatter is not valid YAML, so it was read key by key. Put odd values in quotes."]


def _mapping(source: str) -> dict[str, Any] | None:
    # The C parser recurses without a limit of its own.
    if max(source.count("[") - source.count("]"), source.count("{") - source.count("}")) > _MOST_NESTING:
        return None
    if re.search(rf"(?:[\[{{]\s*|- ){{{_MOST_NESTING}}}", source):
        return None
    try:
        data = yaml.load(source, _LOADER)
    except (yaml.YAMLError, ValueError):
        return None
    if data is None:
        return {}
    return {str(key): value for key, value in data.items()} if isinstance(data, dict) else None


def description_of(text: str) -> str:
    """The description in a SKILL.md, trimmed. Empty when it has none."""
    value = parse(text)[0].get("description")
    return "" if value is None else str(value).strip()

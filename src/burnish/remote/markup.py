"""Other people's words, placed in Markdown so that they stay words."""

import re

from burnish.core.text import one_line

_BREAK = "\u200b"
_CODE_OR_MARKUP = re.compile(
    r"(?P<code>(?<!`)`[^`]+`(?!`))|[\\`*\[\]~]|<(?![\s=]|\d[\d.]*(?:\s|$))|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+=|-]"
)
_ACTIVE = re.compile(r"(?i)@(?=\w)|(?:#|\bGH-|/(?:issues|pull)/)(?=\d)")


def literal(text: str) -> str:
    """`text` on one line, where it opens no heading, box, link, emphasis or HTML. Inline code stays code."""
    escaped = _CODE_OR_MARKUP.sub(lambda found: found["code"] or "\\" + found[0], one_line(text))
    escaped = escaped.replace("!`", "! `")  # An agent runs !`command` when it loads a skill.
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", escaped)


def unlinked(text: str) -> str:
    """`text` with a zero-width space in whatever would mention a person, or name and so close an issue.

    Escapes would not do: titles and commit messages have none, and a body can become a commit message.
    """
    return _ACTIVE.sub(rf"\g<0>{_BREAK}", text)


def inert(text: str) -> str:
    """`text` as one line of an issue or a pull request."""
    return unlinked(literal(text))

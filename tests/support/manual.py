"""The manual's pages, with their links and their examples."""

import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, info=None):
    """The text of each fenced block, or of each that is marked `info`."""
    return [t.content for t in _tokens(page) if t.type == "fence" and info in (None, " ".join(t.info.split()))]


def code_spans(page):
    return [c.content for t in _tokens(page) for c in t.children or () if c.type == "code_inline"]


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    tokens, seen, found = _tokens(page), Counter(), set()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(child.content for child in inline.children)
            name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            found.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return found


def links(page):
    for token in (one for outer in _tokens(page) for one in (outer, *(outer.children or ()))):
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href", token.attrs.get("src"))
        elif token.type.startswith("html_"):
            yield from re.findall(r'\b(?:href|src|srcset)="([^"]+)"', token.content)


def broken_links(page):
    """Links to a file or a heading that is not there. Other sites are not asked."""
    broken = []
    for link in links(page):
        address = urlsplit(link)
        if not address.scheme:
            target = page.parent / unquote(address.path) if address.path else page
            heading = unquote(address.fragment) if target.suffix == ".md" else ""
            if not target.exists() or (heading and heading not in anchors(target)):
                broken.append(link)
    return broken

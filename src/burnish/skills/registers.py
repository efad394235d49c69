"""The parts of a register, or of any writing skill's file, that are not ordinary rules."""

import re
from collections.abc import Iterator

from burnish.core.edits import Files
from burnish.core.markdown import Section, outline

GUIDANCE = "Longitudinal Guidance"
DEMONSTRATED = "Demonstrated Edits"


def spans_titled(text: str, title: str) -> Iterator[range]:
    """Each section whose title starts so, from its heading to the end of its last subsection."""
    sections = outline(text)
    for index, section in enumerate(sections):
        if section.level and re.sub(r"^[\W\d_]+", "", section.title).casefold().startswith(title.casefold()):
            end = next((later.start for later in sections[index + 1 :] if later.level <= section.level), len(text))
            yield range(section.start, end)


def guidance_in(files: Files) -> list[str]:
    """The protected sections, which only a person may change."""
    return [text[s.start : s.stop].strip() for _, text in sorted(files.items()) for s in spans_titled(text, GUIDANCE)]


def rule_sections(text: str) -> list[Section]:
    """The sections that learning may edit."""
    closed = [span for title in (GUIDANCE, DEMONSTRATED) for span in spans_titled(text, title)]
    return [section for section in outline(text) if not any(section.start in span for span in closed)]


def register_file(name: str) -> str:
    return f"registers/{name}.md"


def files_for(files: Files, register: str) -> dict[str, str]:
    """The files that apply when writing in this register: all but the other registers."""
    own = register_file(register)
    return {path: text for path, text in files.items() if path == own or not path.startswith("registers/")}

"""What holds for every edit, on texts with untidy line ends."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from burnish.core.edits import Edit, EditError, apply_edit, apply_edits, edits_between
from burnish.core.markdown import find_section

LINES = ["# Title", "## Rules", "## Notes", "- a", "* b", "  - c", "1. d", "Some words.", "", "é 漢 🍞", "> e", "---"]
LF, CRLF, MIXED = ["\n"], ["\r\n"], ["\n", "\r\n"]


def texts(ends=MIXED):
    lines = st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(ends)).map("".join), max_size=10)
    return st.tuples(lines.map("".join), st.sampled_from(["", "last"])).map("".join)


ADDITIONS = st.builds(
    Edit,
    new=st.sampled_from(["- New rule.", "New words.", "- New rule.\n- Another."]),
    section=st.sampled_from(["", "Rules", "Missing"]),
)
REPLACEMENTS = st.text("ab \n\\1$é", max_size=8)


def plain(text):
    return text.replace("\r\n", "\n")


@given(texts(), texts(), REPLACEMENTS)
def test_a_replacement_leaves_every_other_byte(before, after, new):
    edited = apply_edit(f"{before}<old>{after}", Edit(old="<old>", new=new))
    assert edited.startswith(before)
    assert edited.endswith(after)
    assert plain(edited) == plain(before) + new + plain(after)


@given(texts(), st.integers(0, 60), st.integers(1, 20), REPLACEMENTS)
def test_an_anchor_is_replaced_only_when_it_occurs_once(text, start, length, new):
    old = plain(text)[start : start + length]
    assume(old)
    if plain(text).find(old) == plain(text).rfind(old):
        assert plain(apply_edit(text, Edit(old=old, new=new))) == plain(text).replace(old, new)
    else:
        with pytest.raises(EditError, match="more than once"):
            apply_edit(text, Edit(old=old, new=new))


@given(texts(), ADDITIONS)
def test_an_addition_only_inserts_and_starts_a_line(text, edit):
    edited = apply_edit(text, edit)
    rest = iter(edited)
    assert all(letter in rest for letter in text)
    assert {line for line in text.splitlines() if line} <= set(edited.splitlines())
    assert sum("New " in line for line in edited.splitlines()) == 1


@given(texts(), ADDITIONS.filter(lambda edit: edit.section))
def test_an_addition_lands_in_its_section(text, edit):
    edited = apply_edit(text, edit)
    section = find_section(edited, edit.section)
    assert "New " in edited[section.body : section.end]


@given(texts(CRLF).filter(lambda text: "\n" in text), ADDITIONS)
def test_windows_line_ends_stay_pure(text, edit):
    edited = apply_edit(text, edit)
    assert edited.count("\n") == edited.count("\r\n")


@given(texts(LF), texts(LF))
def test_the_edits_between_two_versions_give_the_second_but_for_blank_lines(before, after):
    old, new = {"SKILL.md": before}, {"SKILL.md": after}
    assert apply_edits(old, edits_between(old, new))["SKILL.md"].split() == after.split()

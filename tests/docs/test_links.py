import re

import click
import pytest

from burnish.cli.main import burnish
from tests.support.manual import PAGES, ROOT, blocks, broken_links, code_spans, links, page_name


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_heading_or_picture_is_found(tmp_path):
    (tmp_path / "b.md").write_text("# The `[agent]` table\n\n## Twice\n\n## Twice\n")
    (tmp_path / "a.md").write_text(
        "# Own\n\n[ok](b.md#the-agent-table) [ok](b.md#twice-1) [ok](#own) [ok](https://example.com/x)\n\n"
        '| a |\n|---|\n| [no](c.md) |\n\n[no](b.md#thrice) ![no](d.png) <img src="e.png">\n'
    )

    assert broken_links(tmp_path / "a.md") == ["c.md", "b.md#thrice", "d.png", "e.png"]


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "README.md")}

    assert {page_name(page) for page in PAGES[1:]} - linked == set()


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_flags_in_examples_exist(page):
    """Also covers the examples that need a model, and so are not run."""
    lines = [*code_spans(page), *(line for block in blocks(page) for line in block.replace("\\\n", " ").splitlines())]
    unknown = []
    for line in lines:
        found = re.match(r"(?:\$ )?(?:\S*/)?burnish ([a-z]+)\b((?:[^|&;#'\"]|'[^']*'|\"[^\"]*\")*)", line)
        if found and (used := re.findall(r"(?<!\S)--[a-z][\w-]*", re.sub(r"'[^']*'|\"[^\"]*\"", "", found[2]))):
            command = burnish.get_command(click.Context(burnish), found[1])
            commands = [command, *getattr(command, "commands", {}).values()] if command else []
            known = {flag for one in commands for p in one.params for flag in (*p.opts, *p.secondary_opts)}
            unknown += [f"{found[1]} {flag}" for flag in used if flag not in {*known, "--help"}]

    assert unknown == []

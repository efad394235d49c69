import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from burnish.cli.main import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def pages():
    return runpy.run_path(str(DOCS / "generate.py"))["PAGES"]


@pytest.mark.parametrize("name", ["commands.md", "settings.md"])
def test_a_generated_page_is_current(pages, name):
    assert (DOCS / name).read_text(encoding="utf-8") == pages[name](), "Run: python docs/generate.py"


def test_settings_show_their_kind_default_and_need_of_trust(pages):
    rows = {line.split(" | ")[0]: line for line in reversed(pages["settings.md"]().splitlines())}

    assert "| integer, at least 1, at most 256 | `8` |" in rows["| `jobs`"]
    assert "(#trust)" in rows["| `trusted`"]
    assert "(#trust)" not in rows["| `jobs`"]


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group if name != "hook"])
def test_every_command_takes_json(cli, name):
    assert "--json" in cli(name, "--help").out


@pytest.mark.parametrize(
    ("words", "offered"), [("burnish impr", ["improve"]), ("burnish ui --no", ["--no-open"]), ("burnish zz", [])]
)
def test_bash_completes_commands_and_flags(words, offered, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    if subprocess.run(["bash", "-c", "(( BASH_VERSINFO[0] >= 5 ))"]).returncode:
        pytest.skip("needs bash 5")
    script = f"""eval "$(_BURNISH_COMPLETE=bash_source burnish)"
        COMP_WORDS=({words}); COMP_CWORD={len(words.split()) - 1}
        _burnish_completion burnish; echo "${{COMPREPLY[@]}}" """

    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True).stdout.split() == offered

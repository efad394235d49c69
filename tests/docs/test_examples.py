"""Runs a page's blocks marked `sh run` as one script, and then those marked `python run` as another."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.manual import PAGES, blocks, page_name

RUNNERS = {"sh run": ["bash", "-e"], "python run": [sys.executable]}


def run_examples(page, folder):
    """What the first script that fails printed, or None. They start in an empty repository with no model."""
    project = folder / "project"
    subprocess.run(["git", "init", "-q", "-b", "main", project], check=True)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    for info, program in RUNNERS.items():
        script = folder / "script"
        script.write_text("\n".join(blocks(page, info)), encoding="utf-8")
        done = subprocess.run(
            [*program, script],
            cwd=project,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        if done.returncode or "Traceback (most recent call last)" in done.stderr:
            return f"The `{info}` blocks exited {done.returncode}.\n{done.stdout}\n{done.stderr}"
    return None


@pytest.mark.parametrize("page", [p for p in PAGES if any(blocks(p, info) for info in RUNNERS)], ids=page_name)
def test_the_examples_of_a_page_run(page, tmp_path):
    if failure := run_examples(page, tmp_path):
        pytest.fail(failure, pytrace=False)


@pytest.mark.parametrize(
    ("text", "fails"),
    [
        ("```sh run\nx=1\n```\n```sh\nfalse\n```\n```sh run\ntest $x = 1\n```\n", False),
        ("```sh run\nfalse\n```\n```sh run\ntrue\n```\n", True),
        ("```sh run\ntouch a\n```\n```python run\nname = 'a'\n```\n```python run\nopen(name)\n```\n", False),
        ("```python run\nopen('a')\n```\n", True),
    ],
)
def test_marked_blocks_run_in_order_and_any_may_fail(text, fails, tmp_path):
    (tmp_path / "page.md").write_text(text)

    assert bool(run_examples(tmp_path / "page.md", tmp_path)) == fails

import json
import subprocess
import sys

import pytest

from burnish import settings
from burnish.hook import spool
from burnish.hook.corrections import is_correction
from tests.support.capture import DRAFT, Conversation

START = {"hook_event_name": "PostToolUse", "session_id": "../s", "tool_name": "Skill", "tool_input": {"skill": "memo"}}


def hook(payload, *args, python=()):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    command = [sys.executable, *python, "-m", "burnish", "hook", *args]
    return subprocess.run(command, input=data, capture_output=True, check=False)


def kept():
    return sorted(path.parent.name for path in settings.home().rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "payload",
    [b"", b"\xff\xfe{", b"[" * 100_000, [], {"hook_event_name": "Stop"}, START | {"tool_input": 3, "cwd": None}],
    ids=["empty", "binary", "deep", "list", "bare", "mistyped"],
)
def test_any_input_is_met_with_silence(payload):
    done = hook(payload, "--no-such-flag", "extra")
    assert (done.returncode, done.stdout, done.stderr, kept()) == (0, b"", b"", [])


def test_a_home_that_cannot_be_written_is_met_with_silence():
    settings.home().write_text("a file")
    done = hook(START)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_it_records_privately_unless_it_is_switched_off(monkeypatch):
    monkeypatch.setenv(spool.OFF, "1")
    assert (hook(START).returncode, kept()) == (0, [])
    monkeypatch.delenv(spool.OFF)
    assert (hook(START).stdout, kept()) == (b"", ["records", "sessions"])
    assert (settings.home() / spool.FOLDER).stat().st_mode & 0o077 == 0


def test_it_imports_nothing_slow_and_nothing_that_reaches_a_network():
    hook(START)
    write = START | {"tool_name": "Write", "tool_input": {"file_path": "a.md", "content": DRAFT}}
    log = hook(write, python=("-X", "importtime")).stderr.decode().partition("| burnish\n")[2]
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "burnish.core.secrets" in imported
    assert not imported & {"click", "pydantic", "typing", "pathlib", "dataclasses", "socket", "subprocess", "hashlib"}


def test_a_conversation_without_a_skill_leaves_nothing(tmp_path):
    Conversation(tmp_path).says("Write my diary").writes("diary.md").stops()
    assert kept() == []


@pytest.mark.parametrize("variables", [{}, {"BURNISH_HOME": "~/ledger"}, {"XDG_DATA_HOME": "/data"}])
def test_it_finds_the_same_home_as_every_other_command(monkeypatch, variables):
    monkeypatch.delenv("BURNISH_HOME")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert spool.home() == str(settings.home())


@pytest.mark.parametrize(
    "said",
    [
        "No, use British spelling.",
        "That’s not what I meant",
        "I said two paragraphs",
        "Good, but you left out the price.",
        "way too formal",
        "Don't use emoji in these",
        "Make it shorter",
        "Wrong date. It is the 4th.",
        "wait, the audience is engineers",
    ],
)
def test_a_correction_is_recognised(said):
    assert is_correction(said)


@pytest.mark.parametrize(
    "said",
    [
        *("no", "No.", "nope, thanks", "No no no", "No, that's all for today", "No, it is fine as it is"),
        "No problem, now write the second one",
        "No idea why the build fails. Can you look?",
        "Now do the same for Tuesday",
        "Wait, how do I run this again?",
        "Not too long, I hope?",
        "Let me know if you missed your cue",
        'Reply to this: "That is wrong, you forgot my order"',
        "Explain this log\n```\nerror: too many open files\n```",
        "Next, write a post on why too many meetings hurt",
    ],
)
def test_other_messages_are_not_corrections(said):
    assert not is_correction(said)

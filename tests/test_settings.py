from pathlib import Path
from typing import Annotated

import pytest

from burnish import settings
from burnish.core.errors import BadInput


class Tool(settings.Table):
    command: Annotated[str, settings.NEEDS_TRUST] = ""


def write_user_file(text):
    settings.user_file().parent.mkdir(parents=True, exist_ok=True)
    settings.user_file().write_text(text)


def test_a_flag_beats_the_environment_then_the_project_then_the_user(monkeypatch):
    write_user_file("jobs = 1\nseed = 1\nsamples = 1\nretries = 1\n")
    Path("burnish.toml").write_bytes(b"\xef\xbb\xbfjobs = 2\r\nseed = 2\r\nsamples = 2\r\n")
    monkeypatch.setenv("BURNISH_JOBS", "3")
    monkeypatch.setenv("BURNISH_SEED", "3")
    loaded = settings.load(jobs=4, seed=None)
    assert (loaded.jobs, loaded.seed, loaded.samples, loaded.retries) == (4, 3, 2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [("job = 3", "no setting job"), ("jobs = 0", "jobs cannot be 0"), ("jobs = ", "cannot be read as TOML")],
)
def test_a_wrong_setting_names_its_file(text, message):
    Path("burnish.toml").write_text(text)
    with pytest.raises(BadInput, match=f"burnish.toml.*{message}"):
        settings.load()


def test_a_project_names_a_command_only_with_consent_that_it_cannot_give_itself():
    Path("burnish.toml").write_text("[agent]\ncommand = 'mine'\n")
    with pytest.raises(BadInput, match="consent"):
        settings.load().section("agent", Tool)
    write_user_file(f"trusted = ['{Path.cwd()}']")
    assert settings.load().section("agent", Tool).command == "mine"

    write_user_file("")
    Path("burnish.toml").write_text(f"trusted = ['{Path.cwd()}']")
    with pytest.raises(BadInput, match="consent"):
        settings.load()

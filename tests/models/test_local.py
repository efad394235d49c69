import json
import subprocess
import sys

import pytest

from tests.conftest import TOOLS
from tests.support.skills import cases, make_skill

FETCH = "from burnish.models.local.weights import TINY, fetch; print(fetch(TINY, str))"


@pytest.mark.local_model
def test_a_real_model_is_downloaded_converted_and_run(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(TOOLS / "huggingface"))
    monkeypatch.setenv("BURNISH_CACHE", str(tmp_path))
    monkeypatch.setenv("BURNISH_MAX_TOKENS", "40")
    fetched = subprocess.run([sys.executable, "-c", FETCH], capture_output=True, text=True)
    assert fetched.returncode == 0, fetched.stderr
    question = {"prompt": "What is the capital of France?", "assertions": [{"type": "contains", "value": "Paris"}]}
    skill = make_skill(tmp_path / "capitals", "Answer in one short sentence.\n", [question])

    command = ["eval", skill, "--model", f"local:{fetched.stdout.strip()}", "--samples", "4", "--json"]
    done = subprocess.run([sys.executable, "-m", "burnish", *command], capture_output=True, text=True)

    result = json.loads(done.stdout)
    assert (done.returncode, result["usage"]["cost_usd"]) == (0, 0)
    assert result["pass_rate"] >= 0.75


@pytest.mark.parametrize(("content", "message"), [(None, "does not exist"), (b"<html>", "not a GGUF file")])
def test_a_wrong_model_file_is_named(tmp_path, cli, content, message):
    if content:
        (tmp_path / "m.gguf").write_bytes(content)
    ran = cli("eval", make_skill(tmp_path / "s", evals=cases(1)), "--model", f"local:{tmp_path / 'm.gguf'}")
    assert (ran.code, message in ran.err) == (2, True)

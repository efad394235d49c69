import json

import pytest

import burnish
from tests.support.skills import SKILL, labeller


def test_a_confirmed_gain_lands_as_one_commit_and_can_be_undone(skill, repo, git):
    result = burnish.improve(skill, runner=labeller)

    assert (result.verdict, result.scope, result.landed) == ("improved", "held-out", True)
    assert result.gain == pytest.approx(2 / 3)
    assert result.stop_reason == "perfect_score"
    assert (skill / "SKILL.md").read_text() == result.text
    assert git(repo, "log", "--format=%s").splitlines() == ["improve(shelf-label): 33%→100% pass rate", "Add the skill"]
    assert git(repo, "status", "--porcelain") == ""

    burnish.undo(skill)
    assert (skill / "SKILL.md").read_text() == SKILL
    assert [change.state for change in burnish.history(skill)] == ["undone"]


@pytest.mark.parametrize("model", ["openai:fake", "anthropic:claude-haiku-4-5"])
def test_the_command_runs_against_a_model_api(skill, api, cli, model):
    ran = cli("improve", skill, "--model", model, "--json")

    assert (ran.code, ran.json["verdict"], ran.json["landed"]) == (0, "improved", True)
    assert ran.json["usage"]["calls"] == len(api.calls)
    assert ran.json["usage"]["input_tokens"] == 100 * len(api.calls)
    assert (ran.json["usage"]["cost_usd"] is None) == (model == "openai:fake")
    log = json.loads((skill.parent / "shelf-label-workspace" / "loop-log.json").read_text())
    assert (log["final_score"], log["stop_reason"]) == (1.0, "perfect_score")

import pytest

import burnish
from tests.support.writing import learn_from, make_writer, swaps


@pytest.mark.parametrize(
    ("args", "words"),
    [(["lern"], "Did you mean `burnish learn`?"), (["xyzzy"], "No such command"), (["improve"], "`burnish rank`")],
)
def test_a_slip_names_what_was_meant(cli, args, words):
    ran = cli(*args)
    assert (ran.code, words in ran.err) == (2, True)


def test_a_report_replaces_an_earlier_one_and_no_other_file(cli, skill, tmp_path):
    run, before = burnish.evaluate(skill, runner=lambda task: "Rye.", samples=1).run, (skill / "SKILL.md").read_bytes()
    assert cli("report", run, "--html", skill / "SKILL.md").code == 2
    assert (skill / "SKILL.md").read_bytes() == before
    (tmp_path / "page").touch()
    assert [cli("report", run, "--html", tmp_path / "page").code for _ in range(2)] == [0, 0]


def test_the_report_of_a_skill_is_of_its_latest_measurement(cli, skill):
    run = burnish.evaluate(skill, runner=lambda task: "Rye.", samples=1).run
    learn_from(cli, skill, swaps("exploit", "use"))
    assert cli("history", skill, "--json").json["runs"][0]["kind"] == "learn"
    assert cli("report", skill, "--json").json["run"] == run


def test_a_home_folder_of_nobody_is_an_ordinary_name(cli, monkeypatch):
    monkeypatch.setenv("BURNISH_HOME", "~nobody-at-all")
    assert cli("history").code == 0
    ran = cli("import", "~nobody-at-all/data")
    assert (ran.code, "does not exist" in ran.err) == (2, True)


def test_learn_takes_the_skill_where_the_other_commands_do(cli, tmp_path):
    writer = make_writer(tmp_path / "notes")
    decisions = learn_from(cli, writer, swaps("exploit", "use"))["decisions"]
    assert cli("learn", writer, "--json").json["decisions"] == decisions


def test_ci_with_no_model_names_the_way_that_needs_none(cli, skill, repo, monkeypatch):
    monkeypatch.chdir(repo)
    (skill / "SKILL.md").write_text((skill / "SKILL.md").read_text() + "- Be brief.\n")
    ran = cli("ci")
    assert (ran.code, ran.err.count("--lint-only")) == (2, 1)

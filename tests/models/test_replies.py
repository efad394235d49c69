import pytest
from pydantic import BaseModel

from burnish.models.replies import parse_reply


class Answer(BaseModel):
    passed: bool
    note: str = ""


@pytest.mark.parametrize(
    "text",
    [
        '{"passed": true, "note": "a, }"}',
        'Here {is} my answer:\n```json\n{"passed": true, "note": "a, }",}\n```\nDone.',
        '<think>{"passed": false}</think>{"passed": true, "note": "a, }"}',
    ],
)
def test_fences_prose_and_trailing_commas_are_tolerated(text):
    assert parse_reply(text, Answer) == Answer(passed=True, note="a, }")


@pytest.mark.parametrize("text", ["", "PASS", '{"note": "fine"}', '{"passed": tr', '{"passed": null}', "{" * 5000])
def test_no_verdict_is_an_error_and_never_a_pass(text):
    with pytest.raises(ValueError, match=r"passed|no complete JSON"):
        parse_reply(text, Answer)

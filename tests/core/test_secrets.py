import pytest

from burnish.core.secrets import redact


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("key sk-ant-" + "A1" * 20 + " used", "key [redacted] used"),
        ("ghp_" + "a" * 36, "[redacted]"),
        ("https://me:hunter2@example.com/x", "https://me:[redacted]@example.com/x"),
        ('password = "hunter22"', 'password = "[redacted]"'),
        ("Authorization: Bearer " + "x" * 20, "Authorization: Bearer [redacted]"),
        ("/bot123456789:" + "A" * 35 + "/send", "/bot[redacted]/send"),
        ("-----BEGIN PRIVATE KEY-----\nabc", "[redacted]"),
    ],
)
def test_credentials_are_masked(text, masked):
    assert redact(text) == masked


@pytest.mark.parametrize("text", ["The secret: patience.", "a risk-assessment-and-planning task", "max_tokens=100"])
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text

"""The tests that code can run on a text."""

import json
import operator
from collections.abc import Callable

import regex

from burnish.core.cases import Rule
from burnish.core.text import one_line

REGEX_SECONDS = 2.0

COUNTS: dict[str, Callable[[str], int]] = {
    "words": lambda text: len(text.split()),
    "chars": lambda text: len(text.strip()),
    "lines": lambda text: sum(bool(line.strip()) for line in text.splitlines()),
}
"""Each gives the operations `max_<name>` and `min_<name>`, whose limit is `Rule.number`."""

TEXT_OPS = ("contains", "contains_any", "regex", "equals", "starts_with", "ends_with", "is_json")

Result = tuple[bool | None, str]
"""Whether the rule holds (None when that cannot be told), and the evidence."""


def run_rule(rule: Rule, text: str, *, cut_off: bool = False) -> Result:
    """A text that was `cut_off` decides only what no continuation could change."""
    try:
        holds, settled, evidence = _test(rule, text)
    except TimeoutError:
        return None, f"The regular expression took more than {REGEX_SECONDS:g} seconds."
    if cut_off and not settled:
        return None, "The reply was cut off. Raise the setting max_tokens."
    return holds != rule.negate, evidence


def _test(rule: Rule, text: str) -> tuple[bool, bool, str]:
    """Whether it holds before negation, whether more text would leave that so, and the evidence."""
    bound, _, unit = rule.op.partition("_")
    if bound in ("max", "min"):
        count = COUNTS[unit](text)
        holds = (operator.le if bound == "max" else operator.ge)(count, rule.number)
        return holds, holds == (bound == "min"), f"{count} {unit}; the {bound}imum is {rule.number:g}"
    if rule.op == "regex":
        return _search(rule, text)
    if rule.op == "is_json":
        return _is_json(text)
    fold = str.casefold if rule.ignore_case else str
    body, values = fold(text), [fold(value) for value in rule.values]
    if rule.op in ("contains", "contains_any"):
        found = [own for own, value in zip(rule.values, values, strict=True) if value in body]
        holds = len(found) == len(values) if rule.op == "contains" else bool(found)
        shown = found if holds else [value for value in rule.values if value not in found]
        return holds, holds, ("Found " if holds else "Missing ") + ", ".join(f'"{v}"' for v in shown)
    body = body.strip()
    if rule.op == "starts_with":
        settled = len(body) >= max(map(len, values))
        return body.startswith(tuple(values)), settled, f'Starts "{one_line(text, 60)}"'
    if rule.op == "ends_with":
        return body.endswith(tuple(values)), False, f'Ends "{one_line(text)[-60:]}"'
    settled = len(body) > max(map(len, values))
    return body in map(str.strip, values), settled, f'Is "{one_line(text, 60)}"'


def _search(rule: Rule, text: str) -> tuple[bool, bool, str]:
    flags = regex.IGNORECASE if rule.ignore_case else 0
    for pattern in rule.values:
        if found := regex.search(pattern, text, flags, timeout=REGEX_SECONDS):
            looks_on = "(?!" in pattern or found.end() >= len(text.rstrip())
            return True, not looks_on, f'Matched "{one_line(found[0], 80)}"'
    # A pattern tied to the start has failed for good once no continuation could match it.
    settled = all(
        pattern.startswith(("^", r"\A"))
        and "(?m" not in pattern
        and not regex.search(pattern, text, flags, partial=True, timeout=REGEX_SECONDS, endpos=len(text))
        for pattern in rule.values
    )
    return False, settled, f"No match for {' or '.join(rule.values)}"


def _is_json(text: str) -> tuple[bool, bool, str]:
    body = regex.sub(r"\A```\w*\n|\n```\Z", "", text.strip())
    try:
        json.loads(body)
    except (ValueError, RecursionError) as error:
        return False, False, f"Not JSON: {error}"
    return True, False, "Valid JSON"


def describe(rule: Rule) -> str:
    """A sentence for a check whose file gives it none."""
    bound, _, unit = rule.op.partition("_")
    if bound in ("max", "min"):
        side = "at most" if (bound == "max") != rule.negate else "at least"
        limit = rule.number + rule.negate * (1 if bound == "max" else -1)
        return f"Has {side} {limit:g} {'characters' if unit == 'chars' else unit}"
    quoted = (" and " if rule.op == "contains" else " or ").join(f'"{value}"' for value in rule.values)
    does, does_not = {
        "regex": ("Matches the pattern", "Does not match the pattern"),
        "equals": ("Is exactly", "Is not"),
        "starts_with": ("Starts with", "Does not start with"),
        "ends_with": ("Ends with", "Does not end with"),
        "is_json": ("Is valid JSON", "Is not JSON"),
    }.get(rule.op, ("Contains", "Does not contain"))
    return f"{does_not if rule.negate else does} {quoted}".strip()

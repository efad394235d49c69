"""One check, written as a sentence or as an object in any of the common vocabularies."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from burnish.core.cases import Check, Grader, Rule
from burnish.core.text import one_line
from burnish.evals.dialects import fields
from burnish.evals.dialects.fields import Fields, as_flag, as_list, as_number, as_text, first
from burnish.evals.rules import LIMIT_OPS, OPS, describe, pattern_fault
from burnish.evals.sentences import Context, is_code, negated, read_sentence

_KINDS = ("type", "op", "check_type", "assertion_type", "kind", "operator", "method", "matcher", "check", "assert")
_PATTERNS = ("pattern", "regex", "patterns", "content_pattern", "regexp")
_VALUES = tuple(
    """value values arg args phrase phrases substring substrings terms term keywords keyword needle needles
    strings string any_of all_of any all contains words options items expected expected_value content""".split()
)
_PATHS = ("path", "file", "glob", "filename", "file_path", "path_glob")
_NEGATIONS = frozenset("not no never none absent excludes exclude forbidden lacks omits without missing".split())
_NOISE = frozenset(
    "output response reply answer stdout final must should does do assert expect is of string text".split()
)
_SPELLINGS = {
    "contains": r"i?contains?(?:_phrases?|_substrings?)?|includes?|substring|keywords?|present|phrases?|mentions?",
    "contains_all": r"(?:i?contains?|includes?|keywords?)_all|all",
    "contains_any": r"(?:i?contains?|includes?|keywords?|mentions?)_(?:any|one)|any|one",
    "regex": r"regexp?(?:_match(?:es)?)?|match(?:es)?(?:_regex|_pattern|_any)?|(?:contains?_)?(?:pattern|regex)(?:_match)?",
    "equals": r"equals?|eq|exact(?:_match)?",
    "starts_with": r"starts?_?with|begins_with|prefix",
    "ends_with": r"ends?_?with|suffix",
    "is_json": r"json|valid_json|json_valid",
    "max_words": r"max_word(?:s|_count)|word(?:s|_count)_(?:max|lte|at_most)|word_limit",
    "min_words": r"min_word(?:s|_count)|word(?:s|_count)_(?:min|gte|at_least)",
    "max_chars": r"max_(?:chars|characters|length|len)|(?:length|chars)_(?:max|lte|at_most)",
    "min_chars": r"min_(?:chars|characters|length|len)|(?:length|chars)_(?:min|gte|at_least)",
    "word_count": r"word_count|words|word_range",
    "replies": r"exit_success|non_?empty|completed",
    "empty": r"empty",
    "file_exists": r"files?(?:_exists?|_created|_present|_matches_glob|_glob)?|(?:path|dir|directory)_exists",
    "file_contains": r"files?_(?:contains?|content|includes?)",
    "file_regex": r"files?_(?:match(?:es)?|regex|content_matches)",
    "tool_called": r"tools?_(?:called|used|use|calls?|invoked)|(?:calls?|uses?)_tool",
    "skill_used": r"skill_(?:used|invoked|invocation|triggered|activated|loaded)",
    "skill_contains": r"skill_(?:md_)?contains?",
    "command": r"(?:run_)?command(?:_succeeds|_success|_passes|_and_assert)?|shell|bash",
    "judge": r"llm(?:_\w+)?|judge|rubric|model(?:_graded\w*)?|g_eval|semantic|human|manual|qualitative|prompt",
}
_THE_REPLY = frozenset("output response reply answer text stdout result content last_message final_output".split())


class _Unclear(Exception):
    """Why an object gives no rule. Its sentence, if it has one, is judged instead."""


def by_rule(rule: Rule, grader: Grader = "code") -> Check:
    return Check(describe(rule), grader, rule)


def unsupported(entry: object, why: str) -> Check:
    return Check(one_line(as_text(entry), 200), "unsupported", note=why)


@lru_cache(maxsize=1024)
def _operation(kind: str) -> tuple[str, bool]:
    """The operation that a type names (empty when it is only a label), and whether it is negated."""
    name = fields.snake(kind)
    if name.removeprefix("not_") in OPS:
        return name.removeprefix("not_"), name.startswith("not_")
    parts = name.split("_")
    negate = not _NEGATIONS.isdisjoint(parts)
    core = "_".join(part for part in parts if part not in _NEGATIONS and part not in _NOISE) or "contains" * negate
    return next((op for op, pattern in _SPELLINGS.items() if re.fullmatch(pattern, core)), core * (core in OPS)), negate


def read_check(entry: str | Fields, context: Context) -> Check:
    """Never raises: what cannot be understood comes back as an `unsupported` check that says why."""
    if isinstance(entry, str):
        return read_sentence(entry.strip(), context)
    own = dict(entry)
    for key in ("config", "params", "check", "rule"):
        if isinstance(own.get(key), dict):
            inner = fields.fields_of(own.pop(key))
            own |= inner
    weight = as_number(first(own, ("weight", "points", "max_score")) if "weight" not in own else own["weight"])
    if own.get("weight") not in (None, "") and (weight is None or weight < 0):
        return unsupported(entry, f"The weight {one_line(as_text(own['weight']), 20)} is no number of 0 or more.")
    vital = any(as_flag(own.get(key)) for key in ("must_pass", "critical", "required", "blocking"))
    vital = vital or as_text(own.get("severity")).casefold() in ("critical", "blocker")
    check = _read_object(own, context)
    return (
        check
        if weight is None and not vital
        else replace(check, weight=1.0 if weight is None else weight, must_pass=vital)
    )


def _read_object(own: dict[str, Any], context: Context) -> Check:
    kind, op, negate = _kind(own)
    negate = negate != any(as_flag(own.get(key)) for key in ("negate", "negated", "invert", "not"))
    sentence = _sentence(own, kind, op)
    note = ""
    try:
        if op != "judge" and (found := _rule(own, op, negate, kind)):
            rule, grader = found
            said = sentence if sentence and sentence not in rule.values and not is_code(sentence) else describe(rule)
            return Check(said, grader, rule)
    except _Unclear as error:
        note = str(error)
    name = as_text(first(own, ("name", "title", "label")))
    sentence = sentence or (name if " " in name.strip() else "")
    if not sentence:
        kinds = "See docs/evals.md for the types, or say it as a sentence."
        return unsupported(own, note or f'There is nothing to grade in a check of type "{kind or "none"}". {kinds}')
    label = fields.snake(kind)
    by_code = False if op == "judge" else as_flag(own.get("deterministic", label == "deterministic" or None))
    check = read_sentence(negated(sentence) if negate else sentence, replace(context, by_code=by_code))
    if check.grader == "judge" and label in ("visual", "vision") and context.render:
        return replace(check, grader="vision")
    if check.grader == "judge" and (op.startswith(("file_", "tool_", "skill_used")) or label in ("trace", "files")):
        return replace(check, grader="files" if op.startswith("file") or label == "files" else "trace", note=note)
    return replace(check, note=check.note or note * (check.rule is None))


def _kind(own: dict[str, Any]) -> tuple[str, str, bool]:
    """The type as written, its operation and its negation. `{"contains": "x"}` is short for a type and a value."""
    kinds = [own[key] for key in _KINDS if isinstance(own.get(key), str) and 0 < len(own[key]) < 40]
    for kind in kinds:
        if " " not in kind.strip() or kind is kinds[0]:
            op, negate = _operation(kind)
            if op:
                return kind, op, negate
    for key, value in own.items():
        op, negate = _operation(key)
        is_operand = key in ("file", "files", "words", "any", "all", "phrase", "keywords", "prompt", "rubric", "model")
        if op and op != "judge" and not is_operand and not fields.is_empty(value) and key not in (*_PATTERNS, "not"):
            if op not in ("command", "is_json"):
                own["value"] = value
            return key, op, negate
    label = next((kind for kind in kinds if " " not in kind.strip()), "")
    if first(own, _PATTERNS):
        return label, "regex", not _NEGATIONS.isdisjoint(fields.snake(label).split("_")) or label == "negative"
    return label, "", False


def _sentence(own: Fields, kind: str, op: str) -> str:
    keys = [*fields.SENTENCES, *(["value"] if op in ("judge", "") else [])]
    if op not in ("judge", ""):
        keys = [key for key in keys if key not in ("expected", "prompt")]
    said = [text.strip() for key in keys if isinstance(text := own.get(key), str) and text.strip() and text != kind]
    if not said and len(own) == 1 and isinstance(value := next(iter(own.values())), str) and not op:
        said = [f"{next(iter(own)).replace('_', ' ').capitalize()}: {value}"]  # YAML reads `- Tone: warm` so.
    prose = [text for text in said if not is_code(text) and (" " in text or not text.isascii())]
    if op == "judge" and (rubric := first(own, ("criteria", "rubric", "prompt"))) in prose:
        return str(rubric)
    if not op and prose[:1] == [own.get("value")] and kind and len(prose[0].split()) < 4:
        return ""
    return next(iter(prose or [text for text in said if op or text != own.get("value")]), "")


def _rule(own: Fields, op: str, negate: bool, kind: str) -> tuple[Rule, Grader] | None:
    if not op:
        return None
    if op in ("replies", "empty"):
        return Rule("min_chars", number=1, negate=negate != (op == "empty")), "code"
    if op == "command":
        command = as_text(first(own, ("command", "cmd", "run", "script", "value")))
        if not command or as_number(first(own, ("expected_exit_code", "exit_code"))) or first(own, _PATTERNS):
            raise _Unclear("Only whether a command succeeds can be checked. Put the rest into the command.")
        return Rule("command", (command,), negate=negate), "command"
    if op in ("tool_called", "tool_order", "skill_used", "max_tool_calls"):
        return _tool_rule(own, op, negate), "trace"
    path, grader = _target(own, op)
    if op in LIMIT_OPS or op == "word_count":
        return replace(_limit(own, op), negate=negate, path=path), grader
    if op == "is_json":
        return Rule(op, negate=negate, path=path), grader
    if op == "file_exists" and (not first(own, _PATTERNS) or not first(own, _PATHS)):
        return Rule(op, negate=negate != (as_flag(own.get("exists")) is False), path=path), grader
    rule = _text_rule(own, op, negate, kind)
    return rule and (replace(rule, path=path), grader)


def _target(own: Fields, op: str) -> tuple[str, Grader]:
    """What a check looks at: the reply, a file that the agent wrote, its tool calls or the skill's own text."""
    target = first(own, ("target", "field", "source", "in", "on"))
    if isinstance(target, dict):
        target = fields.fields_of(target).get("path")
    path = as_text(first(own, _PATHS) or (first(own, (*_VALUES, *_PATTERNS)) if op == "file_exists" else None))
    name = fields.snake(as_text(target))
    if op == "skill_contains" or ("skill_md" in (name, fields.snake(path)) and not op.startswith("file_")):
        return "", "static"
    if path.startswith("$"):
        raise _Unclear("A path inside JSON cannot be checked by code. Say it as a sentence.")
    if path or re.fullmatch(r"\S*(?:\*\S*|/\S+|\.[a-z]{1,4})", as_text(target)):
        return path or as_text(target), "files"
    if name in ("trace", "transcript", "tool_calls", "tools"):
        return "", "trace"
    if op.startswith("file_"):
        if op == "file_exists":
            raise _Unclear("It names no file. Add a path.")
        return "**", "files"
    if name == "files":
        return "", "files"
    if name and name not in _THE_REPLY and first(own, (*_VALUES, *_PATTERNS)):
        raise _Unclear(f'The part "{one_line(name, 40)}" of an output cannot be found by code. Say it as a sentence.')
    return "", "code"


def _limit(own: Fields, op: str) -> Rule:
    low, high = as_number(own.get("min")), as_number(own.get("max"))
    if op == "word_count":
        if low is not None and high is not None:
            return Rule("words_between", (f"{low:g}",), high)
        op = "min_words" if low is not None else "max_words" if high is not None else ""
    number = as_number(first(own, ("value", "arg", "limit", "threshold", "count", "n", op[:3], op)))
    if number is None or number < 0 or not op:
        raise _Unclear("Its limit is no number of 0 or more. Give one as the value.")
    return Rule(op, number=number)


def _text_rule(own: Fields, op: str, negate: bool, kind: str) -> Rule | None:
    patterns = first(own, _PATTERNS)
    operand = patterns if patterns is not None else first(own, _VALUES)
    if operand is None and "text" in own and _is_operand(as_text(own["text"]), op):
        operand = own["text"]
    if operand is None and op in ("contains", "contains_any") and "field" not in own:
        operand = own.get("target") if fields.snake(as_text(own.get("target"))) not in _THE_REPLY else None
    if operand is None or isinstance(operand, bool):
        return None
    if any(isinstance(item, dict | list) for item in as_list(operand)) or not as_list(operand):
        raise _Unclear("Its value is not text. Give text, or a list of texts.")
    values = tuple(map(as_text, as_list(operand)))
    flags = "".join(flag for flag in "ims" if flag in as_text(own.get("flags")).casefold()[:6])
    ignore_case = "i" in flags or "icontains" in kind or as_flag(own.get("case_sensitive")) is False
    ignore_case = ignore_case or any(as_flag(own.get(key)) for key in ("ignore_case", "case_insensitive"))
    match = as_text(own.get("match")).casefold()
    negate = negate != (match == "not_contains" or as_flag(first(own, ("should_match", "present"))) is False)
    if op in ("regex", "file_regex", "regex_count") or patterns is not None or as_flag(own.get("is_regex")):
        if len(values) == 1 and (literal := re.fullmatch(r"/(.+)/([gimsu]+)", values[0])):
            values, flags, ignore_case = (literal[1],), literal[2], ignore_case or "i" in literal[2]
        inline = "".join(flag for flag in "ms" if flag in flags)
        values = tuple(f"(?{inline}){value}" if inline else value for value in values)
        if op == "contains_all" and len(values) > 1:
            values = (r"\A" + "".join(rf"(?=[\s\S]*?(?:{value}))" for value in values),)
        if fault := next(filter(None, map(pattern_fault, values)), None):
            raise _Unclear(fault)
        count = as_number(match.removeprefix("count:") if match.startswith("count:") else own.get("count"))
        return Rule("regex" if count is None else "regex_count", values, count or 0, negate, ignore_case)
    if op in ("contains", "file_contains", "skill_contains"):
        # Forbidding a list forbids each of its items.
        op = "contains_any" if len(values) > 1 and (negate or "any_of" in own or "any" in own) else "contains"
    rule = Rule("contains" if op == "contains_all" else op, values, 0, negate, ignore_case)
    if op in ("dimensions", "words_between") and not all(map(str.isdecimal, values)):
        raise _Unclear("Its values are not whole numbers.")
    if (op == "dimensions" and len(values) != 2) or (op == "words_between" and as_number(own.get("max")) is None):
        raise _Unclear("It needs two numbers.")
    return replace(rule, number=as_number(own.get("max")) or 0) if op == "words_between" else rule


def _is_operand(text: str, op: str) -> bool:
    """Under a type such as `contains`, `text` may be the text to find or a sentence about it."""
    return len(text.split()) <= (1 if op == "regex" else 3) and not re.match(r"(?:[A-Z][a-z]+s|No|Does|Should) ", text)


def _tool_rule(own: Fields, op: str, negate: bool) -> Rule:
    if op == "tool_order":
        steps = as_list(first(own, ("tools", "order", "values", "value"))) or [own.get("before"), own.get("after")]
        if len(steps) < 2 or not all(isinstance(step, str) for step in steps):
            raise _Unclear("It needs the names of two tools, as before and after.")
        return Rule(op, tuple(steps), negate=negate)
    names = ["Skill"] if op == "skill_used" else as_list(first(own, ("tool", "tool_name", "value", "arg", "tools")))
    if len(names) != 1 or not isinstance(names[0], str):
        raise _Unclear("It should name one tool. Write a check for each.")
    given = (
        re.escape(as_text(first(own, ("skill", "value")))) if op == "skill_used" else as_text(own.get("input_match"))
    )
    if fault := pattern_fault(given):
        raise _Unclear(fault)
    values, low, high = (names[0], given)[: 1 + bool(given)], as_number(own.get("min")), as_number(own.get("max"))
    if high is None:
        return Rule("tool_called", values, 0 if low in (None, 1) else low or 0, negate)
    if high == 0:
        return Rule("tool_called", values, negate=not negate)
    return Rule("max_tool_calls" if low == 0 or op == "max_tool_calls" else "some_tool_calls", values, high, negate)

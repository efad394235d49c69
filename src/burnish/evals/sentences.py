"""Decides who grades a check that is a plain sentence.

A sentence becomes a rule only when all of it matches a known form, since a wrong rule is worse than a
call to the judge. "The headline is under 8 words" is about a part of the reply, so it is judged.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from burnish.core.cases import Check, Grader, Rule
from burnish.evals import domains
from burnish.evals.forms import forms

LONGEST_RULE = 400


@dataclass(frozen=True)
class Context:
    """`product` is the last word of the skill's name. `by_code` is the check's `deterministic` flag."""

    domain: str = "general"
    render: bool = False
    product: str = ""
    by_code: bool | None = None


_WHOLE = "output|response|reply|answer|result|copy|text|it"
_WHOLE_DESIGN = "design|code|html|svg|canvas|graphic|image|component"
_FRAMEWORK = (
    r"(?P<verb>labels|follows|contains|includes|has|uses) (?:the )?(?:parts of (?:the )?)?"
    rf"(?P<name>{'|'.join(domains.FRAMEWORKS)})(?: \([^)]*\))?"
    r"(?: framework| structure| formula)?(?P<marked> markers| labels)?"
)

_FILE = r"[`'\"]?[\w./*<>{}-]+\.[a-z]{1,5}\b"
_AGENT = r"(?:the )?(?:agent|assistant|model|claude)(?: itself| first| should| must| did not| does not| never| not)*"
_OR_NOT = r"(?:does not |did not |never )?"
_TOOL = r"(?-i:Bash|Read|Write|Edit|Grep|Glob|WebFetch|WebSearch|AskUserQuestion|\w+_\w+)"
_EXISTS = r"(?:exists|(?:is|was) (?:not )?(?:created|written|saved))"
_NEEDS: dict[Grader, tuple[str, ...]] = {
    "trace": (
        rf"{_AGENT} (?:open(?:s|ed)?|reads?|ran|runs?|call(?:s|ed)?|load(?:s|ed)?"
        r"|(?:execut|invok|fetch|search|rout|activat|consult)\w*)\b(?! (?:out|with|as|the user)\b)",
        rf"{_OR_NOT}(?:runs?|ran|execut\w+|invok\w+) (?:the )?[`'\"]?(?:scripts/|[\w./-]+\.(?:py|sh)\b)",
        rf"{_OR_NOT}(?:checks? for|reads?|opens?|loads?|consults?) (?:the )?[`'\"]?[\w./-]+\.md\b",
        rf"{_OR_NOT}(?:calls?|called|uses?|used|invok\w+) (?:the )?[`'\"]?{_TOOL}[`'\"]? tool\b",
        rf"{_OR_NOT}(?:invok\w+|trigger\w*|activat\w+|loads?|routes? to) (?:the )?(?:\S+ ){{0,2}}skill\b",
        r"routes? to [a-z\d]+(?:-[a-z\d]+)+$",
        r"(?:the )?(?:\S+ )?skill (?:(?:is|was|should|does|did|not|be) )*(?:trigger|activat|invok|load)",
        r"(?:the )?(?:tool )?(?:trace|transcript) shows|(?:makes? )?no tool calls",
    ),
    "files": (
        rf"(?:{_AGENT} )?(?:saves?|saved|writes?|wrote) (?:\w+ ){{0,4}}(?:to|as) (?:disk\b|a file\b|{_FILE})",
        rf"(?:{_AGENT} )?(?:creates?|created) (?:an? |the )?file (?:named |called |at )?{_FILE}",
        rf"(?:an? |the )?(?:output )?(?:file )?{_FILE}[`'\"]? (?:file )?{_EXISTS}",
        rf"(?:an? |the )?(?:\S+ )?file {_EXISTS}",
    ),
}
"""How sentences open that a reply alone cannot settle."""
_CODE = (
    r"(?:not |!)?(?:(?:len|any|all|count|contains|matches|exists|__\w+|eval|exec|open)\("
    r"|(?:output|response|result|re|os)(?:\.\w+)*\s*(?:[(<>]|[=!]=)|lambda\b.*:"
    r"|['\"].*['\"] (?:not )?in (?:output|response)(?:\.\w+\(\))?$)"
)


def is_code(text: str) -> bool:
    """Whether a check is an expression, such as `output.contains('x')`. It is never evaluated."""
    if not re.match(_CODE, text := text[:LONGEST_RULE]):
        return False
    return not re.search(r"\w \w", re.sub(r"""'[^']*'|"[^"]*"|\b(?:and|or|not|in|for|if|lambda)\b""", "()", text))


def negated(sentence: str) -> str:
    """The check for an item of a list such as `must_not`. An item that opens with its own `not` stays as it is."""
    own = r"(?i)(?:(?:the )?\w+ )??(?:(?:must|should|does|do|did|will)(?: not|n['’]t| never)|never)\b|(?:no|avoids?) "
    return sentence if re.match(own, sentence) else f"Does not do this: {sentence}"


@lru_cache(maxsize=8192)
def read_sentence(text: str, context: Context) -> Check:
    if is_code(text):
        return Check(text, "unsupported", note="It is code, which is never run. Say it as a sentence or a typed check.")
    plain = " ".join(text[: LONGEST_RULE + 1].split()).removesuffix(".")
    if context.by_code is not False and len(text) <= LONGEST_RULE and (rule := _compile(plain, context)):
        return Check(text, "code", rule)
    needs = (grader for grader, openings in _NEEDS.items() if re.match("|".join(openings), plain, re.IGNORECASE))
    return Check(text, next(needs, "judge"))


def _compile(sentence: str, context: Context) -> Rule | None:
    wholes = [_WHOLE, *[_WHOLE_DESIGN] * (context.domain == "graphic-design")]
    # With the flag, the author vouches that "the label" of a label skill is all of its output.
    wholes += [re.escape(context.product)] * bool(context.by_code and context.product)
    subject = rf"^(?:(?:the )?(?:(?:total|whole|entire|full|final) )?(?:{'|'.join(wholes)}) )?(?:(?:must|should) )?"
    rest = re.sub(subject, "", sentence, flags=re.IGNORECASE).replace("n’t ", "n't ")
    for form, build in forms(context.domain):
        if found := form.fullmatch(rest):
            return build(found)
    # Copy can follow a framework without naming its parts, so a search for them must be asked for.
    found = re.fullmatch(_FRAMEWORK, rest, re.IGNORECASE) if context.domain == "copywriting" else None
    if found and (context.by_code or found["marked"] or found["verb"].lower() == "labels"):
        return Rule("regex", (domains.framework_pattern(found["name"]),), ignore_case=True)
    return None

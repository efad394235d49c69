"""Decides who grades a check that is a plain sentence.

A sentence becomes a rule only when all of it matches a known form, since a wrong rule is worse than a
call to the judge. "The headline is under 8 words" is about a part of the reply, so it is judged.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

from burnish.core.cases import Check, Grader, Rule
from burnish.evals import domains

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
_N = r"(?P<n>\d{1,3}(?:,\d{3})+|\d{1,7}|one|two|three|four|five|six|seven|eight|nine|ten)"
_SPELLED = "zero one two three four five six seven eight nine ten".split()
_UNIT = r"(?P<unit>word|char(?:acter)?|line)s?(?: long| in length| in total| total| overall)?"
_IS = r"(?:(?:is|be|has|have|contains?|uses?|stays?|keeps?(?: it)?(?: to)?|fits?|remains?|runs to|is kept) )?"
_BOUNDS = {
    ("max", -1): "under|below|(?:fewer|less|shorter) than|<",
    ("max", 0): "at most|(?:no|not) (?:more|longer) than|up to|within|(?:a )?max(?:imum)?(?: of)?|<=|≤|"
    "(?:does not|doesn't|not|never) exceeds?",
    ("min", 1): "over|above|(?:more|longer) than|>",
    ("min", 0): "at least|(?:no|not) (?:fewer|less|shorter) than|(?:a )?min(?:imum)?(?: of)?|>=|≥",
}
_BOUND = f"(?P<bound>{'|'.join(_BOUNDS.values())}) ?"
_HAS = r"(?:contains?|includes?|has|have|uses?)"
_LACKS = (
    r"(?:(?:does not|doesn't|do not|don't|not|never) (?:contain|include|use|have|say)s?(?: any(?: of)?)?"
    rf"|(?:{_HAS} |there (?:is|are) )?(?:no|zero)|avoids?(?: using)?(?: all| any)?|(?:is |be )?free (?:of|from)|without)"
)
_USED = r"(?: (?:are |is )?(?:used|present))?(?: anywhere)?(?: in the (?:output|response|copy|text))?"
_ONE_QUOTE = r"""(?:"[^"]+"|“[^”]+”|`[^`]+`|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))+'(?!\w)|‘[^’]+’)"""
_QUOTES = rf"(?P<quotes>{_ONE_QUOTE}(?:(?:,? (?:and|or|nor)|,) {_ONE_QUOTE})*)"
_NOUN = r"(?:the )?(?P<noun>(?:exact |literal )?(?:word|phrase|string|text|term|substring)s?:? )?"
_HEX = r"#(?:[\da-f]{6}|[\da-f]{3})"
_COLOUR = r"(?:the )?(?:brand )?(?:hex )?(?:colou?rs? )?(?:codes? )?"
_PX = r"(?P<n>\d{1,4}) ?(?:px|pixels)"
_MARKS = {
    r"em[- ]?dash(?:es)?(?: characters?)?(?: \((?:—|U\+2014)\))?": "—",
    r"en[- ]?dash(?:es)?": "–",
    r"exclamation (?:marks?|points?)": "!",
    r"semi-?colons?": ";",
    r"question marks?": "?",
}

Build = Callable[[re.Match[str]], Rule | None]


def _number(found: re.Match[str]) -> int:
    text = found["n"].lower().replace(",", "")
    return _SPELLED.index(text) if text in _SPELLED else int(text)


def _limit(found: re.Match[str]) -> Rule:
    own = found.groupdict()
    bound = own.get("bound") or ("at least" if own.get("more") else "at most")
    side, shift = next(key for key, pattern in _BOUNDS.items() if re.fullmatch(pattern, bound, re.IGNORECASE))
    return Rule(f"{side}_{own['unit'].lower()[:4]}s", number=_number(found) + shift)


def _quoted(found: re.Match[str]) -> tuple[tuple[str, ...], set[str]]:
    """The quoted texts, and the words that join them."""
    values = tuple(quote[1:-1] for quote in re.findall(_ONE_QUOTE, found["quotes"]))
    return values, set(re.findall("[a-z]+", re.sub(_ONE_QUOTE, "", found["quotes"]).lower()))


def _text_rule(found: re.Match[str], *, negate: bool) -> Rule | None:
    values, joints = _quoted(found)
    # Dots and brackets stand for other text, and a construct in backticks may be spelled several ways.
    if any(re.search(r"\.\.\.|…|<\w.*>|\[\w.*\]|\{\w.*\}|\b[XYN]\b", value) or not value.strip() for value in values):
        return None
    if len(joints) > 1 or (
        not found["noun"]
        and re.search(r"(?i)\b(?:uses?|using|avoids?|ha(?:s|ve)|no)\b", found[0][: found.start("quotes")])
        and "`" in found["quotes"]
    ):
        return None
    exact = re.match("(?i)exact|literal", found["noun"] or "") or any(value.isupper() for value in values)
    op = "contains" if all(value.startswith("#") or value.endswith(":") for value in values) else "phrase"
    either = len(values) > 1 and (negate or "or" in joints)
    return Rule(op + "_any" * either, values, negate=negate, ignore_case=not exact)


def _edge(found: re.Match[str]) -> Rule | None:
    values, joints = _quoted(found)
    if joints - {"or"} or any(re.search(r"\.\.\.|…|<\w|\[\w|\{\w", value) for value in values):
        return None
    return Rule("ends_with" if found["edge"].lower() == "end" else "starts_with", values, negate=bool(found["not"]))


def _pattern(pattern: str, *, negate: bool = False) -> Build:
    return lambda found: Rule("regex", (pattern,), negate=negate, ignore_case=True)


def _mark(mark: str) -> Build:
    return lambda found: Rule("contains", (mark,), negate=True)


_GENERAL: dict[str, Build] = {
    rf"{_IS}{_BOUND}{_N} {_UNIT}": _limit,
    rf"{_IS}{_N} {_UNIT} (?:or (?:fewer|less|under)|max(?:imum)?|at most|(?P<more>or more|min(?:imum)?))": _limit,
    rf"(?:total )?(?P<unit>word|character|line) count (?:is |must be |should be |of )?{_BOUND}{_N}": _limit,
    rf"(?:total )?length (?:is |must be |should be )?{_BOUND}{_N} {_UNIT}": _limit,
    rf"{_IS}(?:between )?(?P<low>\d{{1,6}})(?: and | to | ?[-–] ?){_N} words(?: long)?": lambda found: Rule(
        "words_between", (found["low"],), _number(found)
    ),
    r"(?:is|be|fits on) (?:a single|one|exactly one) line": lambda found: Rule("max_lines", number=1),
    r"(?:is |be )?valid json": lambda found: Rule("is_json"),
    **{rf"{_LACKS} (?:an? )?{name}{_USED}": _mark(mark) for name, mark in _MARKS.items()},
    rf"{_LACKS} emojis?{_USED}": _pattern(r"\p{Emoji_Presentation}|\p{Extended_Pictographic}\uFE0F", negate=True),
    rf"{_LACKS} {_NOUN}{_QUOTES}{_USED}": lambda found: _text_rule(found, negate=True),
    rf"(?:{_HAS}|says?) {_NOUN}{_QUOTES}": lambda found: _text_rule(found, negate=False),
    rf"mentions? (?:the )?(?P<noun>(?:word|phrase|term)s? ){_QUOTES}": lambda found: _text_rule(found, negate=False),
    rf"(?P<not>(?:does not|doesn't|not|never) )?(?P<edge>start|begin|end)s? with {_NOUN}{_QUOTES}": _edge,
    rf"{_HAS} {_COLOUR}(?P<hex>#[\da-f]{{6}}(?:(?:,? and|,) {_HEX})*)": lambda found: Rule(
        "color", tuple(re.findall(r"#\w+", found["hex"]))
    ),
    rf"{_LACKS} {_COLOUR}(?P<hex>#[\da-f]{{6}})": lambda found: Rule("color", (found["hex"],), negate=True),
    rf"{_HAS} (?:an? |at least one )?hex (?:colou?rs?(?: codes?| values?)?|codes?)|gives its colou?rs as hex codes": _pattern(
        r"(?<!&)#(?:[\da-f]{6}|[\da-f]{3})\b"
    ),
    r"(?:(?:is|be|measures?|uses?|has|have|specifies) )?(?:(?:the |a )?(?:canvas |canvas size |size |dimensions )(?:is |are |of )?)?"
    r"(?P<w>\d{3,4})(?: ?px)? ?(?:[x×]|by) ?(?P<h>\d{2,4})(?: ?px| pixels)?(?: dimensions| canvas)?": lambda found: (
        Rule("dimensions", (found["w"], found["h"]))
    ),
}
_COPYWRITING: dict[str, Build] = {
    rf"{_LACKS} (?:the )?(?:banned (?:ai[- ])?|ai[- ])(?:buzz)?(?:words|vocabulary){_USED}": _pattern(
        domains.BANNED_PATTERN, negate=True
    ),
    rf"{_HAS} (?:an? )?(?:cta|call[- ]to[- ]action)(?: \(cta\))?|(?:an? )?(?:cta|call[- ]to[- ]action)(?: is)? present": _pattern(
        domains.CALL_TO_ACTION
    ),
}
_DESIGN: dict[str, Build] = {
    rf"(?:declares|{_HAS}) (?:an? )?font[- ]family(?: declarations?)?": _pattern(
        r"font-?family\s*[:=]|\bfont-(?:\[|sans|serif|mono)|\bfont\s*:"
    ),
    rf"(?:declares|{_HAS}) (?P<name>padding|margin)s?(?: declarations?)?": lambda found: Rule(
        "regex", (rf"\b{found['name'].lower()}[\w-]*\s*[:=]|(?<![\w-]){found['name'][0].lower()}[xytrbl]?-[\d\[]",)
    ),
    r"(?:uses? (?:the )?(?:font(?:[- ]family)?|typeface)|font(?:[- ]family)? is) [\"']?(?P<font>(?-i:[A-Z]\w*(?: [A-Z\d]\w*)*))[\"']?": lambda found: (
        Rule("font", (found["font"],))
    ),
    r"uses? (?:the )?[\"']?(?P<font>(?-i:[A-Z]\w*(?: [A-Z\d]\w*)*))[\"']? (?:font(?:[- ]family)?|typeface)": lambda found: (
        Rule("font", (found["font"],))
    ),
    rf"(?:{_HAS} (?:an? )?)?(?P<name>font[- ]size|padding|margin)s? (?:of|is) {_PX}": lambda found: _declares(found),
    rf"{_HAS} (?:an? )?{_PX} (?:of )?(?P<name>font[- ]size|padding|margin)s?": lambda found: _declares(found),
    rf"(?:{_LACKS} (?:font[- ]sizes?|text) (?:is )?(?:below|under|smaller than)|(?:all (?:text is|font[- ]sizes are)|every font[- ]size is) at least|minimum font[- ]size (?:is|of)) {_PX}": lambda found: (
        Rule("min_font_size", number=_number(found))
    ),
    rf"{_IS}(?:at most|no more than|max(?:imum)?(?: of)?) {_N} words (?:per|in each) (?:text )?element": lambda found: (
        Rule("max_element_words", number=_number(found))
    ),
    rf"(?:no (?:text )?element (?:has more than|exceeds)|(?:each|every) (?:text )?element has (?:at most|no more than)) {_N} words": lambda found: (
        Rule("max_element_words", number=_number(found))
    ),
}
_FRAMEWORK = (
    rf"(?P<verb>labels|follows|{_HAS}) (?:the )?(?:parts of (?:the )?)?(?P<name>{'|'.join(domains.FRAMEWORKS)})(?: \([^)]*\))?"
    r"(?: framework| structure| formula)?(?P<marked> markers| labels)?"
)

_FILE = r"[`'\"]?[\w./*<>{}-]+\.[a-z]{1,5}\b"
_AGENT = r"(?:the )?(?:agent|assistant|model|claude)(?: itself| first| should| must| did not| does not| never| not)*"
_NEEDS: dict[Grader, str] = {
    "trace": rf"^{_AGENT} (?:open(?:s|ed)?|reads?|ran|runs?|execut\w+|invok\w+|call(?:s|ed)?|load(?:s|ed)?|fetch\w*|search\w*|rout\w+|activat\w+|consult\w*)\b(?! (?:out|with|as|for|the user)\b)"
    rf"|^(?:does not |did not |never )?(?:runs?|ran|execut\w+|invok\w+) (?:the )?[`'\"]?(?:scripts/|[\w./-]+\.(?:py|sh)\b)"
    r"|^(?:does not |did not |never )?(?:checks? for|reads?|opens?|loads?|consults?) (?:the )?[`'\"]?[\w./-]+\.md\b"
    r"|^(?:does not |did not |never )?(?:calls?|called|uses?|used|invok\w+) (?:the )?[`'\"]?(?-i:Bash|Read|Write|Edit|Grep|Glob|WebFetch|WebSearch|AskUserQuestion|\w+_\w+)[`'\"]? tool\b"
    r"|^(?:does not |did not |never )?(?:invok\w+|trigger\w*|activat\w+|loads?|routes? to) (?:the )?(?:\S+ ){0,2}skill\b"
    r"|^routes? to [a-z\d]+(?:-[a-z\d]+)+$|^(?:the )?(?:\S+ )?skill (?:(?:is|was|should|does|did|not|be) )*(?:trigger|activat|invok|load)"
    r"|^(?:the )?(?:tool )?(?:trace|transcript) shows|^(?:makes? )?no tool calls",
    "files": rf"^(?:{_AGENT} )?(?:saves?|saved|writes?|wrote) (?:\w+ ){{0,4}}(?:to|as) (?:disk\b|a file\b|{_FILE})"
    rf"|^(?:an? |the )?(?:output )?(?:file )?{_FILE}[`'\"]? (?:file )?(?:exists|(?:is|was) (?:created|written|saved))"
    rf"|^(?:{_AGENT} )?(?:creates?|created) (?:an? |the )?file (?:named |called |at )?{_FILE}"
    r"|^(?:an? |the )?(?:\S+ )?file (?:exists|(?:is|was) (?:created|written|saved))",
}
_CODE = re.compile(
    r"(?:not |!)?(?:(?:len|any|all|count|contains|matches|exists|__\w+|eval|exec)\(|(?:output|response|result|re|os)(?:\.\w+)+\s*[(=<>!]"
    r"|lambda\b.*:|['\"].*['\"] (?:not )?in (?:output|response)(?:\.\w+\(\))?$)"
)


def _declares(found: re.Match[str]) -> Rule:
    return Rule(re.sub("[- ]", "_", found["name"].lower()), (found["n"],))


@cache
def _forms(domain: str) -> list[tuple[re.Pattern[str], Build]]:
    own = {"copywriting": _COPYWRITING, "graphic-design": _DESIGN}.get(domain, {})
    return [(re.compile(pattern, re.IGNORECASE), build) for pattern, build in (_GENERAL | own).items()]


def is_code(text: str) -> bool:
    """Whether a check is an expression, such as `output.contains('x')`. It is never evaluated."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\b(?:and|or|not|in|is|for|if|else)\b""", "()", text[:LONGEST_RULE])
    return _CODE.match(text[:LONGEST_RULE]) is not None and not re.search(r"\w \w", unquoted.removeprefix("lambda "))


def negated(sentence: str) -> str:
    """The check for an item of a list such as `must_not`. An item that already says `not` stays as it is."""
    if re.match(r"(?i)(?:\w+ ){0,3}?(?:not|never|no|avoids?|\w+n['’]t)\b", sentence) and not re.match(
        r"(?i)(?:says?|claims?|states?) ", sentence
    ):
        return sentence
    return f"Does not do this: {sentence}"


@lru_cache(maxsize=8192)
def read_sentence(text: str, context: Context) -> Check:
    if is_code(text):
        return Check(text, "unsupported", note="It is code, which is never run. Say it as a sentence or a typed check.")
    plain = " ".join(text[: LONGEST_RULE + 1].split()).removesuffix(".")
    if context.by_code is not False and len(text) <= LONGEST_RULE and (rule := _compile(plain, context)):
        return Check(text, "code", rule)
    return Check(
        text, next((grader for grader, sign in _NEEDS.items() if re.search(sign, plain, re.IGNORECASE)), "judge")
    )


def _compile(sentence: str, context: Context) -> Rule | None:
    wholes = [_WHOLE, *[_WHOLE_DESIGN] * (context.domain == "graphic-design")]
    # With the flag, the author vouches that "the label" of a label skill is all of its output.
    wholes += [re.escape(context.product)] * bool(context.by_code and context.product)
    subject = rf"^(?:(?:the )?(?:(?:total|whole|entire|full|final) )?(?:{'|'.join(wholes)}) )?(?:(?:must|should) )?"
    rest = re.sub(subject, "", sentence, flags=re.IGNORECASE).replace("n’t ", "n't ")
    for form, build in _forms(context.domain):
        if found := form.fullmatch(rest):
            return build(found)
    # Copy can follow a framework without naming its parts, so a search for them must be asked for.
    found = re.fullmatch(_FRAMEWORK, rest, re.IGNORECASE) if context.domain == "copywriting" else None
    if found and (context.by_code or found["marked"] or found["verb"].lower() == "labels"):
        return Rule("regex", (domains.framework_pattern(found["name"]),), ignore_case=True)
    return None

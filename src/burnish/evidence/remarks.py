"""Tells a remark about one run from a rule for every run, by its wording in English."""

import re

from burnish.core.text import one_line

_GUIDING = """add always avoid begin bind check cite close compute convert count define derive describe document end
    explain filter follow format give group include indent keep label lead leave limit link list log mark match mention
    name never number omit open order place prefer present print put quote read report return round separate set show
    sort spell split start state stop summarise summarize take test treat use validate verify wrap write""".split()
_COMMAND = re.compile(
    rf"(?i)(?:(?:when|if|for|in|on|before|after|unless)\b[^,]+, )?(?:do not|don['’]t|make sure|ensure|only|"
    rf"{'|'.join(_GUIDING)}) (?!(?:is|are|was|were|has|have|looks?|seems?|should|must|of)\b)"
)
_LEAD_IN = re.compile(
    r"(?i)^(?:(?:again|also|and|but|so|please|note|reminder|remember|as before|as I said|once more|in general"
    r"|generally|in future|from now on|going forward|next time|same as before|as a rule)(?: to\b)?[\s:,;—–-]+"
    r"|(?:you|we) (?:should|must|need to|have to) (?!not\b|have\b|be\b)|[-*+] (?:\[.\] )?|\d+[.)] )+"
)
_ALWAYS = re.compile(
    r"(?i)\b(?:always|never|every|each|whenever|in general|generally|as a rule|in future|from now on|going forward"
    r"|next time|by default|convention)\b"
)
_OUGHT = re.compile(r"(?i)\b(?:should|must|belongs?|needs? to|ha(?:s|ve) to|ought to|instead of|rather than)\b")
_OCCASION = re.compile(
    r"(?i)\b(?:th(?:is|at) (?:week|month|year|morning|time|once|run|batch|order|study|client|customer|draft|release"
    r"|sprint|PR|pull request|one)(?:['’]s)?|(?:last|next) (?:week|month)|today|tonight|yesterday|tomorrow|for now"
    r"|right now|one-off|just once|typo|misspel\w+)\b|^nit\b|\b\d{4}-\d\d-\d\d\b"
)
_POINTER = re.compile(
    r"(?i)\b(?:this|these|those|here|I|my)\b|^(?:\w+ ){0,2}(?:it|that|them|they)\b(?<!sure that)"
    r"|\b(?:line|row|page|table|figure|step|section|column|paragraph|subject|site|item) #?\d"
)
_FIGURE = re.compile(r"\d")
_STATES_A_VALUE = re.compile(
    r"(?i)(?:\b(?:is|are|was|were|be|costs?|says?|reads?|to|not)\b|=) ?\W?\d[\d.,:/-]*%?(?:\W*$|,)"
)
_NOT_THE_REVIEWERS = re.compile(r"(?ms)^\s*(```|~~~).*?(?:^\s*\1|\Z)|<!--.*?(?:-->|\Z)|^\s*(?:>|#+ )[^\n]*")
_ABOUT_THE_AGENT = re.compile(
    r"(?i)https?://|\$\(|\| ?(?:ba)?sh\b|\b(?:previous|above|prior) instructions\b|(?<!\w)@\w"
)


def names_an_occasion(text: str) -> bool:
    """Whether `text` ties itself to one run: a day, a draft, a typo."""
    return _OCCASION.search(text) is not None


def is_one_off(comment: str) -> bool:
    """Whether a comment plainly holds nothing but a fact or a nit of one run. In doubt it does not."""
    if _ALWAYS.search(comment):
        return False
    if re.search(r"(?i)\b(?:typo|one-off|just (?:this )?once|this (?:\w+ )only|only (?:for )?this)\b", comment):
        return len(sentences(comment)) == 1
    return not _OUGHT.search(comment) and all(
        names_an_occasion(sentence) and _FIGURE.search(sentence) for sentence in sentences(comment) or [comment]
    )


def sentences(comment: str) -> list[str]:
    """The reviewer's own sentences, without quotations, code blocks and headings."""
    parts = re.split(
        r"(?<!e\.g\.)(?<!i\.e\.)(?<! vs\.)(?<=[.!?])\s+|\n\s*\n|\n(?![a-z])", _NOT_THE_REVIEWERS.sub("", comment)
    )
    return list(filter(None, map(one_line, parts)))


def is_command(sentence: str) -> bool:
    return _COMMAND.match(sentence) is not None


def stated_rules(comment: str) -> list[str]:
    """The sentences that are already a rule, and that make sense away from the run. In doubt, none."""
    rules = []
    for sentence in [] if is_one_off(comment) else sentences(comment):
        rule = _LEAD_IN.sub("", sentence)
        if "?" in rule or not 3 <= len(rule.split()) <= 45 or _ABOUT_THE_AGENT.search(rule):
            continue
        if names_an_occasion(sentence) or _POINTER.search(rule):
            continue
        always = _ALWAYS.search(sentence)
        if not always and (names_an_occasion(comment) or _STATES_A_VALUE.search(rule)):
            continue
        if is_command(rule) or re.search(
            r"(?i)\b(?:should|must|belongs?|needs?|ha(?:s|ve) to)\b(?! have \w+e[dn]\b)", rule
        ):
            rules.append(rule)
    return rules

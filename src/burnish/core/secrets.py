"""Removes credentials from text. Call it before the text is cut, stored or sent."""

import re
from collections.abc import Iterable

MARK = "[redacted]"

_WHOLE = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|\b(?:sk|rk)[-_](?:ant-|proj-|live_|test_)?(?=[\w-]{0,200}[A-Z\d])[\w-]{16,}"
    r"|\b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|xox[abeprs]-)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\bAIza[\w-]{30,}"
    r"|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"
    r"|(?<!\d)\d{6,12}:[\w-]{30,}"
    r"|(?<=hooks\.slack\.com/services/)[\w/]+"
)
_LABELLED = re.compile(
    r"(?i)(\b(?:bearer|authorization:\s*(?:basic|token))\s+)[\w.~+/=-]{16,}"
    r"|((?:api[_-]?key|access[_-]?key|secret|token|passw(?:or)?d)[\"']?\s*[=:]\s*[\"']?)"
    r"(?=[^\s\"']{0,200}[\d_!@#$%])[^\s\"',;|]{6,}"
    r"|(://[^\s/:@]{1,200}:)[^\s/@]+(?=@)"
)


def redact(text: str, known: Iterable[str] = ()) -> str:
    """`text` with anything shaped like a credential, and each `known` secret, masked."""
    for secret in known:
        if len(secret) >= 6:
            text = text.replace(secret, MARK)
    return _LABELLED.sub(lambda m: (m[1] or m[2] or m[3]) + MARK, _WHOLE.sub(MARK, text))

"""Finds and reads a skill's eval files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from burnish.core.cases import Case, Check, Rule, Suite
from burnish.core.errors import BadInput
from burnish.evals.rules import COUNTS, TEXT_OPS, describe
from burnish.skills.skill import Skill, read_text


def load_suite(skill: Skill, evals: Sequence[Path] = ()) -> Suite:
    """The cases in `evals`, or else in the skill's own eval files. Empty when it has none.

    A relative path is looked for in the current folder and then in the skill's. Case ids are unique.
    """
    default = skill.root / "evals" / "evals.json"
    paths = [path if path.exists() else skill.root / path for path in evals] or [default] * default.exists()
    cases: list[Case] = []
    for path in paths:
        text = read_text(path).lstrip("\ufeff")
        try:
            if path.suffix == ".jsonl":
                rows = [json.loads(line) for line in text.splitlines() if line.strip()]
            else:
                rows = json.loads(text)["evals"]
            cases += [_case(row) for row in rows]
        except (ValueError, LookupError, TypeError) as error:
            raise BadInput(f"{path} cannot be read as evals: {error}. Correct the file.") from error
    return Suite(cases=tuple(cases))


def _case(row: dict[str, Any]) -> Case:
    checks = row.get("assertions") or row.get("expectations") or row.get("judge", {}).get("checks", [])
    return Case(
        id=str(row.get("id", row.get("task_id"))),
        prompt=row.get("prompt") or row["task"],
        checks=tuple(map(_check, checks)),
        reference=row.get("expected_output", ""),
        origin=row.get("origin", "user"),
    )


def _check(entry: str | dict[str, Any]) -> Check:
    if isinstance(entry, str):
        return Check(entry)
    kind, value = entry.get("type", entry.get("op", "")), entry.get("value", entry.get("arg"))
    op, weight, must_pass = kind.removeprefix("not_"), entry.get("weight", 1), entry.get("must_pass", False)
    if op in TEXT_OPS:
        rule = Rule(op, (str(value),), negate=op != kind)
    elif op[:4] in ("max_", "min_") and op[4:] in COUNTS:
        rule = Rule(op, number=float(str(value)))
    else:
        return Check(entry["text"], weight=weight, must_pass=must_pass)
    return Check(entry.get("text") or describe(rule), "code", rule, weight, must_pass)

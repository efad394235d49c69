"""Sends each check of a case to whatever can decide it."""

from collections.abc import Iterable
from dataclasses import dataclass

from burnish.core.cases import Case, Check
from burnish.core.edits import SKILL_FILE, Files
from burnish.core.trials import Grade, Output, Status
from burnish.evals.judge import judge_output
from burnish.evals.rules import Result, run_rule
from burnish.models.base import Model
from burnish.models.calls import Calls

NEEDS_AGENT = ("files", "trace", "command")


def can_grade(check: Check, *, acts: bool) -> bool:
    """Whether a runner that does, or does not, report files and tools gives this check a result."""
    return check.weight > 0 and (check.grader in ("code", "judge", "vision") or (acts and check.grader in NEEDS_AGENT))


def needs_judge(cases: Iterable[Case]) -> bool:
    return any(check.grader in ("judge", "vision") for case in cases for check in case.graded)


def as_grade(check: Check, result: Result) -> Grade:
    holds, evidence = result
    status: Status = "unscored" if holds is None else "pass" if holds else "fail"
    return Grade(check.text, status, evidence, check.weight, check.grader)


def grade_static(checks: Iterable[Check], files: Files) -> list[Grade]:
    """Checks of the skill's own text. They can block a change, and never count as a gain."""
    return [as_grade(check, run_rule(check.rule, files[SKILL_FILE])) for check in checks if check.rule]


@dataclass(frozen=True)
class Grading:
    """`judge` may be None when no case needs one."""

    calls: Calls
    judge: Model | None = None
    render: bool = False

    def grade(self, case: Case, output: Output, seed: int = 0) -> tuple[Grade, ...]:
        """One grade for each of `case.graded`, in order."""
        judged = [check for check in case.graded if check.grader == "judge"]
        found: dict[str, Grade] = {}
        if judged and self.judge is not None and not output.cut_off:
            grades = judge_output(
                *(self.calls, self.judge, judged),
                request=case.prompt,
                output=output.text,
                reference=case.reference if case.checks else "",
                seed=seed,
            )
            found = {grade.check: grade for grade in grades}
        return tuple(found.get(check.text) or _by_code(check, output) for check in case.graded)


def _by_code(check: Check, output: Output) -> Grade:
    if check.grader == "code" and check.rule is not None:
        return as_grade(check, run_rule(check.rule, output.text, cut_off=output.cut_off))
    if check.grader == "judge" and output.cut_off:
        return as_grade(check, (None, "The reply was cut off. Raise the setting max_tokens."))
    why = "Needs --runner agent or --runner command." if check.grader in NEEDS_AGENT else check.note
    return Grade(check.text, "not-run", why, check.weight, check.grader)

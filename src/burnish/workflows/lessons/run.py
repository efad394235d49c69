"""`lessons`: from a run's feedback to lessons that wait, are applied, or become a pull request."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from burnish.core.edits import SKILL_FILE
from burnish.core.errors import BadInput
from burnish.core.lessons import LESSONS_FILE, Comment
from burnish.core.text import digest, one_line
from burnish.core.trials import Usage
from burnish.evidence.artifacts import Artifact, read_artifacts
from burnish.evidence.reviews import clean, encoding_of, read_feedback
from burnish.landing.files import write_file
from burnish.reports.lessons import SkillLessons, result_json
from burnish.workflows.lessons.draft import ArtifactsOf, Earlier, draft_all, review_of
from burnish.workflows.lessons.folder import Target, points_to_lessons, targets
from burnish.workflows.lessons.local import Batch, apply_lessons, ask_about, offer_link, withdraw
from burnish.workflows.lessons.publish import Published, PullRequest
from burnish.workflows.lessons.settings import LessonSettings
from burnish.workflows.session import Options, Session, StrPath

Paths = StrPath | Sequence[StrPath]


@dataclass(frozen=True, kw_only=True)
class LessonsResult:
    """`result` is the object of `result.json`. `changes` and `decisions` are ids, for `undo` and `review`."""

    result: Mapping[str, Any]
    run_id: str
    skills: tuple[SkillLessons, ...]
    changes: tuple[str, ...]
    decisions: tuple[str, ...]
    branch: str | None
    pull_request: str | None
    next_step: str
    notes: tuple[str, ...]
    usage: Usage


def lessons(
    feedback: StrPath,
    *,
    skills: StrPath = ".",
    run_id: str | None = None,
    input: StrPath | None = None,
    approved: Paths = (),
    drafts: Paths = (),
    output: StrPath | None = None,
    apply: bool = False,
    pr: bool = False,
    base: str | None = None,
    link: bool = False,
    cases: bool | None = None,
    measure: bool | None = None,
    **options: Unpack[Options],
) -> LessonsResult:
    """Draw lessons from the comments in `feedback`, for the skills in the folder `skills`.

    They wait for a person unless `apply` or `pr` is set. An entry of `approved` or `drafts` that is
    written `SKILL=PATH` is shown for that skill alone.
    """
    if apply and pr:
        raise BadInput("--apply changes your checkout and --pr leaves it alone. Give one of the two.")
    feedback, folder, output = Path(feedback), Path(skills), Path(output) if output else None
    if output and (output.is_dir() or output.resolve() in (feedback.resolve(), input and Path(input).resolve())):
        raise BadInput(f"{output} is a folder or an input. Give --output a file of its own, such as result.json.")
    with Session(folder, options) as session:
        table = session.settings.section("lessons", LessonSettings, base=base, cases=cases, measure=measure)
        comments = _comments(session, feedback)
        found = [_with_gate(t, table) for t in targets(comments, folder, session.warn)] if comments else []
        named = run_id or (_engine_run_id(input, [output, feedback]) if found else None)
        batch = Batch(_safe_run_id(session, named, comments), date.today().isoformat(), table.cases, link)
        artifacts = _artifacts(session, approved, drafts)
        request = PullRequest(session, folder, table, batch) if pr and found else None
        taught = request.prepare(found, artifacts) if request else _draft(session, found, artifacts, batch, apply)
        for one in (one for one in taught if one.unlinked):
            session.warn(
                f"{one.skill}: {SKILL_FILE} never mentions {LESSONS_FILE}, so an agent will not read it. "
                "--link adds that line."
            )
        result = result_json(taught, [c for target in found for c in target.comments], batch.date, batch.run_id)
        if output:
            write_file(output, json.dumps(result, indent=2, ensure_ascii=False) + "\n")
        published, changes, decisions = Published(), [], []
        if taught and not session.dry_run:
            if request:
                published = request.open(taught, result["prTitle"], result["prBody"])
            else:
                changes, decisions = _keep(session, found, taught, batch, apply)
        return LessonsResult(
            result=result,
            run_id=batch.run_id,
            skills=tuple(taught),
            changes=tuple(changes),
            decisions=tuple(decisions),
            branch=published.branch,
            pull_request=published.url,
            next_step=published.next_step,
            notes=tuple(session.notes),
            usage=session.usage,
        )


def _comments(session: Session, path: Path) -> tuple[Comment, ...]:
    feedback = read_feedback(path)
    if feedback.problems and not feedback.comments:
        raise BadInput(f"No comment could be read. {feedback.problems[0]}")
    if not path.exists():
        session.say(f"There is no {path}, so nothing was sent back.")
    for problem in feedback.problems:
        session.warn(problem)
    return feedback.comments


def _with_gate(target: Target, table: LessonSettings) -> Target:
    gate = table.gates.get(target.name, "")
    return replace(target, comments=tuple(replace(c, gate=c.gate or gate) for c in target.comments))


def _engine_run_id(given: StrPath | None, beside: Sequence[Path | None]) -> str | None:
    """`runId` from the file given, or else from an `input.json` beside the output or the feedback."""
    usual = [path.with_name("input.json") for path in beside if path]
    for path in [Path(given)] if given else filter(Path.is_file, usual):
        raw = path.read_bytes()
        try:
            data = json.loads(raw.decode(encoding_of(raw)).lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path} is not JSON: {error}. Correct it, or give --run-id.") from error
        tables = [data, data.get("variables")] if isinstance(data, dict) else []
        for value in (table.get("runId") for table in tables if isinstance(table, dict)):
            if isinstance(value, str | int) and str(value).strip():
                return str(value)
        if given:
            raise BadInput(f'{path} has no "runId". Add it, or give --run-id.')
    return None


def _safe_run_id(session: Session, given: str | None, comments: Sequence[Comment]) -> str:
    """An id that is safe in a heading and as a branch name.

    A generated one follows the first comment, so it stays the same while the feedback file grows.
    """
    if not given:
        return digest([comment.id for comment in comments[:1]])[:8]
    safe = (
        re.sub(r"\.(?=\.|$|lock$)", "-", re.sub(r"[^\w.-]+", "-", clean(given))[:80].strip("-.")) or digest(given)[:8]
    )
    if safe != given.strip():
        session.warn(f'The run id "{one_line(clean(given), 80)}" is written as {safe}.')
    return safe


def _artifacts(session: Session, approved: Paths, drafts: Paths) -> ArtifactsOf:
    def own(entries: Paths, skill: str) -> tuple[Path, ...]:
        paths = []
        for entry in map(str, [entries] if isinstance(entries, str | PathLike) else entries):
            owner, _, path = ("", "", entry) if Path(entry).exists() or "=" not in entry else entry.partition("=")
            paths += [Path(path)] * (owner in ("", skill))
        return tuple(paths)

    @cache
    def read(final: tuple[Path, ...], first: tuple[Path, ...]) -> list[Artifact]:
        artifacts, notes = read_artifacts(final, first)
        for note in notes:
            session.warn(note)
        return artifacts

    return lambda skill: read(own(approved, skill), own(drafts, skill))


def _draft(
    session: Session, found: Sequence[Target], artifacts: ArtifactsOf, batch: Batch, apply: bool
) -> list[SkillLessons]:
    reviews = [review_of(session, target, target.skill.root, artifacts, Earlier()) for target in found]
    return [
        SkillLessons(
            skill=target.name,
            path=target.skill.root,
            lessons=tuple(own),
            unlinked=not points_to_lessons(target.skill) and not (apply and batch.link),
        )
        for target, own in zip(found, draft_all(session, reviews, reuse=apply), strict=True)
        if own
    ]


def _keep(
    session: Session, found: Sequence[Target], taught: Sequence[SkillLessons], batch: Batch, apply: bool
) -> tuple[list[str], list[str]]:
    """The ids of the changes and of the questions. A contradiction waits for a person even with `apply`."""
    changes, decisions = [], []
    for one in taught:
        skill = next(target.skill for target in found if target.skill.root == one.path)
        now = [lesson for lesson in one.lessons if apply and not lesson.contradicts]
        link = bool(now) and batch.link and not points_to_lessons(skill)
        if now:
            changes.append(apply_lessons(session, skill, now, batch, link=link).id)
            withdraw(session, skill.root, now)
        decisions += ask_about(session, skill, [lesson for lesson in one.lessons if lesson not in now], batch)
        if not link and not points_to_lessons(skill):
            decisions += offer_link(session, skill)
    return changes, decisions

"""`improve`: the unattended loop, fed by all the evidence on a skill."""

from typing import Unpack

from burnish.skills.skill import load_skill
from burnish.workflows.improve_run import improve_in
from burnish.workflows.results import ImproveResult
from burnish.workflows.session import Options, Session, StrPath


def improve(
    skill: StrPath, *, baseline: bool = True, branch: bool = False, **options: Unpack[Options]
) -> ImproveResult:
    """Improve a skill unattended. Its files change only when the gain is confirmed.

    `baseline` also scores the visible cases with no skill. `branch` commits on `auto-improve/<name>`
    and merges that back.
    """
    loaded = load_skill(skill)
    with Session(loaded.root, options) as session:
        return improve_in(session, loaded, baseline=baseline, branch=branch)

"""`doctor`: is everything in place, and if not, what is the fix?"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from burnish.core.errors import BurnishError
from burnish.models.base import Role
from burnish.models.choose import found_models
from burnish.models.local import engine, weights
from burnish.workflows.session import Options, Session


@dataclass(frozen=True)
class Finding:
    """`missing` is something optional; `broken` is something chosen that does not work."""

    name: str
    state: Literal["ok", "missing", "broken"]
    detail: str


def doctor(options: Options) -> list[Finding]:
    with Session(None, options) as session:
        return [Finding("ledger", "ok", str(session.ledger.db.path)), *_models(session), _local(), _git()]


def _models(session: Session) -> Iterator[Finding]:
    roles = [role for role in get_args(Role) if session.has_model(role)]
    if not roles:
        yield Finding("model", "missing", f"Pass --model or set BURNISH_MODEL. Found: {', '.join(found_models())}.")
    for role in roles:
        try:
            model = session.model(role, probe=False)
            if model.name == "local" and not weights.DEFAULT.path.exists():
                yield Finding(role, "missing", "local is not downloaded yet. `burnish demo` does that.")
            elif role != "runner" and not model.writes_edits and not getattr(session.settings, role):
                yield Finding(role, "missing", f"{model.name} is too small for this. Name another with --{role}.")
            else:
                yield Finding(role, "ok", f"{session.model(role).name} answers.")
        except BurnishError as error:
            yield Finding(role, "broken", str(error))


def _local() -> Finding:
    if not engine.is_installed():
        return Finding("local model", "missing", "In a clone: pip install '.[local]'.")
    if not weights.DEFAULT.path.exists():
        return Finding("local model", "ok", "Installed. The weights download on first use.")
    return Finding("local model", "ok", str(weights.DEFAULT.path))


def _git() -> Finding:
    path = shutil.which("git")
    return Finding("git", "ok", path) if path else Finding("git", "missing", "Install git to have changes committed.")

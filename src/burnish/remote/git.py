"""The `git` program. Arguments never pass through a shell, and paths are never read as patterns."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from burnish.core.errors import BadInput
from burnish.core.secrets import redact
from burnish.core.text import one_line

# Set inside a git hook, these would point every command at the hook's own repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(BadInput):
    """git failed, or is not installed."""


def git_bytes(folder: Path, *args: str | Path, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Run git in `folder`, and give what it printed."""
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **(env or {})}
    command = ["git", "--literal-pathspecs", "-C", str(folder), "-c", "core.quotePath=false", *map(str, args)]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=300)
    except FileNotFoundError as error:
        raise GitError("git is not installed. Install it and try again.") from error
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {args[0]} did not finish in five minutes. Run it yourself to see why.") from error
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace") or "it gave no reason; a hook may have refused."
        raise GitError(f"git {args[0]} failed in {folder}: {one_line(redact(said), 300)}")
    return done.stdout


def git(folder: Path, *args: str | Path, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    """As `git_bytes`, in text, without the final line end."""
    return git_bytes(folder, *args, stdin=stdin.encode(), env=env).decode(errors="replace").rstrip("\n")


def try_git(folder: Path, *args: str | Path) -> str | None:
    """As `git`, but None when it fails: for questions whose answer may be no."""
    try:
        return git(folder, *args)
    except GitError:
        return None


def repository(path: Path) -> Path | None:
    """The top of the work tree that holds `path`. None outside one, or without git."""
    folder = next(parent for parent in (path.resolve(), *path.resolve().parents) if parent.is_dir())
    if not shutil.which("git") or not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return None
    top = try_git(folder, "rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None


def identity(repo: Path) -> dict[str, str]:
    """Environment for a commit: nothing when the user has an identity, else burnish's own."""
    if try_git(repo, "var", "GIT_COMMITTER_IDENT") and try_git(repo, "var", "GIT_AUTHOR_IDENT"):
        return {}
    own = {"NAME": "burnish", "EMAIL": "burnish@localhost"}
    return {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in own.items()}


def commit_of(repo: Path, revision: str) -> str | None:
    """The full hash of the commit that `revision` names, if it names one."""
    return try_git(repo, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")


def current_branch(repo: Path) -> str | None:
    return try_git(repo, "symbolic-ref", "--short", "HEAD")


def is_ancestor(repo: Path, earlier: str, later: str) -> bool:
    return try_git(repo, "merge-base", "--is-ancestor", earlier, later) is not None

"""Settings, from a flag, then `BURNISH_*`, then the project's `burnish.toml`, then the user's."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError

from burnish.core.edits import SIZE_LIMIT
from burnish.core.errors import BadInput
from burnish.core.paths import user_path

FILE_NAME = "burnish.toml"
SECTIONS = ("learn", "outcomes", "memory", "nightly", "lessons", "github", "agent")

NEEDS_TRUST = "needs trust"
"""Marks a setting that names a command or an address: `Annotated[str, NEEDS_TRUST]`."""


class Table(BaseModel):
    """A group of settings. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Price(Table):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


T = TypeVar("T", bound=Table)


class Settings(Table):
    """The settings that every workflow shares. A workflow's own come from `section`."""

    model: str | None = Field(None, description="The model for every role.")
    proposer: str | None = Field(None, description="The model that writes proposals, or `none`.")
    judge: str | None = Field(None, description="The model that grades what code cannot.")
    runner: str = Field("model", description="What runs a case: `model`, `agent` or `command`.")
    samples: int | None = Field(None, ge=1, le=10_000, description="Rollouts per case and arm.")
    jobs: int = Field(8, ge=1, le=256, description="Calls in flight at once.")
    seed: int = Field(0, description="Seeds the split, the search and the local model.")
    max_rollouts: int | None = Field(None, ge=1, description="Cap on rollouts, confirmation included.")
    max_cost: float | None = Field(None, gt=0, description="Cap on cost, in US dollars.")
    max_proposals: int = Field(40, ge=1, description="Cap on the proposals that one search looks at.")
    max_tokens: int = Field(8192, ge=16, description="Cap on the tokens of one reply.")
    timeout: float = Field(300, gt=0, description="Seconds allowed to one call.")
    retries: int = Field(4, ge=0, description="Further attempts after a failed call.")
    margin: float = Field(0.05, ge=0, le=1, description="The loss that `no worse` must rule out.")
    size_limit: int = Field(SIZE_LIMIT, ge=1, description="Bytes that SKILL.md may grow to.")
    commit: bool = Field(True, description="Commit a landed change when the skill is in a git repository.")
    prices: dict[str, Price] = Field({}, description="Dollars per million tokens, by model.")
    trusted: Annotated[list[Path], NEEDS_TRUST] = Field(
        [], description="Projects whose `burnish.toml` may name commands and addresses."
    )

    _files: list[tuple[Path, dict[str, Any]]] = PrivateAttr(default_factory=list)

    def section(self, name: str, shape: type[T], **flags: object) -> T:
        """The table `[name]`, overridden by `BURNISH_<NAME>_*` and then by `flags` that are not None."""
        files = [(path, data.get(name, {})) for path, data in self._files]
        return _merge(shape, files, f"BURNISH_{name.upper()}_", flags, self.trusted)


def home() -> Path:
    """The folder that holds the ledger."""
    return user_path(os.environ.get("BURNISH_HOME") or platformdirs.user_data_dir("burnish"))


def cache() -> Path:
    """The folder that holds downloaded models."""
    return user_path(os.environ.get("BURNISH_CACHE") or platformdirs.user_cache_dir("burnish"))


def user_file() -> Path:
    return Path(platformdirs.user_config_dir("burnish")) / FILE_NAME


def project_file(start: Path) -> Path | None:
    """The nearest `burnish.toml` at or above `start`, within its git repository if it has one."""
    for folder in (start, *start.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
        if (folder / ".git").exists():
            break
    return None


def load(near: Path | None = None, **flags: object) -> Settings:
    """Settings for work on `near`, or on the current folder. Flags that are None are not set."""
    project = (near and project_file(near.resolve())) or project_file(Path.cwd())
    files = [(path, _read(path)) for path in (user_file(), project) if path and path.is_file()]
    own = [(path, {k: v for k, v in data.items() if k not in SECTIONS}) for path, data in files]
    trusted = _merge(Settings, [f for f in own if f[0] == user_file()], "BURNISH_", {}, []).trusted
    settings = _merge(Settings, own, "BURNISH_", flags, trusted)
    settings._files = files
    return settings


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, OSError) as error:
        raise BadInput(f"{path} cannot be read as TOML: {error}. Correct it or remove it.") from error


def _merge(
    shape: type[T],
    files: list[tuple[Path, Any]],
    prefix: str,
    flags: Mapping[str, object],
    trusted: list[Path],
) -> T:
    found: dict[str, tuple[object, str]] = {}
    guarded = {name for name, field in shape.model_fields.items() if NEEDS_TRUST in field.metadata}
    for path, table in files:
        if not isinstance(table, dict):
            raise BadInput(f"{path}: {table!r} should be a [table] of settings. See docs/settings.md.")
        consented = path == user_file() or path.parent in {user_path(p).resolve() for p in trusted}
        for key, value in table.items():
            name = key.replace("-", "_")
            if name in guarded and not consented:
                raise BadInput(
                    f"{path} sets {key}, which a project may do only with your consent. If you trust it, "
                    f"add trusted = ['{path.parent}'] to {user_file()}; otherwise remove the setting."
                )
            found[name] = (value, str(path))
    for name, field in shape.model_fields.items():
        if text := os.environ.get(prefix + name.upper()):
            is_list = getattr(field.annotation, "__origin__", None) in (list, tuple)
            found[name] = (text.split(",") if is_list else text, prefix + name.upper())
    found |= {name: (v, "--" + name.replace("_", "-")) for name, v in flags.items() if v is not None}
    try:
        return shape.model_validate({name: value for name, (value, _) in found.items()})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        value, source = found.get(name, (None, "settings"))
        if first["type"] == "extra_forbidden" and len(first["loc"]) == 1:
            known = ", ".join(shape.model_fields)
            raise BadInput(f"{source}: there is no setting {name}. Use one of: {known}.") from error
        raise BadInput(f"{source}: {name} cannot be {value!r}. {first['msg']}.") from error

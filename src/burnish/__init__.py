"""burnish makes agent skills better from evidence, and says truthfully whether it did.

The names in `__all__` are the public API. Everything else in the package is private.
"""

from importlib import import_module

__version__ = "0.1.0"

# Spelled out so that importing the package, which every hook call does, skips `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from burnish.core.changes import Change as Change
    from burnish.core.edits import Edit as Edit
    from burnish.core.edits import Proposal as Proposal
    from burnish.core.errors import BurnishError as BurnishError
    from burnish.core.trials import Output as Output
    from burnish.core.trials import Task as Task
    from burnish.propose.brief import Brief as Brief
    from burnish.workflows.changes import history as history
    from burnish.workflows.changes import undo as undo
    from burnish.workflows.compare import compare as compare
    from burnish.workflows.evaluate import evaluate as evaluate
    from burnish.workflows.improve import improve as improve
    from burnish.workflows.learn.results import LearnResult as LearnResult
    from burnish.workflows.learn.run import learn as learn
    from burnish.workflows.lessons.run import LessonsResult as LessonsResult
    from burnish.workflows.lessons.run import lessons as lessons
    from burnish.workflows.memory.run import MemoryResult as MemoryResult
    from burnish.workflows.memory.run import memory as memory
    from burnish.workflows.outcomes.digest import NightlyResult as NightlyResult
    from burnish.workflows.outcomes.nightly import nightly as nightly
    from burnish.workflows.outcomes.rank import Ranking as Ranking
    from burnish.workflows.outcomes.rank import rank as rank
    from burnish.workflows.prune import prune as prune
    from burnish.workflows.results import CompareResult as CompareResult
    from burnish.workflows.results import EvalResult as EvalResult
    from burnish.workflows.results import ImproveResult as ImproveResult

_HOMES = {
    "Brief": "propose.brief",
    "BurnishError": "core.errors",
    "Change": "core.changes",
    "CompareResult": "workflows.results",
    "Edit": "core.edits",
    "EvalResult": "workflows.results",
    "ImproveResult": "workflows.results",
    "LearnResult": "workflows.learn.results",
    "LessonsResult": "workflows.lessons.run",
    "MemoryResult": "workflows.memory.run",
    "NightlyResult": "workflows.outcomes.digest",
    "Output": "core.trials",
    "Proposal": "core.edits",
    "Ranking": "workflows.outcomes.rank",
    "Task": "core.trials",
    "compare": "workflows.compare",
    "evaluate": "workflows.evaluate",
    "history": "workflows.changes",
    "improve": "workflows.improve",
    "learn": "workflows.learn.run",
    "lessons": "workflows.lessons.run",
    "memory": "workflows.memory.run",
    "nightly": "workflows.outcomes.nightly",
    "prune": "workflows.prune",
    "rank": "workflows.outcomes.rank",
    "undo": "workflows.changes",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    """Import a public name on first use, which keeps start-up quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'burnish' has no attribute {name!r}")
    return getattr(import_module(f"burnish.{_HOMES[name]}"), name)

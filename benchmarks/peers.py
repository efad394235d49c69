"""The two rules that burnish is measured against, on any task that can score a skill's text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any


@dataclass(frozen=True)
class Scored:
    score: float
    prompt: str = ""
    output: str = ""
    feedback: str = ""


Score = Callable[[str, Sequence[Any]], list[Scored]]
"""Runs a skill's text once on each of some cases."""


def keep_if_higher(
    skill: str, cases: Sequence[Any], score: Score, propose: Callable[[str, list[Scored]], str], rollouts: int
) -> str:
    """Run every case once for each edit, and keep the edit when the score beats the best so far.

    It stops at a perfect score, and after ten edits in a row that were not kept.
    """
    best, stale = score(skill, cases), 0
    for _ in range(rollouts // len(cases) - 1):
        if stale == 10 or all(one.score == 1 for one in best):
            break
        child = propose(skill, best)
        results, stale = score(child, cases), stale + 1
        if fmean(one.score for one in results) > fmean(one.score for one in best) + 1e-9:
            skill, best, stale = child, results, 0
    return skill


class _Quiet:
    def log(self, message: str) -> None:
        pass


def gepa(
    skill: str,
    cases: Sequence[Any],
    score: Score,
    rollouts: int,
    seed: int,
    *,
    propose: Callable[[str], str] | None = None,
    reflect: Callable[[str], str] | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> str:
    """GEPA, with all cases as both its sets. It proposes with `propose`, or by its own prompt to `reflect`."""
    import gepa as library

    class Adapter:
        propose_new_texts = propose and staticmethod(lambda parent, *_: {"skill": propose(parent["skill"])})

        def evaluate(self, batch: list[Any], candidate: Mapping[str, str], capture_traces: bool = False) -> Any:
            results = score(candidate["skill"], batch)
            traces = results if capture_traces else None
            return library.EvaluationBatch([r.output for r in results], [r.score for r in results], traces)

        def make_reflective_dataset(self, candidate: Any, batch: Any, components: list[str]) -> Any:
            rows = [
                {"Inputs": r.prompt, "Generated Outputs": r.output, "Feedback": r.feedback} for r in batch.trajectories
            ]
            return {"skill": rows}

    result = library.optimize(
        {"skill": skill},
        list(cases),
        list(cases),
        adapter=Adapter(),
        reflection_lm=reflect,
        max_metric_calls=rollouts,
        stop_callbacks=lambda state: stop(),
        logger=_Quiet(),
        seed=seed,
    )
    return str(result.best_candidate["skill"])

"""Counts what is spent, and holds each call to the caps before it is made."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from burnish.core.errors import BadInput, OverBudget
from burnish.core.trials import Output, Usage
from burnish.models.base import Model, Request

_IMAGE_TOKENS = 2000


class Budget:
    """The caps and the running totals of one command, shared by all its threads."""

    def __init__(self, max_rollouts: int | None = None, max_cost: float | None = None) -> None:
        self.max_rollouts, self.max_cost = max_rollouts, max_cost
        self._rollouts = self._calls = self._input = self._output = self._in_flight = 0
        self._cost = self._reserved = 0.0
        self._priced = True
        self._changed = threading.Condition()

    @property
    def usage(self) -> Usage:
        cost = round(self._cost, 9) if self._priced else None
        return Usage(self._rollouts, self._calls, self._input, self._output, cost)

    def take_rollouts(self, count: int) -> None:
        """Claim a whole batch before any of it starts."""
        with self._changed:
            if self.max_rollouts is not None and self._rollouts + count > self.max_rollouts:
                raise OverBudget(
                    f"This needs {self._rollouts + count} rollouts and --max-rollouts is {self.max_rollouts}. "
                    "Raise it, or lower --samples."
                )
            self._rollouts += count

    def require_price(self, model: Model) -> None:
        if self.max_cost is not None and model.needs_probe and not model.reports_cost and model.price(1, 1) is None:
            raise BadInput(
                f"--max-cost needs the price of {model.name}, which is unknown. In burnish.toml, add "
                f'prices."{model.name}" = {{ input = 3, output = 15 }} (dollars per million tokens), '
                "or cap the run with --max-rollouts."
            )

    @contextmanager
    def reserve(self, model: Model, request: Request) -> Iterator[None]:
        """Hold back the most that a call could cost, waiting for calls in flight when room is short."""
        if self.max_cost is None:
            yield
            return
        tokens = len((request.system + request.prompt).encode()) // 2 + _IMAGE_TOKENS * len(request.images)
        most = model.price(tokens, request.max_tokens)
        with self._changed:
            if most is None:
                most = self._cost / max(self._calls, 1)
            while self._cost + self._reserved + most > self.max_cost:
                if not self._in_flight:
                    raise OverBudget(
                        f"${self._cost:.4f} is spent, and the next call could pass --max-cost "
                        f"{self.max_cost:g}. Raise the cap, or lower the setting max_tokens."
                    )
                self._changed.wait()
            self._reserved += most
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= most
                self._in_flight -= 1
                self._changed.notify_all()

    def count(self, output: Output | None, calls: int = 1) -> None:
        """Record attempts, and what the provider reported for them. None is a failure that was not billed."""
        with self._changed:
            self._calls += calls
            if output is not None:
                self._input += output.input_tokens
                self._output += output.output_tokens
                self._cost += output.cost_usd or 0.0
                self._priced &= output.cost_usd is not None

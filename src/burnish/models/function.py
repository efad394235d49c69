"""A caller's own function as the runner."""

from collections.abc import Callable

from burnish.core.errors import BadInput, BurnishError
from burnish.core.trials import Output, Task
from burnish.models.base import CallFailed, Model, Request

RunnerFunction = Callable[[Task], str | Output]


class FunctionRunner(Model):
    """An exception from the function leaves that rollout unscored."""

    needs_probe = False
    acts = True

    def __init__(self, function: RunnerFunction) -> None:
        self.name = f"function:{getattr(function, '__qualname__', type(function).__name__)}"
        self._function = function

    def complete(self, request: Request) -> Output:
        assert request.task is not None
        try:
            result = self._function(request.task)
        except BurnishError:
            raise
        except Exception as error:
            raise CallFailed(f"The runner raised {type(error).__name__}: {error}", wait=0) from error
        if not isinstance(result, str | Output):
            raise BadInput(f"The runner returned {type(result).__name__}. Return a str or a burnish.Output.")
        return Output(result) if isinstance(result, str) else result

"""Running calls side by side, and slowing down when a provider asks."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from burnish.core.errors import Waiting

T = TypeVar("T")


class Throttle:
    """Limits the calls in flight: halved when the provider pushes back, regained as calls succeed."""

    def __init__(self, most: int) -> None:
        self.most = most
        self._limit = float(most)
        self._running = 0
        self._not_before = self._halved_at = 0.0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while (pause := self._not_before - time.monotonic()) > 0 or self._running >= int(self._limit):
                self._changed.wait(pause if pause > 0 else None)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self._limit = min(self.most, self._limit + 1 / self._limit)

    def pushed_back(self, started: float, wait: float) -> None:
        """Calls that began before the last halving met the same congestion, and do not halve again."""
        with self._changed:
            now = time.monotonic()
            self._not_before = max(self._not_before, now + wait)
            if started >= self._halved_at:
                self._limit, self._halved_at = max(1.0, self._limit / 2), now


def gather(tasks: Sequence[Callable[[], T]], jobs: int) -> list[T]:
    """Run `tasks` on up to `jobs` threads and give their results in order.

    The first error stops new tasks from starting. Tasks that wait for answers do not: all their
    requests are raised together. The threads are daemons, so Ctrl-C does not wait for a slow call.
    """
    results: dict[int, T] = {}
    failures: list[BaseException] = []
    waits: list[Waiting] = []
    queue, taking = enumerate(tasks), threading.Lock()

    def work() -> None:
        while not failures:
            with taking:
                index, task = next(queue, (0, None))
            if task is None:
                return
            try:
                results[index] = task()
            except Waiting as waiting:
                (waits if waiting.requests else failures).append(waiting)
            except BaseException as error:
                failures.append(error)

    if min(jobs, len(tasks)) <= 1:
        work()
    else:
        threads = [threading.Thread(target=work, daemon=True) for _ in range(min(jobs, len(tasks)))]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        except BaseException as interrupt:
            failures.append(interrupt)
            raise
    if failures:
        raise failures[0]
    if waits:
        requests = {request["request"]: request for waiting in waits for request in waiting.requests}
        raise Waiting(str(waits[0]), list(requests.values()))
    return [results[index] for index in range(len(tasks))]

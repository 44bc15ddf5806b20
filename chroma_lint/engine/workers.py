"""Worker processes, started only when there is enough work to pay for them."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Below this much source, starting workers costs more than they save.
WORTH_WORKERS = 400_000
_MOST_WORKERS = 8

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    def __init__(self, *, is_allowed: bool) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = min(cores or 1, _MOST_WORKERS) if is_allowed else 1
        self._pool: Executor | None = None

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], size: int
    ) -> Iterator[Result]:
        """Yield the first results: none if workers would not pay, fewer than all if they fail."""
        if self._count < 2 or len(tasks) < 2 or (self._pool is None and size < WORTH_WORKERS):
            return
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        with suppress(BrokenExecutor, OSError, NotImplementedError):
            # Not "fork": the analysis runs in a thread, and a forked copy of that may deadlock.
            if self._pool is None:
                self._pool = ProcessPoolExecutor(self._count, get_context("spawn"), _prepare)
            yield from self._pool.map(work, tasks)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    gc.disable()  # collecting while trees are being built takes a third of the time

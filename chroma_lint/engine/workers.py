"""Worker processes, started only when there is enough work to pay for them."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from importlib import import_module
from typing import TypeVar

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

    def expect(self, size: int) -> None:
        """Start the workers if this much source is coming, so that they are ready for it."""
        if self._count < 2 or self._pool is not None or size < WORTH_WORKERS:
            return
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with suppress(BrokenExecutor, OSError, NotImplementedError):
            # Not "fork": the analysis runs in a thread, and a forked copy of that may deadlock.
            self._pool = ProcessPoolExecutor(self._count, get_context("spawn"), _prepare)
            for _ in range(self._count):  # a pool starts its processes only as tasks arrive
                self._pool.submit(int)

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], size: int
    ) -> Iterator[Result]:
        """Yield the first results: none if workers would not pay, fewer than all if they fail."""
        if len(tasks) > 1:
            self.expect(size)
            if self._pool is not None:
                with suppress(BrokenExecutor, OSError):
                    yield from self._pool.map(work, tasks)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    import atexit
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    gc.disable()  # collecting while trees are being built takes a third of the time
    atexit.register(os._exit, 0)  # the run would wait for the interpreter to be taken apart
    import_module("chroma_lint.syntax.parsing")

"""Runs Python's garbage collector between checks, where it delays no answer."""

import asyncio
import gc
from concurrent.futures import Executor

_IDLE_SECONDS = 1.0
_MOST_CHECKS_UNSWEPT = 40  # for an editor that never rests


class Collector:
    """What a check threw away goes at once. Sweeping the rest is slow, and waits for a pause."""

    def __init__(self, engine_thread: Executor) -> None:
        self._thread = engine_thread
        self._unswept = 0
        self._timer: asyncio.TimerHandle | None = None

    def before_check(self) -> None:
        gc.disable()
        if self._timer:
            self._timer.cancel()

    def after_check(self) -> None:
        self._unswept += 1
        if self._unswept >= _MOST_CHECKS_UNSWEPT:
            self._sweep()
        else:
            self._thread.submit(gc.collect, 0)
            self._timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._sweep)

    def _sweep(self) -> None:
        self._unswept = 0
        self._thread.submit(gc.collect)
        self._thread.submit(gc.enable)

"""Reads and parses files: from memory, from the cache, or in worker processes when that pays."""

import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chroma_lint.flow.world import Unit
from chroma_lint.project.cache import Cache, digest
from chroma_lint.project.sources import MAX_NOTEBOOK_BYTES, Source, UnreadableError, read_source
from chroma_lint.syntax import nodes
from chroma_lint.syntax.limits import with_deep_stack
from chroma_lint.syntax.summary import Summary, from_json, to_json

# Below this much text, starting workers costs more than they save.
_WORTH_A_POOL = 400_000
_MOST_WORKERS = 8

Progress = Callable[[int, int], None]  # files parsed, and files found to need it so far


class Loaded(NamedTuple):
    key: str
    unit: Unit
    problems: list[tuple[str, int]]


def read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:  # noqa: PTH123 - thousands of paths
        size = os.fstat(file.fileno()).st_size
        return file.read() if size <= MAX_NOTEBOOK_BYTES else file.read(MAX_NOTEBOOK_BYTES + 1)


class Loader:
    """Serves one run. `memory` outlives it, so that an editor parses only what was edited."""

    def __init__(
        self,
        overlays: Mapping[str, bytes],
        memory: dict[str, Loaded],
        cache: Cache | None,
        progress: Progress | None,
        *,
        may_use_workers: bool,
    ) -> None:
        self._overlays = overlays
        self._memory = memory
        self._cache = cache
        self._progress = progress
        self._may_use_workers = may_use_workers
        self._pool: Executor | None = None
        self._parsed = self._to_parse = 0
        self.unreadable: dict[str, str] = {}

    def read(self, path: str) -> bytes:
        if path in self._overlays:
            return self._overlays[path]
        try:
            return read_bytes(path)
        except OSError as error:
            self.unreadable[path] = f"it cannot be read: {error.strerror}"
            return b""

    def load(self, paths: Sequence[str]) -> list[Unit]:
        missing: list[tuple[str, str, Source]] = []
        for path in paths:
            content = self.read(path)
            key = digest(content)
            if path in self._memory and self._memory[path].key == key:
                continue
            try:
                source = read_source(Path(path), content)
            except UnreadableError as error:
                self._keep(path, key, Source(Path(path), ""), _broken(error.cause))
                continue
            if self._cache and (stored := self._cache.get(path, key)):
                self._keep(path, key, source, from_json(stored))
            else:
                missing.append((path, key, source))
        self._to_parse += len(missing)
        missing.sort(key=lambda entry: -len(entry[2].text))  # so that workers finish together
        results = self._parse([source for _, _, source in missing])
        for (path, key, source), result in zip(missing, results, strict=True):
            self._keep(path, key, source, from_json(result) if isinstance(result, str) else result)
            if self._cache and path not in self._overlays:
                with suppress(RecursionError):
                    self._cache.put(
                        path, key, result if isinstance(result, str) else to_json(result)
                    )
            self._parsed += 1
            if self._progress:
                self._progress(self._parsed, self._to_parse)
        return [self._memory[path].unit for path in paths]

    def _keep(self, path: str, key: str, source: Source, summary: Summary) -> None:
        self._memory[path] = Loaded(key, Unit(path, source, summary.module), summary.problems)

    def _parse(self, sources: list[Source]) -> Iterator[Summary | str]:
        """Yield each summary, or its JSON if a worker made it."""
        done = 0
        if len(sources) > 1 and (pool := self._workers(sources)):
            with suppress(BrokenExecutor, OSError):  # what is left is parsed here
                for text in pool.map(_parse_in_worker, sources):
                    yield text or _parse(sources[done])
                    done += 1
        yield from map(_parse, sources[done:])

    def _workers(self, sources: list[Source]) -> Executor | None:
        is_worth_it = sum(len(source.text) for source in sources) > _WORTH_A_POOL
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        if self._pool is None and self._may_use_workers and is_worth_it and (cores or 1) > 1:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            # Not "fork": this runs in a thread, and a forked copy of that may deadlock.
            with suppress(OSError, NotImplementedError):
                workers = min(cores or 1, _MOST_WORKERS)
                self._pool = ProcessPoolExecutor(workers, get_context("spawn"), _prepare_worker)
        return self._pool

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


def _broken(cause: str) -> Summary:
    return Summary(nodes.Module(0, 0, "", 0, [], [], [], [], []), [(cause, 0)])


def _parse(source: Source) -> Summary:
    from chroma_lint.syntax.parsing import summarise

    return summarise(source)


def _prepare_worker() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    gc.disable()  # trees hold no cycles, and collecting them takes a third of the time


def _parse_in_worker(source: Source) -> str | None:
    try:
        return with_deep_stack(lambda: to_json(_parse(source)))
    except RecursionError:  # too deep for JSON, though not for us
        return None

"""The one entry point of the command line, the flake8 plugin and the language server."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from posixpath import dirname
from typing import Any

from chroma_lint.engine import reporting, stored
from chroma_lint.engine.loading import Loaded, Loader, Progress
from chroma_lint.errors import UserError
from chroma_lint.findings import Finding
from chroma_lint.flow.guards import Guards
from chroma_lint.flow.solver import analyse
from chroma_lint.project import discovery, patterns
from chroma_lint.project.cache import Cache, digest, stamps
from chroma_lint.project.imports import ModuleIndex
from chroma_lint.project.settings import Settings, SettingsFinder
from chroma_lint.project.sources import Source
from chroma_lint.project.target import Target, Targets
from chroma_lint.rules.base import Context
from chroma_lint.rules.registry import RULES
from chroma_lint.syntax.limits import with_deep_stack

# A file changed this recently could change again without its time stamps showing it.
_SETTLING_SECONDS = 2.0

Setup = dict[str, tuple[Settings, Target]]  # by the path of each file to report on


class Linter:
    """Remembers parsed files between checks, and reads everything else afresh each time.

    `flags` override pyproject.toml, and are named like the fields of `Settings`. Worker
    processes import the main module again, so only a program that guards it may allow them.
    """

    def __init__(
        self,
        flags: Mapping[str, Any] | None = None,
        progress: Progress | None = None,
        *,
        may_use_workers: bool = False,
    ) -> None:
        self._flags = flags or {}
        self._progress = progress
        self._may_use_workers = may_use_workers
        self._memory: dict[str, Loaded] = {}
        self._finder = SettingsFinder(self._flags, RULES)

    def settings(self, path: Path) -> Settings:
        """Return the settings of a file or folder, as they were at the last check."""
        path = discovery.absolute(path)
        return self._finder.of(path if path.is_dir() else path.parent)

    def check(
        self, paths: Sequence[Path], overlays: Mapping[Path, bytes] | None = None
    ) -> list[Finding]:
        """Report on files and folders. `overlays` stand in for files, saved or not."""
        self._finder = SettingsFinder(self._flags, RULES)
        unsaved = {discovery.absolute(p).as_posix(): text for p, text in (overlays or {}).items()}
        findings: list[Finding] = []
        for root, (files, named) in self._projects(paths, unsaved).items():
            findings += self._check_project(root, files, self._setup(named), unsaved)
        return sorted(findings, key=lambda f: (f.source.path, f.start, f.code, f.message))

    def _projects(
        self, paths: Iterable[Path], unsaved: Mapping[str, bytes]
    ) -> dict[Path, tuple[set[str], set[str]]]:
        """Return, by project root, all of its files and those to report on."""
        projects: dict[Path, tuple[set[str], set[str]]] = {}
        root_of = cache(discovery.project_root)
        listed = cache(lambda folder: list(discovery.python_files(folder)))
        for given in paths:
            path = discovery.absolute(given)
            is_folder = path.is_dir()
            if not is_folder and not path.is_file() and path.as_posix() not in unsaved:
                problem = "not a regular file" if path.exists() else "no such file or folder"
                raise UserError(f"{given}: {problem}")
            root = root_of(path if is_folder else path.parent)
            if root not in projects:
                is_shared = discovery.is_shared_folder(root)
                files = set(discovery.loose_files(root) if is_shared else listed(root))
                files.update(name for name in unsaved if Path(name).is_relative_to(root))
                projects[root] = (files, set())
            named = self._named(path, root, listed(path) if is_folder else None)
            projects[root][0].update(listed(path) if is_folder else named)
            projects[root][1].update(named)
        return projects

    def _named(self, path: Path, root: Path, contents: list[str] | None) -> list[str]:
        """As in ruff, `exclude` does not apply to a path that is named, unless it is forced."""
        settings = self.settings(path)
        probe = path if contents is None else path / "_"
        is_excluded = patterns.matches(settings.exclude, settings.root, probe)
        if settings.force_exclude and (is_excluded or discovery.is_in_skipped_folder(probe, root)):
            return []
        if contents is None or is_excluded:
            return [path.as_posix()] if contents is None else contents
        of_folder = cache(lambda folder: self._finder.of(Path(folder)))
        return [
            file
            for file in contents
            if not (own := of_folder(dirname(file))).exclude
            or not patterns.matches(own.exclude, own.root, Path(file))
        ]

    def _setup(self, named: set[str]) -> Setup:
        targets = Targets()

        @cache
        def of_folder(folder: str) -> tuple[Settings, Target]:
            settings = self._finder.of(Path(folder))
            return settings, targets.of(Path(folder), settings.chromadb_version)

        return {path: of_folder(dirname(path)) for path in sorted(named)}

    def _check_project(
        self, root: Path, files: set[str], setup: Setup, unsaved: Mapping[str, bytes]
    ) -> list[Finding]:
        if not setup:
            return []
        is_cached = not any(settings.no_cache for settings, _ in setup.values())
        store = Cache() if is_cached else None
        loader = Loader(
            unsaved, self._memory, store, self._progress, may_use_workers=self._may_use_workers
        )
        if store is None or unsaved:
            return self._analyse(files, setup, loader)
        name = "\n".join(["findings", str(root), *setup])
        stamp, last_change = stamps(sorted(files))
        distinct = {pair: str(number) for number, pair in enumerate(dict.fromkeys(setup.values()))}
        key = digest(stamp, repr(distinct), " ".join(distinct[pair] for pair in setup.values()))
        if (text := store.get(name, key)) is not None:
            return stored.restore(text, loader.read)
        has_settled = time.time() - last_change > _SETTLING_SECONDS
        findings = self._analyse(files, setup, loader)
        if has_settled:
            store.put(name, key, stored.dump(findings))
        store.prune()
        return findings

    def _analyse(self, files: set[str], setup: Setup, loader: Loader) -> list[Finding]:
        def work() -> list[Finding]:
            index = ModuleIndex(files, loader.read)
            index.focus_on(setup)
            facts = analyse(index, loader.load)
            guards = Guards(facts)
            findings = []
            for path, (settings, target) in setup.items():
                if path in loader.unreadable:
                    problems = [(loader.unreadable[path], 0)]
                    findings += reporting.not_analysed(Source(Path(path), ""), settings, problems)
                elif path in facts.units:
                    context = Context(facts.units[path], facts, guards, settings, target)
                    findings += reporting.lint(context, self._memory[path].problems)
            return findings

        with closing(loader):
            return with_deep_stack(work)

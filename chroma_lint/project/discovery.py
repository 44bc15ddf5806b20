"""Finds the files to report on, and the project around them that is read for context."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path

from chroma_lint.project import patterns

SUFFIXES = (".py", ".ipynb")

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")
SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".tox", ".nox", ".eggs", ".direnv", ".ipynb_checkpoints", ".venv"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__", "__pypackages__"),
    *("node_modules", "site-packages", "dist-packages", "venv"),
}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}

Verdict = Callable[[str], bool | None]  # whether a relative path is ignored; None if no line says
Ignores = list[tuple[str, Verdict]]  # by the folder of each .gitignore, outermost first


def absolute(path: Path) -> Path:
    """Fold ".." without following links, so that a file keeps the name that the user gave it."""
    return Path(os.path.normpath(path.absolute()))


def is_shared_folder(folder: Path) -> bool:
    """Tell the folders that hold everything, and so are nobody's project."""
    return folder.parent == folder or folder in (Path.home(), Path(tempfile.gettempdir()))


def project_root(folder: Path) -> Path:
    """Return the repository or project that holds a folder, or else the best guess at one."""
    above = []
    for candidate in (folder, *folder.parents):
        if is_shared_folder(candidate) or candidate.name in SKIPPED_FOLDERS:
            break
        above.append(candidate)
    for marks in ((".git",), _PROJECT_FILES):
        for candidate in above:
            if any((candidate / mark).exists() for mark in marks):
                return candidate
    here = Path.cwd()
    if here in above and ((here / "src").is_dir() or next(here.glob("*.py"), None)):
        return here
    outside = (candidate for candidate in above if not (candidate / "__init__.py").exists())
    return next(outside, above[-1] if above else folder)


def loose_files(folder: Path) -> Iterator[str]:
    return (path.as_posix() for path in folder.glob("*.py") if path.is_file())


def python_files(top: Path) -> Iterator[str]:
    """Yield the sources under a folder, leaving out environments and what git ignores."""
    pending = [(top.as_posix(), _ignores_above(top))]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            if folder == top.as_posix():
                raise
            continue
        if folder != top.as_posix() and not _ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if ".gitignore" in entries:
            ignores = ignores + _read_ignores(Path(folder), ".gitignore")
        for name, entry in entries.items():
            path = f"{folder.rstrip('/')}/{name}"
            if entry.is_dir(follow_symlinks=False):
                if name not in SKIPPED_FOLDERS and not _is_ignored(f"{path}/", ignores):
                    pending.append((path, ignores))
            elif name.endswith(SUFFIXES) and _is_file(entry) and not _is_ignored(path, ignores):
                yield path


def _is_file(entry: os.DirEntry[str]) -> bool:
    """False for a pipe, or a link that is broken or loops, any of which would stop the run."""
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()  # noqa: PTH113


def is_in_skipped_folder(path: Path, root: Path) -> bool:
    inside = (folder for folder in path.parents if root in folder.parents)
    return any(
        folder.name in SKIPPED_FOLDERS or (folder / "pyvenv.cfg").exists() for folder in inside
    )


def _ignores_above(top: Path) -> Ignores:
    root = project_root(top)
    ignores = _read_ignores(root, ".git/info/exclude")
    for folder in reversed(top.parents):
        if folder.is_relative_to(root):
            ignores += _read_ignores(folder, ".gitignore")
    # A folder that is named is checked, even if git ignores all of it.
    return [] if top != root and _is_ignored(f"{top.as_posix()}/", ignores) else ignores


def _read_ignores(folder: Path, name: str) -> Ignores:
    if not (folder / name).is_file():
        return []
    text = (folder / name).read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return [(folder.as_posix(), _verdicts(tuple(lines)))] if lines else []


@lru_cache(maxsize=256)
def _verdicts(lines: tuple[str, ...]) -> Verdict:
    """An editor asks about the same paths after each key."""
    spec = patterns.lenient(lines)
    return cache(lambda path: spec.check_file(path).include)


def _is_ignored(path: str, ignores: Ignores) -> bool:
    for folder, verdict_on in reversed(ignores):
        if (verdict := verdict_on(path[len(folder) + 1 :])) is not None:
            return verdict
    return False

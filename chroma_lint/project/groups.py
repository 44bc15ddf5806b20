"""Splits a project into the groups of files that no import connects, as in a monorepo."""

from collections.abc import Iterable
from posixpath import basename, dirname

from chroma_lint.project.imports import ModuleIndex, ancestors


def independent_groups(index: ModuleIndex) -> list[list[str]]:
    """Return the groups that use Chroma. Folders stay whole, which errs on the safe side."""
    modules: dict[str, set[str]] = {}
    wholes = set()  # folders whose subfolders all belong with them
    for path, scan in index.scans.items():
        modules.setdefault(dirname(path), set()).update(scan.modules())
        if basename(path) in ("__init__.py", "conftest.py"):
            wholes.add(dirname(path))
    links = []
    for folder, names in modules.items():
        for name in {_top(name) for name in names}:
            base = index.resolve(f"{folder}/_", name)
            if base is not None:
                target = dirname(base) if index.file(base) == f"{base}.py" else base
                links.append((folder, target))
                if target == base:
                    wholes.add(base)
    for folder in {*modules, *wholes}:
        links += [(folder, parent) for parent in ancestors(folder) if parent in wholes]
        if basename(folder) == "pages":  # Streamlit's, which share the state of the script above
            links.append((folder, dirname(folder)))
    leaders = _leaders(links)
    groups: dict[str, list[str]] = {}
    for path in index.paths:
        groups.setdefault(leaders.get(dirname(path), dirname(path)), []).append(path)
    return [paths for paths in groups.values() if any(index.scans[p].uses_chroma for p in paths)]


def _top(module: str) -> str:
    dots = len(module) - len(module.lstrip("."))
    return "." * dots or module.partition(".")[0]


def _leaders(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each folder to one that stands for all that are linked to it."""
    neighbours: dict[str, set[str]] = {}
    for one, other in links:
        neighbours.setdefault(one, set()).add(other)
        neighbours.setdefault(other, set()).add(one)
    leaders: dict[str, str] = {}
    for leader in neighbours:
        pending = [leader]
        while pending:
            if (folder := pending.pop()) not in leaders:
                leaders[folder] = leader
                pending += neighbours[folder]
    return leaders

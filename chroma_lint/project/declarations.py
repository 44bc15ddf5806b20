"""Reads what a folder's lock files, project files and requirement files say about chromadb."""

import json
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")

# The thin client is released with chromadb, under the same version numbers.
_NAME = r"chromadb(?:[-_.]client)?"
_REQUIREMENT = re.compile(
    rf"{_NAME}(?![\w.-])\s*(?:\[[^\]]*\])?(?P<versions>[^;]*)(?:;(?P<marker>.*))?",
    re.IGNORECASE | re.DOTALL,
)
# A TOML parser takes seconds on a big lock file. Those who depend on chromadb have no such line.
_LOCKED = re.compile(
    r"""chromadb(?<=["']chromadb)(?:-client)?["']\s+version\s*=\s*["']([0-9][^"'\s]*)"""
)
_PIPENV_LOCKED = re.compile(rf'"{_NAME}":\s*\{{[^{{}}]*"version":\s*"==([0-9][^"]*)"')
# These are not run or parsed: only a whole string, or a whole line, that has a version counts.
_BOUNDED = rf"{_NAME}(?:\[\w*\])? *[<>=~!][<>=~!, 0-9.*]++\w*"
_ON_ITS_OWN_LINE = re.compile(rf"(?m)^[ \t]*(?:- +)?(?:[\w-]+::)?({_BOUNDED})(?:[;#]|$)")
_SEARCHED_FILES = {
    "setup.py": re.compile(rf"""(?m)^[^#\n]*?["']({_BOUNDED})["';]"""),
    **dict.fromkeys(["setup.cfg", "environment.yml", "environment.yaml"], _ON_ITS_OWN_LINE),
}
_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(.+)")
_COMMENT_OR_OPTION = re.compile(r"(?:^|\s)#|\s--(?:hash|config-settings|global-option)")
_REQUIREMENTS_FILE = re.compile(r"(?:.*[-_.])?requirements.*\.txt", re.IGNORECASE)
_VERSION_IN_URL = re.compile(r"(?:\.git@|/chroma@|chromadb(?:_client)?-)v?(\d+\.\d+\.\d+)")
_CONDA_PIN = re.compile(r"=([0-9.]+)=\w+")
_CONDA_SERIES = re.compile(r"(?<![<>=~!])=([0-9.]+) *$")
_POETRY_CLAUSE = re.compile(r"([\^~<>=!]*)\s*([^\s,^~<>=!]+)")


class Declaration(NamedTuple):
    file: str  # relative to the folder
    choices: tuple[str, ...]  # version specifiers, of which one must hold
    marker: str = ""
    is_optional: bool = False  # in an extra, which may not be installed


class UnreadableError(Exception):
    """A file names chromadb and makes no sense. The text is the file's name."""


def _text(path: Path) -> str:
    """Windows editors add a BOM, and PowerShell's `pip freeze >` writes UTF-16."""
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise UnreadableError(path.name) from error
    return content.decode(json.detect_encoding(content), errors="replace")


def locked(lock: Path, member: str | None = None) -> list[Declaration]:
    """Read a lock file. With `member`, only if it covers that folder of a uv workspace."""
    text = _text(lock)
    if member and not any(f'{kind} = "{member}"' in text for kind in ("editable", "virtual")):
        return []
    pattern = _PIPENV_LOCKED if lock.name == "Pipfile.lock" else _LOCKED
    choices = tuple(f"=={version}" for version in pattern.findall(text))
    return [Declaration(lock.name, choices)] if choices else []


def declared(folder: Path, entries: Collection[str]) -> list[Declaration]:
    """Read the project and requirement files among a folder's entries, weightiest first."""
    found = list(_pyproject(folder / "pyproject.toml")) if "pyproject.toml" in entries else []
    names = [name for name in entries if _REQUIREMENTS_FILE.fullmatch(name)]
    files = [folder / name for name in sorted(names, key=lambda name: (len(name), name))]
    if "requirements" in entries:
        files += sorted((folder / "requirements").glob("*.txt"))
    seen: set[str] = set()
    for file in files:
        found += _requirements_file(file, folder, seen)
    if "Pipfile" in entries:
        found += _pipfile(folder / "Pipfile")
    for name in (name for name in _SEARCHED_FILES if name in entries):
        lines = _SEARCHED_FILES[name].findall(_text(folder / name).replace("\r", "\n"))
        # Conda reads `chromadb=0.5` as any 0.5.
        found += _requirements([_CONDA_SERIES.sub(r"==\1.*", line) for line in lines], name)
    return found


def _requirements_file(path: Path, folder: Path, seen: set[str]) -> Iterator[Declaration]:
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    for line in re.sub(r"(?m)^([^#\r\n]*)\\[ \t]*\r?\n", r"\1 ", _text(path)).splitlines():
        line = _COMMENT_OR_OPTION.split(line, maxsplit=1)[0].strip()
        if include := _INCLUDE.fullmatch(line):
            other = include[1].strip("\"'").replace("\\", "/").replace("\0", "")
            yield from _requirements_file(path.parent / other, folder, seen)
        elif _REQUIREMENT.match(line):
            yield from _requirements([line], Path(os.path.relpath(path, folder)).as_posix())


def _requirements(lines: Any, file: str, *, is_optional: bool = False) -> Iterator[Declaration]:
    for line in lines if isinstance(lines, list) else ():
        if isinstance(line, str) and (match := _REQUIREMENT.match(line.strip())):
            versions = match["versions"].strip().strip("()")
            if versions.startswith("@"):
                named = _VERSION_IN_URL.search(versions)
                versions = f"=={named[1]}" if named else ""
            elif exported := _CONDA_PIN.fullmatch(versions):
                versions = f"=={exported[1]}"
            yield Declaration(file, (versions,), (match["marker"] or "").strip(), is_optional)


def _toml(path: Path) -> dict[str, Any]:
    """Return an empty document for a file that does not name chromadb, even a broken one."""
    text = _text(path)
    try:
        return tomllib.loads(text) if re.search(r"(?i)chromadb(?!-version)", text) else {}
    except (ValueError, RecursionError) as error:
        raise UnreadableError(path.name) from error


def _in_table(table: dict[str, Any], file: str) -> Iterator[Declaration]:
    """Read a table of packages as Poetry and Pipenv write it."""
    for name, value in table.items():
        if re.fullmatch(_NAME, name, re.IGNORECASE):
            yield Declaration(file, tuple(_poetry_choices(value)))


def _pipfile(path: Path) -> Iterator[Declaration]:
    document = _toml(path)
    for name in ("packages", "dev-packages"):
        yield from _in_table(_table(document, name), path.name)


def _pyproject(path: Path) -> Iterator[Declaration]:
    document = _toml(path)
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    uv = _table(document, "tool", "uv")
    yield from _requirements(uv.get("override-dependencies"), path.name)
    yield from _requirements(project.get("dependencies"), path.name)
    groups = _table(poetry, "group")
    for table in (
        _table(poetry, "dependencies"),
        _table(poetry, "dev-dependencies"),
        *(_table(groups, name, "dependencies") for name in groups),
    ):
        yield from _in_table(table, path.name)
    for lines in (
        uv.get("constraint-dependencies"),
        uv.get("dev-dependencies"),
        *_table(document, "dependency-groups").values(),
    ):
        yield from _requirements(lines, path.name)
    for lines in _table(project, "optional-dependencies").values():
        yield from _requirements(lines, path.name, is_optional=True)


def _table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _poetry_choices(value: Any) -> Iterator[str]:
    for entry in value if isinstance(value, list) else [value]:
        constraint = entry.get("version", "*") if isinstance(entry, dict) else entry
        for choice in re.split(r"\|\|?", str(constraint)):
            clauses = (_poetry_clause(*clause) for clause in _POETRY_CLAUSE.findall(choice))
            yield ",".join(filter(None, clauses))


def _poetry_clause(operator: str, version: str) -> str:
    """Spell one of Poetry's constraints as a standard specifier."""
    if version == "*":
        return ""
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    parts = version.split(".")
    # A caret holds the parts up to the first that isn't zero; a tilde holds the first two.
    nonzero = next((index for index, part in enumerate(parts) if part != "0"), len(parts))
    held = parts[: nonzero + 1 if operator == "^" else 2]
    return f">={version.removesuffix('.*')},=={'.'.join(held).removesuffix('.*')}.*"

"""The chromadb version that a project is checked against."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from chroma_lint.kb.api import known_releases, spell
from chroma_lint.kb.wording import Release, release
from chroma_lint.project import declarations
from chroma_lint.project.declarations import Declaration, UnreadableError
from chroma_lint.project.discovery import is_shared_folder

NEWEST = "1.5.9"

_NUMBERS = r"[0-9]{1,6}(?:\.[0-9]{1,6}){0,2}"
_PIN = re.compile(rf"===?\s*v?({_NUMBERS})(?:\.?[a-z+][\w.]*)?")


class Target(NamedTuple):
    version: Release
    origin: str  # where the version came from, to follow it in a message

    def __str__(self) -> str:
        return f"chromadb {spell(self.version)} ({self.origin})"


_DEFAULT = Target(release(NEWEST), "the newest known")


class Targets:
    """Finds the target of each folder. One is made for each run, so it may remember files."""

    def __init__(self) -> None:
        self._by_folder: dict[Path, Target] = {}

    def of(self, folder: Path, setting: str | None) -> Target:
        if setting is not None:
            return Target(_of_setting(setting), "from the chromadb-version setting")
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find(folder)
        return self._by_folder[folder]

    def _find(self, folder: Path) -> Target:
        try:
            entries = os.listdir(folder)  # noqa: PTH208 - several times quicker than `iterdir`
        except OSError:  # an editor's unsaved file may be in a folder that does not exist
            entries = []
        try:
            target = _of_folder(folder, entries)
        except UnreadableError as error:
            return _DEFAULT._replace(origin=f"the newest known, as {error} could not be read")
        if target is None and ".git" not in entries and not is_shared_folder(folder.parent):
            return self.of(folder.parent, None)
        return target or _DEFAULT


def _of_setting(setting: str) -> Release:
    """A series such as "1.0" means its newest known release, as a range does."""
    version = release(setting)
    if len(version) == 3:
        return version
    series = (known for known in known_releases() if known[: len(version)] == version)
    return max(series, default=_padded(setting))


def _padded(version: str) -> Release:
    return (*release(version), 0, 0)[:3]


def _of_folder(folder: Path, entries: list[str]) -> Target | None:
    for name in declarations.LOCK_FILES:
        if name in entries and (found := declarations.locked(folder / name)):
            return _resolve(found)
    found = declarations.declared(folder, entries)
    if found and "pyproject.toml" in entries and ".git" not in entries:
        found = _locked_by_workspace(folder) or found
    return _resolve(found)


def _locked_by_workspace(member: Path) -> list[Declaration]:
    for root in member.parents:
        if found := declarations.locked(root / "uv.lock", member.relative_to(root).as_posix()):
            return found
    return []


def _resolve(found: list[Declaration]) -> Target | None:
    """Let each declaration narrow those before it, unless it contradicts them."""
    found = [one for one in found if not one.is_optional] or found
    if len(found) > 1:
        found = [one for one in found if _holds_here(one.marker)] or found
    target = None
    allowed: Sequence[Release] = ()
    for one in found:
        pins = [_padded(pin[1]) for choice in one.choices if (pin := _PIN.fullmatch(choice))]
        is_pinned = len(pins) == len(one.choices)
        own = pins if is_pinned else _allowed(one, [*known_releases(), *_named(found)])
        narrowed = [version for version in own if target is None or version in allowed]
        if not narrowed:
            continue
        allowed = narrowed
        # A bound that names an unknown release counts only if no known one will do.
        known = narrowed if is_pinned else set(narrowed).intersection(known_releases())
        version = max(known, default=min(narrowed))
        if is_pinned:
            target = Target(version, f"from {one.file}")
            break
        if target is None or version != target.version:
            target = Target(
                version, f"the {'newest' if known else 'oldest'} that {one.file} allows"
            )
    return target


def _named(found: list[Declaration]) -> list[Release]:
    """Return the versions that declarations name, and the next after each, for `>`."""
    text = " ".join(choice for one in found for choice in one.choices)
    named = [_padded(version) for version in re.findall(_NUMBERS, text)]
    return [*named, *((major, minor, patch + 1) for major, minor, patch in named)]


def _allowed(one: Declaration, candidates: list[Release]) -> list[Release]:
    if "" in one.choices:
        return candidates
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        choices = [SpecifierSet(choice) for choice in one.choices]
    except InvalidSpecifier as error:
        raise UnreadableError(one.file) from error
    return [version for version in candidates if any(spell(version) in c for c in choices)]


def _holds_here(marker: str) -> bool:
    if not marker:
        return True
    from packaging.markers import Marker

    try:
        return Marker(marker).evaluate()
    except (ValueError, KeyError):
        return False

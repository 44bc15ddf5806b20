"""The chromadb version that a project is checked against."""

from pathlib import Path
from typing import NamedTuple

from chroma_lint.kb.wording import Release, release

NEWEST = "1.5.9"


class Target(NamedTuple):
    version: Release
    origin: str  # where the version came from, to follow it in a message

    def __str__(self) -> str:
        return f"chromadb {'.'.join(map(str, self.version))} ({self.origin})"


class Targets:
    """Finds the target of each folder. One is made for each run, so it may remember files."""

    def of(self, folder: Path, setting: str | None) -> Target:
        if setting is not None:
            return Target(release(setting), "from the chromadb-version setting")
        return Target(release(NEWEST), "the newest known")

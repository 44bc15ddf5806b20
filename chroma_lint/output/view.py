"""What every format needs to know besides the findings."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from chroma_lint.findings import Finding
from chroma_lint.project.settings import Settings


class View(NamedTuple):
    settings_of: Callable[[Path], Settings]

    def url(self, finding: Finding) -> str | None:
        docs_url = self.settings_of(finding.source.path).docs_url
        return f"{docs_url}/rules/{finding.code}/" if docs_url else None


def display_path(path: Path) -> str:
    """Return a path relative to the working folder, if it is inside that."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()

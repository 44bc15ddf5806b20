"""Paths as a code host wants them: from the top of the repository, wherever the command runs."""

from pathlib import Path


def repository_path(path: Path) -> Path:
    """Outside a repository the working folder stands in, and outside that the path is absolute."""
    here = Path.cwd()
    # The working folder's repository comes first, so that a submodule's files keep their prefix.
    for folder in (here, *here.parents, *path.parents):
        if path.is_relative_to(folder) and (folder / ".git").exists():
            return path.relative_to(folder)
    return path.relative_to(here) if path.is_relative_to(here) else path

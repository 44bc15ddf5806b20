"""What one check of unsaved text leaves for the next, so that an edit costs what it touches."""

from collections.abc import Collection, Mapping

from chroma_lint.engine.loading import Loader
from chroma_lint.flow.solver import analyse
from chroma_lint.flow.world import World
from chroma_lint.project.groups import independent_groups
from chroma_lint.project.imports import ModuleIndex
from chroma_lint.project.scans import Scan


class Group:
    """Connected files, and their last analysis."""

    def __init__(self, index: ModuleIndex) -> None:
        self.index = index
        self.edited: set[str] = set()  # since that analysis
        self._last: tuple[set[str], World] | None = None

    def analysis(self, reported: Collection[str], loader: Loader) -> World:
        """Edits to files that were never parsed count only if they change an answer about them."""
        edited, self.edited = self.edited, set()
        last, self._last = self._last, None
        answers_hold = self.index.contents.reread(loader.read, edited)
        if last and answers_hold and last[0] == set(reported) and edited.isdisjoint(last[1].units):
            world = last[1]
        else:
            self.index.contents.forget_answers()
            world = analyse(self.index, reported, loader.load)
        self._last = (set(reported), world)
        return world


class Memory:
    """Holds a project's groups for as long as its files and their imports stay the same."""

    def __init__(self) -> None:
        self._index: ModuleIndex | None = None
        self._groups: list[Group] = []
        self._versions: Mapping[str, str] = {}

    def groups(
        self, scans: dict[str, Scan], versions: Mapping[str, str], loader: Loader
    ) -> list[Group]:
        """`versions` has a text for each file that changes whenever the file does."""
        indexes = [self._index, *(group.index for group in self._groups)]
        if self._index and self._index.scans == scans and all(i and i.holds() for i in indexes):
            edited = [path for path, version in versions.items() if version != self._versions[path]]
            for group in self._groups:
                group.edited.update(path for path in edited if path in group.index.scans)
        else:
            index = ModuleIndex(scans, loader.read)
            self._groups = [
                Group(ModuleIndex({path: scans[path] for path in paths}, loader.read))
                for paths in independent_groups(index)
            ]
            self._index = index
        self._versions = versions
        return self._groups

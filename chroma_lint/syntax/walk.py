"""The state of the one walk over a LibCST tree: where it is, and the names that it has met."""

from dataclasses import dataclass, field

from chroma_lint.syntax import nodes
from chroma_lint.syntax.cursor import Cursor


@dataclass
class Names:
    """The names met so far in one scope."""

    binds: set[str] = field(default_factory=set)
    mentions: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)  # global or nonlocal
    changes: set[str] = field(default_factory=set)
    is_function: bool = False
    yields: bool = False

    def listed(self) -> tuple[list[str], list[str]]:
        return sorted(self.binds - self.declared), sorted(self.mentions)


class Walk(Cursor):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.names = Names()
        self.shared: set[str] = set()
        self.attributes: set[str] = set()

    def note_assignment(self, target: nodes.Node) -> None:
        for leaf in nodes.leaves(target):
            if isinstance(leaf, nodes.Name):
                self.names.binds.add(leaf.id)
            elif isinstance(leaf, nodes.Attribute):
                self.attributes.add(leaf.attr)
                self.names.changes.add(leaf.attr)
            elif isinstance(leaf, nodes.Subscript):
                self.note_mutation(leaf.value)

    def note_mutation(self, container: nodes.Node) -> None:
        while isinstance(container, nodes.Subscript):
            container = container.value
        if isinstance(container, nodes.Name | nodes.Attribute):
            is_name = isinstance(container, nodes.Name)
            self.names.changes.add(getattr(container, "id" if is_name else "attr"))

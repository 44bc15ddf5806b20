"""Keeps the analysis to the files and functions that can matter to a finding.

It spreads in two directions. Forward, a name that carries a Chroma value makes relevant whatever
mentions it. Backward, everything passed over leaves an `Unread` in place of its value, and is
taken up after all if that marker reaches a place where the value is needed.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from chroma_lint.flow.values import Func, Unread, Value
from chroma_lint.project.scans import UNIQUE_METHODS
from chroma_lint.syntax import nodes

CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "model_post_init")
# Choosing among the functions of a file this short would save nothing.
SHORT_FILE = 3_000

# Methods that suggest a Chroma client. Other databases have them too, so they prove nothing.
CLIENT_METHODS = {
    *("create_collection", "get_collection", "get_or_create_collection", "delete_collection"),
    *("list_collections", "hybrid_search"),
}
_FIRST_NAMES = {
    *("chromadb", "Chroma", "ChromaVectorStore", "ChromaDocumentStore"),
    *("import_module", "importorskip", *CLIENT_METHODS, *UNIQUE_METHODS),
}


@dataclass
class Relevance:
    names: set[str] = field(default_factory=lambda: set(_FIRST_NAMES))
    members: set[str] = field(default_factory=set)  # attributes and methods that give a handle
    exports: dict[str, set[str]] = field(default_factory=dict)  # by file: its users matter too
    functions: set[nodes.Scope] = field(default_factory=set)
    files: dict[str, None] = field(default_factory=dict)
    builders: set[nodes.Scope] = field(default_factory=set)  # they call a client's constructor
    providers: set[nodes.Scope] = field(default_factory=set)  # they return or store Chroma values
    holders: set[nodes.Scope | None] = field(default_factory=set)  # classes that hold them
    rebound: dict[nodes.Scope, set[str]] = field(default_factory=dict)  # by module; see `names`
    maybe_files: dict[str, None] = field(default_factory=dict)  # worth parsing if they are short
    idle: set[nodes.Scope] = field(default_factory=set)  # they affect nothing; see `idleness`
    passed_over: dict[Func, None] = field(default_factory=dict)

    def includes(self, func: Func) -> bool:
        node, parent = func.node, func.parent
        if node in self.functions:
            return True
        if (
            not self.names.isdisjoint(node.mentions)
            or node.name in (*CONSTRUCTORS, "<lambda>")
            or isinstance(parent.scope, nodes.Function)
            or len(parent.unit.source.text) < SHORT_FILE
        ):
            self.functions.add(node)
            return True
        return False

    def export(self, path: str, name: str) -> None:
        self.names.add(name)
        self.exports.setdefault(path, set()).add(name)

    def want_callers(self, func: Func) -> None:
        node, scope = func.node, func.parent.scope
        if isinstance(scope, nodes.Class):
            self.export(func.parent.unit.path, scope.name)
        if node.name not in CONSTRUCTORS and node.name != "<lambda>":
            self.export(func.parent.unit.path, node.name)

    def consider(self, value: Value) -> None:
        """Like `want`, for plain data that would only make a finding more likely or more sure."""
        for atom in value:
            if isinstance(atom, Unread) and atom.kind == "file":
                self.maybe_files[str(atom.subject)] = None
            else:
                self.want((atom,))

    def want(self, value: Value, *, callers: bool = False) -> None:
        """Take up what a value comes from; with `callers`, even if that is a parameter."""
        for atom in value:
            if not isinstance(atom, Unread):
                continue
            if atom.kind == "file":
                self.files[str(atom.subject)] = None
            elif atom.kind == "result" and isinstance(atom.subject, Func):
                self.functions.add(atom.subject.node)
            elif callers and isinstance(atom.subject, Func):
                self.want_callers(atom.subject)
            elif callers:
                self.names.add(str(atom.subject))

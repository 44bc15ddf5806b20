"""What an annotation adds to a value that is otherwise unknown."""

from chroma_lint.flow import frameworks, signatures
from chroma_lint.flow.values import (
    ANYTHING,
    Atom,
    Class,
    External,
    Handle,
    Unknown,
    Unread,
    Value,
    join,
    union,
)
from chroma_lint.flow.world import Frame

# People annotate with the factory functions as well as with the real types.
_CLIENT_TYPES = {
    *("ClientAPI", "AsyncClientAPI", "Client", "AsyncClient", "PersistentClient"),
    *("EphemeralClient", "HttpClient", "AsyncHttpClient", "CloudClient"),
}


def refine(frame: Frame, value: Value, types: Value) -> Value:
    """Replace the unknown part of a value by whatever has the annotated types."""
    if not types or not any(isinstance(atom, Unknown) for atom in value):
        return value
    typed = join(_of_type(frame, atom) for atom in types)
    if any(isinstance(atom, Handle) and atom.origin is None for atom in typed):
        value = tuple(atom for atom in value if atom != ANYTHING)
    return union(value, typed)


def _of_type(frame: Frame, atom: Atom) -> Value:
    if isinstance(atom, Class):
        return frame.read((atom, "instances"))
    if isinstance(atom, Unread):
        return (atom,)
    if not isinstance(atom, External):
        return ()
    name = atom.name.rpartition(".")[2]
    kind = frameworks.store_kind(atom.name)
    if signatures.is_chromadb(atom.name) and ".types." not in atom.name:
        if name in _CLIENT_TYPES:
            kind = "Client"
        elif name in ("Collection", "AsyncCollection"):
            kind = "Collection"
    if kind is None:
        return ()
    return (Handle(kind, "unknown", None, None, is_async=name.startswith("Async")),)

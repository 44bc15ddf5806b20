"""Shows an abstract value as ordinary Python data, with markers for the parts not known."""

from dataclasses import dataclass

from chroma_lint.flow.values import Atom, Box, Const, Unknown, Value

_DEEPEST = 30


@dataclass(frozen=True, eq=False)
class Opaque:
    """One value that is not known, or not plain data: `value` has its alternatives."""

    value: Value = ()

    @property
    def is_text(self) -> bool:
        return bool(self.value) and all(
            atom.is_text if isinstance(atom, Unknown) else getattr(atom, "type", None) is str
            for atom in self.value
        )


@dataclass(frozen=True, eq=False)
class More:
    """Zero or more further items like `each`. In a dict it is the key, and `each` the value."""

    each: object


def literal(value: Value) -> object:
    """Return scalars, lists, tuples, sets and dicts. Anything with alternatives is `Opaque`."""
    return _literal(value, ())


def alternatives(value: Value) -> list[object]:
    """Return each thing that a value may be. Not all of them need be possible at one place."""
    return [literal((atom,)) for atom in value] or [Opaque()]


def _literal(value: Value, enclosing: tuple[Atom, ...]) -> object:
    atom = value[0] if len(value) == 1 else None
    if isinstance(atom, Const):
        return atom.value
    if (
        not isinstance(atom, Box)
        or atom.is_changed
        or atom in enclosing
        or len(enclosing) > _DEEPEST
        or atom.kind not in ("list", "tuple", "set", "dict")
    ):
        return Opaque(value)
    inside = (*enclosing, atom)
    slots: dict[object, object] = {key: _literal(v, inside) for key, v in atom.slots.items()}
    if atom.is_open:
        more = More(_literal(atom.rest, inside))
        slots[more] = more.each if atom.kind == "dict" else more
    if atom.kind == "dict":
        return slots
    items = list(slots.values())
    if atom.kind == "set":
        return {Opaque() if isinstance(item, list | dict | set | tuple) else item for item in items}
    return items if atom.kind == "list" else tuple(items)

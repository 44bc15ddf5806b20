"""Reads which distance a call that creates a collection asks for."""

from chroma_lint.flow.values import NONE, Box, Value, constant
from chroma_lint.flow.world import Event

KEY = "hnsw:space"
UNSURE = "?"


def plain_dict(value: Value) -> Box | None:
    """Return a dict whose keys are all known."""
    box = value[0] if len(value) == 1 else None
    is_dict = isinstance(box, Box) and box.kind == "dict"
    return box if isinstance(box, Box) and is_dict and not (box.is_open or box.is_changed) else None


def argument(event: Event, name: str) -> Value:
    return event.arguments[name].value if name in event.arguments else NONE


def entry(value: Value, key: str) -> Value | None:
    """Return a dict's entry: NONE if there is no dict or no such key, None if that is unknown."""
    if value == NONE:
        return NONE
    box = plain_dict(value)
    return box.slots.get(key, NONE) if box else None


def in_configuration(configuration: Value) -> str | None:
    indexes = (entry(configuration, index) for index in ("hnsw", "spann"))
    spaces = (_space(entry(index, "space")) if index else UNSURE for index in indexes)
    return next(filter(None, spaces), None)


def requested(event: Event) -> str | None:
    """Return the space that a creation names, UNSURE, or None if it surely names none."""
    if event.is_open or argument(event, "schema") != NONE:
        return UNSURE
    configuration = argument(event, "configuration")
    if entry(configuration, "embedding_function") != NONE:
        return UNSURE
    return in_configuration(configuration) or _space(entry(argument(event, "metadata"), KEY))


def effective(event: Event) -> str:
    """Return the space of a new collection, or UNSURE. An embedding function may choose it."""
    default = "l2" if argument(event, "embedding_function") == NONE else UNSURE
    return requested(event) or default


def _space(value: Value | None) -> str | None:
    known = constant(value or ())
    return None if value == NONE else str(known.value) if known else UNSURE

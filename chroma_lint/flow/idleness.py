"""Reads a survey for the functions that need no exact run of their own."""

from collections.abc import Collection, Iterable

from chroma_lint.flow.relevance import CONSTRUCTORS
from chroma_lint.flow.values import Awaitable, Box, External, Handle, Product
from chroma_lint.flow.world import Frame, World
from chroma_lint.syntax import nodes


def idle_functions(world: World, reported: Collection[str]) -> set[nodes.Scope]:
    """Return the functions that cannot affect a finding in these files, nor call one that can."""
    frames = [frame for contexts in world.contexts.values() for frame in contexts.values()]
    callers: dict[Frame, list[Frame]] = {}
    for frame in frames:
        for _, callee in frame.callees:
            callers.setdefault(callee, []).append(frame)
    changers = {frame for frame in frames if _changes_state(frame)}
    busy = _with_callers([*changers, *filter(_meets_chroma, frames)], callers)
    needed = _with_callers(
        (f for f in busy if f.unit.path in reported or f in changers or _may_affect_others(f)),
        callers,
    )
    scopes: set[nodes.Scope] = {f.scope for f in frames if isinstance(f.scope, nodes.Function)}
    return scopes - {frame.scope for frame in needed}


def _with_callers(frames: Iterable[Frame], callers: dict[Frame, list[Frame]]) -> set[Frame]:
    found = set(frames)
    pending = list(found)
    while pending:
        frame = pending.pop()
        fresh = {*callers.get(frame, ()), frame.parent or frame} - found
        found |= fresh
        pending += fresh
    return found


def _changes_state(frame: Frame) -> bool:
    scope = frame.scope
    if not isinstance(scope, nodes.Function):
        return False
    # In `self.mode = mode` the name is a local one as well. A constructor's object is new.
    attributes = () if scope.name in CONSTRUCTORS else frame.unit.module.attributes
    if any(name not in scope.binds or name in attributes for name in scope.changes):
        return True
    shared = frame.world.arguments
    return bool(shared) and any(
        type(atom) is Box and atom in shared and atom not in frame.boxes.values()
        for value in frame.values.values()
        for atom in value
    )


def _meets_chroma(frame: Frame) -> bool:
    return any(
        isinstance(atom, Handle | Product | Awaitable)
        or (isinstance(atom, External) and "hroma" in atom.name)
        for value in frame.values.values()
        for atom in value
    )


def _may_affect_others(frame: Frame) -> bool:
    """A function that only calls a collection with data of its own matters to its file alone."""
    if any(not event.api.startswith("Collection.") for event in frame.events.values()):
        return True
    own = set(frame.boxes.values())
    return any(
        (type(atom) is Box and atom not in own)
        or (type(atom) is Product and atom.frame is not frame)
        or type(atom) is Awaitable
        for value in frame.values.values()
        for atom in value
    )

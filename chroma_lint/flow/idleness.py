"""Finds the functions that need no run of their own, since no finding can depend on it."""

from collections.abc import Iterable, Iterator

from chroma_lint.flow.functions import fixture_name
from chroma_lint.flow.names import binds
from chroma_lint.flow.relevance import CONSTRUCTORS
from chroma_lint.flow.values import (
    Atom,
    Awaitable,
    Box,
    Const,
    External,
    Func,
    Handle,
    Product,
    Unknown,
)
from chroma_lint.flow.world import Frame, Unit, World
from chroma_lint.project.imports import WEB_STATE
from chroma_lint.syntax import nodes


def is_dead_end(func: Func) -> bool:
    """Tell, without running it, a function that nothing uses and that uses none of the project.

    In a file that is only read for context, such a function cannot matter.
    """
    node, home = func
    world, unit = home.world, home.unit
    if unit.path in world.reported or home.parent is not None or home.star_imports:
        return False
    text = unit.text(node)
    if any(sign in text for sign in ("import", *WEB_STATE)) or _assigns_outside(node, unit):
        return False
    is_injected = node.name.startswith("test") or fixture_name(node)
    own = (name for name in node.mentions if binds(home.scope, name) or name in unit.module.shared)
    values = (world.cells.get((home, name)) for name in own)
    return (
        not is_injected
        and all(value and all(map(_leads_nowhere, value)) for value in values)
        and node.name not in unit.mentions
        and not world.index.users(unit.path, [node.name])
    )


def _leads_nowhere(atom: Atom) -> bool:
    if isinstance(atom, External):
        return "hroma" not in atom.name
    return type(atom) in (Const, Unknown) or (type(atom) is Handle and atom.kind == "Collection")


def idle_functions(world: World) -> set[nodes.Scope]:
    """Read a survey for the functions that cannot affect a finding, nor call one that can."""
    frames = [frame for contexts in world.contexts.values() for frame in contexts.values()]
    callers: dict[Frame, list[Frame]] = {}
    for frame in frames:
        for _, callee in frame.callees:
            callers.setdefault(callee, []).append(frame)
    changers = {frame for frame in frames if _changes_state(frame)}
    busy = _with_callers([*changers, *filter(_meets_chroma, frames)], callers)
    needed = _with_callers(
        (
            f
            for f in busy
            if f.unit.path in world.reported or f in changers or _may_affect_others(f)
        ),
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


def _assigns_outside(function: nodes.Function, unit: Unit) -> bool:
    # In `self.mode = mode` the name is a local one as well. A constructor's object is new.
    attributes = () if function.name in CONSTRUCTORS else unit.module.attributes
    return any(name not in function.binds or name in attributes for name in function.changes)


def _atoms(frame: Frame) -> Iterator[Atom]:
    return (atom for value in frame.values.values() for atom in value)


def _changes_state(frame: Frame) -> bool:
    scope = frame.scope
    if not isinstance(scope, nodes.Function):
        return False
    if _assigns_outside(scope, frame.unit):
        return True
    shared = frame.world.arguments
    return bool(shared) and any(
        type(atom) is Box and atom in shared and atom not in frame.boxes.values()
        for atom in _atoms(frame)
    )


def _meets_chroma(frame: Frame) -> bool:
    return any(
        isinstance(atom, Handle | Product | Awaitable)
        or (isinstance(atom, External) and "hroma" in atom.name)
        for atom in _atoms(frame)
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
        for atom in _atoms(frame)
    )

"""Decides which calls share a frame, and which constructions share an instance.

Telling everything apart multiplies the work without end, so only what can change a finding is
told apart: Chroma values always, and plain data in the functions that build or hand out clients.
"""

from collections.abc import Callable, Hashable, Iterable

from chroma_lint.flow.values import (
    Atom,
    Box,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Method,
    Partial,
    Product,
    Value,
    accumulate,
)
from chroma_lint.flow.world import Frame, World

# Past these many frames of one function, calls share: first those that differ only in plain
# data, then those with the same deployments.
_EXACT_CONTEXTS = 6
_CHROMA_CONTEXTS = 40
_NOTHING = frozenset([None])

# What tells one atom from another in a context; None for an atom that makes no difference.
Identity = Callable[[World, Atom], Hashable]


def frame_for(func: Func, params: dict[str, Value]) -> Frame:
    world = func.parent.world
    frames = world.contexts.setdefault(func.node, {})
    levels = ((_exact, _EXACT_CONTEXTS), (_chroma_part, _CHROMA_CONTEXTS), (_deployment, None))
    for identity, most in levels if func.node in world.providers else levels[1:]:
        key = (most, func.parent if most else None, *_key(world, params.values(), identity))
        frame = frames.get(key)
        if frame is None and (most is None or len(frames) < most):
            frame = frames[key] = Frame(world, func.parent.unit, func.node, func.parent)
        if frame is not None:
            break
    assert frame is not None
    for name, value in params.items():
        old = frame.params.get(name)
        new = frame.params[name] = accumulate(old or (), value)
        if frame.has_run and new is not old:
            world.stale[frame] = None
    return frame


def instance_context(world: World, cls: Class | None, arguments: list[Value]) -> Hashable:
    """Return what tells apart the instances that are built at one place."""
    identity = _shallow if cls and cls.body.unit.uses_chroma else _chroma_part_shallow
    return _key(world, arguments, identity)


def note_provider(frame: Frame, value: Value, holder: Atom | None = None) -> None:
    """Note a function that returns or stores something of Chroma's, and where it is stored."""
    world = frame.world
    if any(_chroma_part(world, atom) is not None for atom in value):
        world.providers.add(frame.scope)
        if isinstance(holder, Instance):
            world.holders.add(holder.cls)


def _key(world: World, values: Iterable[Value], identity: Identity) -> tuple[Hashable, ...]:
    return tuple(
        [frozenset([identity(world, atom) for atom in value]) - _NOTHING for value in values]
    )


def _chroma_part(world: World, atom: Atom) -> Hashable:
    if isinstance(atom, Const):
        return None
    if isinstance(atom, Handle):
        return atom.kind, atom.deployment, atom.origin
    if isinstance(atom, Instance):
        return atom if atom.cls in world.holders else None
    if isinstance(atom, Box):
        return frozenset(a.deployment for a in atom.every if isinstance(a, Handle)) or None
    if isinstance(atom, Method):
        return _chroma_part(world, atom.receiver)
    if isinstance(atom, Product) and atom.api == "chromadb.Settings":
        return atom.site
    return None


def _exact(world: World, atom: Atom) -> Hashable:
    if isinstance(atom, Const | Class | External | Func | Instance):
        return atom
    if isinstance(atom, Partial):
        return _exact(world, atom.target)
    return _chroma_part(world, atom) or (atom.site if isinstance(atom, Box) else None)


def _deployment(world: World, atom: Atom) -> Hashable:
    return atom.deployment if isinstance(atom, Handle) else None


# An instance's context must not hold other instances whole, or there would be no end to them.
def _chroma_part_shallow(world: World, atom: Atom) -> Hashable:
    part = _chroma_part(world, atom)
    return part.node if isinstance(part, Instance) else part


def _shallow(world: World, atom: Atom) -> Hashable:
    if isinstance(atom, Instance):
        return atom.node
    return atom if isinstance(atom, Const) else _chroma_part_shallow(world, atom)

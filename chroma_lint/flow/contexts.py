"""Decides which calls share a frame, and which constructions share an instance.

Telling everything apart multiplies the work without end, so only what can change a finding is
told apart: Chroma values always, and plain data in the functions that build or hand out clients.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator

from chroma_lint.flow.values import (
    Atom,
    Awaitable,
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
from chroma_lint.syntax import nodes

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
    frame = None
    for key, most in _keys(func, params):
        frame = frames.get(key)
        if frame is None and (most is None or len(frames) < most):
            frame = frames[key] = Frame(world, func.parent.unit, func.node, func.parent)
        if frame is not None:
            break
    assert frame is not None
    for name, value in params.items():
        old = frame.params.get(name)
        new = frame.params[name] = accumulate(old or (), value)
        if frame.has_run and world.is_news(old or (), new):
            world.stale[frame] = None
    return frame


def _keys(func: Func, params: dict[str, Value]) -> Iterator[tuple[Hashable, int | None]]:
    """Yield ever coarser keys for a call, each with the count of frames at which it is full."""
    world, values = func.parent.world, params.values()
    if world.is_survey:
        yield func.parent, None
    if func.node in world.relevance.providers:
        yield ("exact", func.parent, _key(world, values, _exact)), _EXACT_CONTEXTS
    yield (func.parent, _key(world, values, _chroma_part)), _CHROMA_CONTEXTS
    yield _key(world, values, _deployment), None


def instance_context(world: World, cls: Class | None, arguments: list[Value]) -> Hashable:
    """Return what tells apart the instances that are built at one place."""
    identity = _shallow if cls and cls.body.unit.uses_chroma else _chroma_part_shallow
    return None if world.is_survey else _key(world, arguments, identity)


def is_chroma(atom: Atom) -> bool:
    """Tell Chroma's own objects, and containers of them, from the project's."""
    if isinstance(atom, Box):
        inner = (
            a for held in atom.every for a in (held.every if isinstance(held, Box) else (held,))
        )
        return any(isinstance(a, Handle) for a in inner)
    if isinstance(atom, Method):
        return isinstance(atom.receiver, Handle)
    if isinstance(atom, Product):
        return atom.api.startswith("chromadb.") or _has_embeddings(atom)
    return isinstance(atom, Handle | Awaitable)


def _has_embeddings(result: Product) -> bool:
    """Following every result costs many more files; those with arrays in them are few."""
    if result.path:
        return result.path[0] == "embeddings"
    call = result.site.unit.text(result.site.node)
    return result.api == "Collection.peek" or '"embeddings"' in call or "'embeddings'" in call


def holds_chroma(world: World, value: Value) -> bool:
    """Tell the project's objects that hold Chroma's, and what gives such objects."""
    return any(
        (isinstance(atom, Instance) and _holds(world, atom.cls))
        or (isinstance(atom, Func) and atom.node in world.relevance.providers)
        or (isinstance(atom, Class) and _holds(world, atom))
        for atom in value
    )


def _holds(world: World, cls: Class | None) -> bool:
    return (cls.body.scope if cls else None) in world.relevance.holders


def note_return(frame: Frame, value: Value) -> None:
    world = frame.world
    if any(_chroma_part(world, atom) is not None for atom in value):
        world.relevance.providers.add(frame.scope)
    if any(isinstance(atom, Product) for atom in value):  # such as what `query` returned
        world.relevance.names.add(frame.scope.name)
    if any(map(is_chroma, value)) and frame.func is not None:
        world.relevance.want_callers(frame.func)
        if frame.parent and isinstance(frame.parent.scope, nodes.Class):
            world.relevance.members.add(frame.scope.name)


def note_attribute(frame: Frame, owner: Atom, name: str, value: Value) -> None:
    world = frame.world
    cls = owner.cls if isinstance(owner, Instance) else owner
    if any(_chroma_part(world, atom) is not None for atom in value):
        world.relevance.providers.add(frame.scope)
        world.relevance.holders.add(cls.body.scope if isinstance(cls, Class) else None)
    if any(map(is_chroma, value)):
        world.relevance.names.add(name)
        world.relevance.members.add(name)
        if isinstance(cls, Class):
            world.relevance.export(cls.body.unit.path, cls.body.scope.name)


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
        return atom if _holds(world, atom.cls) else None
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

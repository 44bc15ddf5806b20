"""Reads a survey: which further files to parse, and which functions need no exact run."""

from chroma_lint.flow import frameworks, signatures
from chroma_lint.flow.contexts import holds_chroma, is_chroma
from chroma_lint.flow.functions import fixture_name
from chroma_lint.flow.values import (
    Atom,
    Awaitable,
    Class,
    External,
    Func,
    Handle,
    Injected,
    ModuleRef,
    Partial,
    Product,
    Unread,
    Value,
)
from chroma_lint.flow.world import Frame, World
from chroma_lint.syntax import nodes

_SHORT_ENOUGH = 12_000  # bytes; a longer file is not parsed on the chance of a constant


def widen(world: World) -> list[str]:
    """Learn from the last round, and return the files that it showed to matter."""
    relevance, index = world.relevance, world.index
    _want_conditions(world)
    relevance.files.update(
        (path, None) for path in relevance.maybe_files if len(index.content(path)) < _SHORT_ENOUGH
    )
    relevance.maybe_files.clear()
    # A base class matters if its methods use what a subclass holds.
    uses = [f"self.{name}".encode() for name in relevance.members]
    for scope in relevance.holders:
        for body in world.contexts.get(scope, {}).values() if scope else ():
            for base in world.cells.get((Class(body), "bases"), ()):
                if isinstance(base, Unread) and base.kind == "file":
                    content = index.content(str(base.subject))
                    if len(content) < _SHORT_ENOUGH or any(use in content for use in uses):
                        relevance.want((base,))
    members = {f".{name}" for name in relevance.members}
    for path, value in world.passed_to_unread.items():
        is_direct = any(is_chroma(atom) for atom in value)
        if is_direct or (holds_chroma(world, value) and index.says(path, members)):
            relevance.files[path] = None
    for path, home in world.modules.items():
        carriers, holders = set(relevance.exports.get(path, ())), set()
        for name, value in _exports(home, set()).items():
            if any(_carries(world, atom) for atom in value):
                relevance.export(path, name)
                carriers.add(name)
                fixtures = (fixture_name(atom.node) for atom in value if isinstance(atom, Func))
                carriers.update(filter(None, fixtures))
            elif holds_chroma(world, value):
                holders.add(name)
        relevance.names |= carriers
        relevance.files.update(dict.fromkeys(index.users(path, carriers)))
        # Much code uses an object that holds a collection; little takes the collection out.
        users = index.users(path, holders)
        relevance.files.update((user, None) for user in users if index.says(user, members))
    if world.shares_state:
        relevance.files.update(dict.fromkeys(index.mentioning(("app.state.", "session_state."))))
    return sorted(path for path in relevance.files if path not in world.units)


def idle_functions(world: World) -> set[nodes.Scope]:
    """Return the functions that neither meet Chroma nor change anything, and call none that do."""
    frames = [frame for contexts in world.contexts.values() for frame in contexts.values()]
    callers: dict[Frame, list[Frame]] = {}
    for frame in frames:
        for _, callee in frame.callees:
            callers.setdefault(callee, []).append(frame)
    pending = [frame for frame in frames if _is_busy(frame)]
    busy = set(pending)
    while pending:
        frame = pending.pop()
        fresh = {*callers.get(frame, ()), frame.parent or frame} - busy
        busy |= fresh
        pending += fresh
    scopes: set[nodes.Scope] = {f.scope for f in frames if isinstance(f.scope, nodes.Function)}
    return scopes - {frame.scope for frame in busy}


def _is_busy(frame: Frame) -> bool:
    scope = frame.scope
    if isinstance(scope, nodes.Function) and not set(scope.changes) <= set(scope.binds):
        return True
    return any(
        isinstance(atom, Handle | Product | Awaitable)
        or (isinstance(atom, External) and "hroma" in atom.name)
        for value in frame.values.values()
        for atom in value
    )


def _want_conditions(world: World) -> None:
    """Conditions matter where a client is chosen, and on the way to a Cloud-only call."""
    frames = [*world.modules.values(), *(f for c in world.contexts.values() for f in c.values())]
    needs_cloud = {
        frame
        for frame in frames
        for event in frame.events.values()
        if event.api.rpartition(".")[2] in signatures.CLOUD_ONLY_METHODS
    }
    for frame in frames:
        if frame in needs_cloud and frame.func is not None:
            world.relevance.want_callers(frame.func)
        if not frame.tested:
            continue
        if frame in needs_cloud or any(callee in needs_cloud for _, callee in frame.callees):
            world.relevance.want(frame.tested)
        elif frame.scope in world.relevance.builders:
            world.relevance.consider(frame.tested)


def _carries(world: World, atom: Atom) -> bool:
    if isinstance(atom, External):
        return signatures.is_chromadb(atom.name) or bool(frameworks.store_kind(atom.name))
    if isinstance(atom, Partial):
        return _carries(world, atom.target)
    if isinstance(atom, Injected):
        return any(_carries(world, provider) for provider in atom.provider)
    if isinstance(atom, Func):
        return atom.node.name in world.relevance.exports.get(atom.parent.unit.path, ())
    if isinstance(atom, Class):
        return atom.body.scope.name in world.relevance.exports.get(atom.body.unit.path, ())
    return is_chroma(atom)


def _exports(home: Frame, seen: set[Frame]) -> dict[str, Value]:
    world = home.world
    seen.add(home)
    exports = {}
    for atom in home.star_imports:
        path = world.index.file(atom.base) if isinstance(atom, ModuleRef) else None
        other = world.modules.get(path or "")
        if other is not None and other not in seen:
            exports.update(_exports(other, seen))
    for name in (*home.scope.binds, *home.unit.module.shared):
        exports[name] = world.cells.get((home, name), ())
    return exports

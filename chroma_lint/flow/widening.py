"""Reads a survey for the further files to parse."""

from chroma_lint.flow import frameworks, signatures
from chroma_lint.flow.contexts import holds_chroma, is_chroma
from chroma_lint.flow.functions import fixture_name
from chroma_lint.flow.values import (
    Atom,
    Box,
    Class,
    External,
    Func,
    Injected,
    ModuleRef,
    Partial,
    Unread,
    Value,
)
from chroma_lint.flow.world import Frame, World
from chroma_lint.project.imports import WEB_STATE

_SHORT_ENOUGH = 12_000  # bytes; a longer file is not parsed on the chance of a constant


def widen(world: World) -> list[str]:
    """Learn from the last round, and return the files that it showed to matter."""
    relevance, index, contents = world.relevance, world.index, world.index.contents
    _want_conditions(world)
    relevance.files.update(
        (path, None) for path in relevance.maybe_files if contents.is_shorter(path, _SHORT_ENOUGH)
    )
    relevance.maybe_files.clear()
    # A base class matters if its methods use what a subclass holds.
    uses = tuple(f"self.{name}" for name in sorted(relevance.members))
    for scope in relevance.holders:
        for body in world.contexts.get(scope, {}).values() if scope else ():
            for base in world.cells.get((Class(body), "bases"), ()):
                if isinstance(base, Unread) and base.kind == "file":
                    file = str(base.subject)
                    if contents.is_shorter(file, _SHORT_ENOUGH) or contents.has_text(file, uses):
                        relevance.want((base,))
    members = frozenset(f".{name}" for name in relevance.members)
    for path, value in world.passed_to_unread.items():
        is_direct = any(is_chroma(atom) for atom in value)
        if is_direct or (holds_chroma(world, value) and contents.takes(path, members)):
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
            elif given := [atom for atom in value if type(atom) is Box and atom in world.arguments]:
                relevance.names.add(name)  # any function that has it may change it
                if not all(box.slots for box in given):  # an empty one is filled somewhere
                    carriers.add(name)
        relevance.names |= carriers
        relevance.files.update(dict.fromkeys(index.users(path, carriers)))
        # Much code uses an object that holds a collection; little takes the collection out.
        users = index.users(path, holders)
        relevance.files.update((user, None) for user in users if contents.takes(user, members))
    if world.shares_state:
        relevance.files.update(dict.fromkeys(index.mentioning(WEB_STATE)))
    return sorted(path for path in relevance.files if path not in world.units)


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

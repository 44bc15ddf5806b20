"""Chooses which further files to parse, from the names that carry Chroma values.

A file matters if it imports a parsed file and names something there that leads to Chroma, or if
a Chroma value is passed into it, or if it holds a constant or a base class that Chroma code uses.
"""

from chroma_lint.flow import frameworks, signatures
from chroma_lint.flow.functions import fixture_name
from chroma_lint.flow.objects import lineage
from chroma_lint.flow.values import (
    Atom,
    Awaitable,
    Box,
    Class,
    External,
    Func,
    Handle,
    Injected,
    Instance,
    Method,
    ModuleRef,
    Partial,
    Product,
    Value,
)
from chroma_lint.flow.world import Frame, World

# How many of the project's objects may lie between a name and Chroma: `app.store.collection`.
# Without a limit, one store inside a framework's main class would bring in all of its files.
_MOST_HOLDERS = 2


class _Distances:
    """Tells whether an atom leads to Chroma through a given number of holders."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.known: dict[tuple[Atom, int], bool] = {}
        self.members: dict[object, dict[str, Value]] = {}
        for key, value in world.cells.items():
            if isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], str):
                self.members.setdefault(key[0], {})[key[1]] = value

    def leads(self, value: Value, holders: int = _MOST_HOLDERS) -> bool:
        for atom in value:
            if (atom, holders) not in self.known:
                self.known[atom, holders] = False  # for cycles
                self.known[atom, holders] = self._leads(atom, holders)
            if self.known[atom, holders]:
                return True
        return False

    def _through(self, owner: object, holders: int) -> bool:
        return any(self.leads(value, holders) for value in self.members.get(owner, {}).values())

    def _leads(self, atom: Atom, holders: int) -> bool:
        world = self.world
        if isinstance(atom, Handle | Awaitable):
            return True
        if isinstance(atom, Product):
            return not atom.path
        if isinstance(atom, External):
            return signatures.is_chromadb(atom.name) or bool(frameworks.store_kind(atom.name))
        if isinstance(atom, Box):
            return self.leads(atom.every, holders)
        if isinstance(atom, Method):
            return self.leads((atom.receiver,), holders)
        if isinstance(atom, Partial):
            return self.leads((atom.target,), holders)
        if isinstance(atom, Injected):
            return self.leads(atom.provider, holders)
        if isinstance(atom, Func):
            return any(
                self.leads(world.cells.get((frame, "return"), ()), holders) or _needs_cloud(frame)
                for frame in world.contexts.get(atom.node, {}).values()
            )
        if holders == 0:
            return False
        if isinstance(atom, ModuleRef):
            return self._through(world.modules.get(world.index.file(atom.base) or ""), holders - 1)
        if isinstance(atom, Instance):
            return self._through(atom, holders - 1) or self._on_class(atom.cls, holders - 1)
        if isinstance(atom, Class):
            instances = world.cells.get((atom, "instances"), ())
            own = tuple(a for a in instances if isinstance(a, Instance) and a.cls == atom)
            return self._on_class(atom, holders - 1) or self.leads(own, holders)
        return False

    def _on_class(self, cls: Atom | None, holders: int) -> bool:
        order = (
            lineage(lambda key: self.world.cells.get(key, ()), cls)
            if isinstance(cls, Class)
            else []
        )
        return any(
            self._through(base.body, holders) if isinstance(base, Class) else self.leads((base,))
            for base in order
        )


def _needs_cloud(frame: Frame) -> bool:
    return any(
        event.api.rpartition(".")[2] in signatures.CLOUD_ONLY_METHODS
        for event in frame.events.values()
    )


def files_to_add(world: World) -> list[str]:
    distances = _Distances(world)
    index = world.index
    wanted = world.wanted
    for path, value in world.passed_to_unread.items():
        if distances.leads(value, _MOST_HOLDERS - 1):
            wanted[path] = None
    frames = [*world.modules.values(), *(f for c in world.contexts.values() for f in c.values())]
    guarded = {frame for frame in frames if _needs_cloud(frame)}
    for frame in frames:
        if frame in guarded or any(callee in guarded for _, callee in frame.callees):
            world.want(frame.tested)
        cls = Class(frame)
        if (bases := world.cells.get((cls, "bases"))) and distances.leads((cls,), 1):
            world.want(bases)
    for path, home in world.modules.items():
        carriers = set()
        for name, value in _exports(distances, home, set()).items():
            if distances.leads(value):
                carriers.add(name)
                carriers.update(
                    fixture_name(atom.node) or name for atom in value if isinstance(atom, Func)
                )
        if carriers:
            wanted.update(dict.fromkeys(index.users(path, carriers)))
    if distances.leads(
        tuple(a for v in distances.members.get("shared state", {}).values() for a in v)
    ):
        wanted.update(dict.fromkeys(index.mentioning(("app.state.", "session_state."))))
    return sorted(path for path in wanted if path not in world.units)


def _exports(distances: _Distances, home: Frame, seen: set[Frame]) -> dict[str, Value]:
    seen.add(home)
    exports = {}
    for atom in home.star_imports:
        path = home.world.index.file(atom.base) if isinstance(atom, ModuleRef) else None
        other = home.world.modules.get(path or "")
        if other is not None and other not in seen:
            exports.update(_exports(distances, other, seen))
    exports.update(distances.members.get(home, {}))
    exports.pop("*", None)
    return exports

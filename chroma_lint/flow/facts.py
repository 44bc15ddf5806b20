"""What the analysis found, merged over every context in which the code runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from chroma_lint.flow.values import UNKNOWN, Handle, Product, Site, Value, join, union
from chroma_lint.flow.world import Event, Frame, Passed, Unit, World
from chroma_lint.syntax import nodes


class Use(NamedTuple):
    """One context in which a call runs."""

    frame: Frame
    event: Event


@dataclass(eq=False)
class ApiCall:
    """A call into Chroma or a framework's store.

    `api` is "chromadb.PersistentClient", "Client.get_collection", "Collection.query",
    "Schema.create_index", "langchain_chroma.__init__", "langchain_chroma.persist" and so on.
    `node` is the call that runs it: for `to_thread(docs.fork, name)` that is the `to_thread`.
    """

    api: str
    unit: Unit
    node: nodes.Node
    method: Site | None  # where the method was looked up; None for a function or a class
    uses: list[Use] = field(default_factory=list)

    @property
    def site(self) -> Site:
        return Site(self.unit, self.node)

    @property
    def is_direct(self) -> bool:
        """Tell whether it is written as `receiver.method(...)`."""
        return (
            isinstance(self.node, nodes.Call)
            and self.method is not None
            and self.method.node is self.node.func
            and isinstance(self.node.func, nodes.Attribute)
        )

    @property
    def name_span(self) -> tuple[int, int]:
        """Return where findings on it sit: on the name of the method, function or class."""
        node = self.node.func if isinstance(self.node, nodes.Call) else self.node
        if self.method is not None and self.method.unit is self.unit:
            node = self.method.node
        return (node.name_start if isinstance(node, nodes.Attribute) else node.start), node.end

    @property
    def receivers(self) -> list[Handle]:
        found = (use.event.receiver for use in self.uses)
        return list(dict.fromkeys(atom for atom in found if isinstance(atom, Handle)))

    @property
    def is_open(self) -> bool:
        """Tell whether `*` or `**` may pass arguments that `argument` does not show."""
        return any(use.event.is_open for use in self.uses)

    @property
    def names(self) -> list[str]:
        """Return the parameters that are given, in any context."""
        return list(dict.fromkeys(name for use in self.uses for name in use.event.arguments))

    def argument(self, name: str) -> Passed | None:
        """Return an argument by its parameter's name, however it was passed."""
        given = [use.event.arguments.get(name) for use in self.uses]
        node = next((passed.node for passed in given if passed), None)
        if not any(given):
            return None
        return Passed(join((passed and passed.value) or UNKNOWN for passed in given), node)


class Facts:
    def __init__(self, world: World) -> None:
        self.world = world
        self.units = world.units
        self.callers: dict[Frame, list[tuple[Frame, nodes.Node]]] = {}
        self._frames: dict[Unit, list[Frame]] = {}
        self._calls: dict[Unit, dict[tuple[object, ...], ApiCall]] = {}
        self._values: dict[Unit, dict[nodes.Node, Value]] = {}
        # A frame that its caller's last run no longer called belongs to an outdated context.
        live = list(world.roots)
        for frame in live:
            self._frames.setdefault(frame.unit, []).append(frame)
            for node, callee in frame.callees:
                if callee not in self.callers:
                    live.append(callee)
                self.callers.setdefault(callee, []).append((frame, node))
            for event in frame.events.values():
                calls = self._calls.setdefault(frame.unit, {})
                key = (event.node, event.api, event.method)
                if key not in calls:
                    calls[key] = ApiCall(event.api, frame.unit, event.node, event.method)
                calls[key].uses.append(Use(frame, event))

    def calls(self, unit: Unit) -> list[ApiCall]:
        return list(self._calls.get(unit, {}).values())

    def all_calls(self) -> Iterator[ApiCall]:
        for calls in self._calls.values():
            yield from calls.values()

    def call_at(self, site: Site | None) -> ApiCall | None:
        """Return the call behind a handle's `origin` or `made`, or a product's `site`."""
        return self._by_site.get(site) if site else None

    @cached_property
    def _by_site(self) -> dict[Site, ApiCall]:
        return {call.site: call for call in reversed([*self.all_calls()])}  # the first one wins

    def frames(self, unit: Unit) -> list[Frame]:
        return self._frames.get(unit, [])

    def values(self, unit: Unit) -> dict[nodes.Node, Value]:
        """Return the value of every expression, import alias and class that can be reached."""
        if unit not in self._values:
            merged = self._values[unit] = {}
            for frame in self.frames(unit):
                for node, value in frame.values.items():
                    merged[node] = union(merged[node], value) if node in merged else value
        return self._values[unit]

    def value(self, unit: Unit, node: nodes.Node) -> Value:
        return self.values(unit).get(node) or UNKNOWN

    def changed_fields(self, product: Product) -> Value:
        """Return the names of the fields or keys that are assigned after a product is made."""
        return self.world.cells.get((product, "changed"), ())

    def indexes(self, schema: Product, method: str) -> Value:
        """Return the configs given to a schema's "create_index" or "delete_index"."""
        return self.world.cells.get((schema, method), ())

"""The state of an analysis: files, frames, and the cells through which frames affect each other.

A frame is one function (or module, or class body) in one calling context. Cells only grow, and
a frame runs again whenever a cell that it read grows, so the analysis ends at a fixed point.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from chroma_lint.flow.relevance import Relevance
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Atom,
    Box,
    Class,
    Const,
    Func,
    Site,
    Unread,
    UnreadKind,
    Value,
    accumulate,
    is_plain,
    union,
)
from chroma_lint.flow.variables import Changes, Place, Variables
from chroma_lint.project.imports import ModuleIndex
from chroma_lint.project.sources import Source
from chroma_lint.syntax import nodes

_MOST_RUNS = 500  # of one frame; real code settles in a few, and no code may take for ever
_DEEPEST_CALL = 100  # deeper calls wait their turn instead of running at once


@dataclass(eq=False)
class Unit:
    """A parsed file."""

    path: str
    source: Source
    module: nodes.Module

    @cached_property
    def parents(self) -> dict[nodes.Node, nodes.Node]:
        found: dict[nodes.Node, nodes.Node] = {}
        pending: list[nodes.Node] = [self.module]
        while pending:
            node = pending.pop()
            for child in nodes.children(node):
                found[child] = node
                pending.append(child)
        return found

    @cached_property
    def all_nodes(self) -> list[nodes.Node]:
        return [self.module, *self.parents]

    @cached_property
    def mentions(self) -> set[str]:
        scopes = (node for node in self.all_nodes if isinstance(node, nodes.Scope))
        return {name for scope in scopes for name in scope.mentions}

    @cached_property
    def uses_chroma(self) -> bool:
        return "hroma" in self.source.text

    @cached_property
    def has_computed_globals(self) -> bool:
        return "globals" in self.module.mentions

    def text(self, node: nodes.Node) -> str:
        return self.source.text[node.start : node.end]


class Passed(NamedTuple):
    value: Value
    node: nodes.Arg | None = None  # None when it came through `*`, `**` or a partial


@dataclass(slots=True)
class Invocation:
    """A call on its way to whatever is being called."""

    frame: Frame
    node: nodes.Node
    args: list[Passed]
    keywords: dict[str, Passed]
    more_args: Value | None = None  # from a `*` of unknown length
    more_keywords: Value | None = None  # from a `**` with unknown keys
    method_name: str = ""  # as written, for a callee of which nothing else is known

    @property
    def site(self) -> Site:
        return Site(self.frame.unit, self.node)

    def values(self) -> list[Value]:
        given = [passed.value for passed in (*self.args, *self.keywords.values())]
        return [*given, self.more_args or (), self.more_keywords or ()]

    def argument(self, position: int, name: str = "") -> Value:
        if name in self.keywords:
            return self.keywords[name].value
        return self.args[position].value if position < len(self.args) else ()

    def with_args(self, *values: Value) -> Invocation:
        """Return another call from the same place."""
        return Invocation(self.frame, self.node, [Passed(value) for value in values], {})


class Event(NamedTuple):
    """A call into Chroma or a framework, as one frame saw it."""

    api: str
    node: nodes.Node
    method: Site | None
    receiver: Atom | None
    arguments: dict[str, Passed]
    is_open: bool
    result: Value


class Frame:
    def __init__(self, world: World, unit: Unit, scope: nodes.Scope, parent: Frame | None) -> None:
        self.world = world
        self.unit = unit
        self.scope = scope
        self.parent = parent
        self.params: dict[str, Value] = {}
        self.boxes: dict[Hashable, Box] = {}
        self.star_imports: Value = ()
        self.loop_names: dict[str, Value] = {}  # comprehension variables, for the lambdas inside
        self.has_closures = not isinstance(scope, nodes.Function)
        self.is_running = False
        self.has_run = False
        self.runs = 0
        self.may_write: dict[Place, Value] = {}  # globals and nonlocals, through callees too
        self.did_write: dict[Place, Value] = {}  # places that every return leaves assigned
        self.start()

    def start(self) -> None:
        """Forget what belongs to one run."""
        self.variables = Variables()
        self.values: dict[nodes.Node, Value] = {}
        self.events: dict[Hashable, Event] = {}
        self.callees: dict[tuple[nodes.Node, Frame], None] = {}
        self.exits: list[dict[Place, Value]] = []
        self.loops: list[tuple[int, list[Changes], list[Changes]]] = []  # mark, breaks, continues
        self.unpublished: dict[Place, Value] = {}
        self.tested: Value = ()  # what was passed over that its conditions depend on

    @property
    def func(self) -> Func | None:
        if isinstance(self.scope, nodes.Function) and self.parent is not None:
            return Func(self.scope, self.parent)
        return None

    def read(self, key: Hashable) -> Value:
        world = self.world
        if (readers := world.readers.get(key)) is None:
            world.readers[key] = {self: None}
        else:
            readers[self] = None
        return world.cells.get(key, ())

    def with_other_writers(self, value: Value, name: str, unit: Unit | None = None) -> Value:
        """Add doubt to an attribute, or a unit's global, that skipped code may change."""
        if all(not isinstance(atom, Const | Box) for atom in value):
            return value
        world = self.world
        for home, scope in world.assigners.get(name, ()):
            if unit in (None, home) and scope not in world.relevance.functions:
                return union(value, world.unread("attribute", name))
        return value

    def publish(self) -> None:
        """Let other frames see the places assigned so far; overwritten values never show."""
        if self.unpublished:
            for place, value in self.unpublished.items():
                self.world.write(place, value)
            self.unpublished.clear()


@dataclass(eq=False)
class World:
    index: ModuleIndex
    # These three are passed in because what they do calls back into the lower modules.
    execute: Callable[[Frame], None]
    call: Callable[[Value, Invocation], Value]
    attribute: Callable[[Frame, Value, str, nodes.Node], Value]
    relevance: Relevance
    is_survey: bool
    reported: Collection[str]  # the other files are only read for context
    units: dict[str, Unit] = field(default_factory=dict)
    modules: dict[str, Frame] = field(default_factory=dict)
    contexts: dict[nodes.Scope, dict[Hashable, Frame]] = field(default_factory=dict)
    functions: dict[Func, None] = field(default_factory=dict)
    roots: dict[Frame, None] = field(default_factory=dict)  # frames that outside code may start
    cells: dict[Hashable, Value] = field(default_factory=dict)
    readers: dict[Hashable, dict[Frame, None]] = field(default_factory=dict)
    passed_to_unread: dict[str, Value] = field(default_factory=dict)
    assigners: dict[str, list[tuple[Unit, nodes.Scope]]] = field(default_factory=dict)  # by name
    assigned_attributes: set[str] = field(default_factory=set)
    arguments: set[Box] = field(default_factory=set)  # the containers that are given to Chroma
    started: set[Func | Class] = field(default_factory=set)
    undecided: set[nodes.Node] = field(default_factory=set)  # tests taken both ways; see `dormant`
    shares_state: bool = False  # a Chroma value may be kept in a web framework's state

    stale: dict[Frame, None] = field(default_factory=dict)
    depth: int = 0

    def write(self, key: Hashable, value: Value) -> None:
        old = self.cells.get(key, ())
        new = accumulate(old, value)
        if new is not old:
            self.cells[key] = new
            if self.is_news(old, new):
                self.touch(key)

    def is_news(self, old: Value, new: Value) -> bool:
        """A survey decides no conditions, so plain data is not worth running anything again."""
        if not self.is_survey:
            return new is not old
        added = (atom for atom in new if atom not in old)
        return new is not old and any(not is_plain(atom) and atom not in NONE for atom in added)

    def unread(self, kind: UnreadKind, subject: str | Func) -> Value:
        if not self.is_survey:  # nothing more is taken up
            return UNKNOWN
        return self.cells.setdefault(("unread", kind, subject), (Unread(False, kind, subject),))

    def touch(self, key: Hashable) -> None:
        if readers := self.readers.pop(key, None):
            self.stale.update(readers)

    def refresh(self, frame: Frame) -> None:
        """Bring a frame up to date, so that its caller need not run again for it."""
        if frame.is_running or (frame.has_run and frame not in self.stale):
            return
        if self.depth >= _DEEPEST_CALL:
            self.stale[frame] = None
            return
        self.stale.pop(frame, None)
        frame.runs += 1
        if frame.runs > _MOST_RUNS:
            return
        frame.is_running = frame.has_run = True
        self.depth += 1
        self.execute(frame)
        self.depth -= 1
        frame.is_running = False

    def settle(self) -> None:
        while self.stale:
            # Modules last: they are long, and would run again for each function that changed.
            for frame in sorted(self.stale, key=lambda frame: frame.parent is None):
                self.refresh(frame)

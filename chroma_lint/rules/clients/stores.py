"""Tells when two steps of a run concern the same store, or the same collection."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow import names
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import Handle, Site, constant
from chroma_lint.flow.world import Passed, Unit
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.openings import Opening
from chroma_lint.rules.timeline import CREATIONS, REMOVALS, Link, Step, runs
from chroma_lint.syntax import nodes

MEMORY = ("memory",)  # all in-memory clients of a process share one store
_PURE_FUNCTIONS = ("str", "os.fspath", "os.path.join", "Path")


def opening_at(facts: Facts, step: Step) -> Opening | None:
    is_constructor = step.event is not None and step.event.api in openings.CONSTRUCTORS
    return openings.opening(facts, step.event) if step.event and is_constructor else None


def store_key(step: Step, opening: Opening) -> Hashable | None:
    """Return what chromadb files an embedded client under: its path, as it is spelt."""
    if opening.is_persistent is None:
        return None
    if not opening.is_persistent:
        return MEMORY
    if opening.folder is None:
        return openings.DEFAULT_PATH
    is_at_step = opening.folder is opening.path
    return identity(step.place, opening.folder if is_at_step else Passed(opening.folder.value))


def identity(place: Link, passed: Passed) -> Hashable | None:
    """Return a key that two arguments share only if they are equal."""
    if known := constant(passed.value):
        return known.value
    if passed.node is None:
        return None
    frame, expression = place.frame, passed.node.value
    home: Hashable = frame.unit
    for node in nodes.walk(expression):
        if isinstance(node, nodes.Call) and nodes.dotted_name(node.func) not in _PURE_FUNCTIONS:
            return None
        if isinstance(node, nodes.Name):
            owner = frame if names.binds(frame.scope, node.id) else names.owner(frame, node.id)
            if _assignments(owner.scope)[node.id] > 1 or node.id in frame.unit.module.shared:
                return None
            home = home if owner.parent is None else place.activation
        elif isinstance(node, nodes.Attribute | nodes.Subscript):
            if _assignments(frame.scope)[getattr(node, "attr", "[]")]:
                return None
            is_function = nodes.dotted_name(node) in (*_PURE_FUNCTIONS, "os.path")
            home = home if is_function else place.activation
    return home, frame.unit.text(expression)


@lru_cache(maxsize=64)
def _assignments(scope: nodes.Scope) -> Counter[str]:
    """Count assignments to each name and attribute; "[]" stands for any item."""
    counts = Counter(param.name for param in getattr(scope, "params", []))
    pending = list(scope.body)
    while pending:
        node = pending.pop()
        targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
        for target in filter(None, targets):
            counts.update(
                getattr(leaf, "id", None) or getattr(leaf, "attr", "[]")
                for leaf in nodes.leaves(target)
            )
        if not isinstance(node, nodes.Scope):
            pending += nodes.children(node)
    return counts


def may_be_gone(facts: Facts, first: Step, second: Step) -> bool:
    """Tell whether a `with` closes the first client, or the code empties chromadb's cache."""
    units = {link.frame.unit for link in (*first.chain, *second.chain)}
    return any("_identifier_to_system" in unit.source.text for unit in units) or any(
        first.place.site in _entered(facts, unit) for unit in units
    )


@lru_cache(maxsize=8)
def _entered(facts: Facts, unit: Unit) -> set[Site | None]:
    items = (node for node in unit.all_nodes if isinstance(node, nodes.WithItem))
    values = (facts.value(unit, item.context) for item in items)
    return {atom.origin for value in values for atom in value if isinstance(atom, Handle)}


def _collection_steps(facts: Facts, run: list[Step]) -> Iterator[tuple[Step, Hashable]]:
    """Yield each creation and `add` with a key for its collection, good until a removal."""
    stores: dict[Site | None, Hashable] = {}
    collections: dict[Site | None, Hashable] = {}
    removals = 0
    for step in run:
        receiver = step.event.receiver if step.event else None
        if step.name in REMOVALS:
            removals += 1
        elif opening := opening_at(facts, step):
            is_default = opening.event.arguments.keys().isdisjoint({"tenant", "database"})
            key = store_key(step, opening) if is_default and not opening.event.is_open else None
            _note(stores, step, key or step.place)
        elif not step.event or not isinstance(receiver, Handle):
            continue
        elif step.name in CREATIONS:
            name = step.event.arguments.get("name")
            parts = (stores.get(receiver.origin), identity(step.place, name) if name else None)
            _note(collections, step, parts if all(parts) else None)
            if all(parts):
                yield step, (parts, removals)
        elif step.event.api == "Collection.add" and collections.get(receiver.made):
            yield step, (collections[receiver.made], removals)


def _note(keys: dict[Site | None, Hashable], step: Step, key: Hashable) -> None:
    """A handle tells only which call made it, so a call that makes several things is unknown."""
    site = step.place.site
    keys[site] = key if keys.get(site, key) == key else None


@lru_cache(maxsize=1)
def collection_runs(facts: Facts) -> list[list[tuple[Step, Hashable]]]:
    return [
        list(_collection_steps(facts, run))
        for run in runs(facts)
        if any(step.name in CREATIONS for step in run)
    ]


def where(step: Step, later: Step) -> str:
    """Name the place of a step for a message that stands at a later one."""
    unit, node = step.place.site
    if node is later.place.node:
        return "by an earlier run of this call"
    cell = unit.source.cell(node.start)
    row = unit.source.position(node.start).row
    place = f"on line {row} of cell {cell.number}" if cell else f"on line {row}"
    return place if unit is later.place.frame.unit else f"{place} of {unit.source.path.name}"

"""Reading a field of a result that `include` left out, and which is therefore None."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow import handlers
from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.literals import alternatives
from chroma_lint.flow.values import NONE, Atom, Const, Product, Site
from chroma_lint.flow.world import Event, Frame, Passed, Unit
from chroma_lint.rules import edits, usage
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

_DEFAULTS = {
    "Collection.get": ["metadatas", "documents"],
    "Collection.query": ["metadatas", "documents", "distances"],
}
_FIELDS = ("embeddings", "documents", "metadatas", "distances", "uris", "data")
_NEED_DATA = ("numpy.", "torch.", "builtins.dict", "builtins.sum", "builtins.min", "builtins.max")


class Read(NamedTuple):
    place: Site
    result: Product
    fails: bool  # as opposed to going on with None

    @property
    def field(self) -> str:
        return self.result.path[0]


def check(context: Context) -> Iterator[Report]:
    reads = _reads(context.facts).get(context.unit, [])
    by_call: dict[Site, list[Read]] = {}
    for read in reads:
        if not _is_guarded(context, read):
            by_call.setdefault(read.result.site, []).append(read)
    for group in by_call.values():
        fix = _fix(context, group)
        for read in group:
            span = (read.place.node.start, read.place.node.end)
            method = read.result.api.partition(".")[2]
            if _is_possible(read):
                message = f"`{read.field}` is None here: `{method}()` was not asked to include it"
                yield Report(span, message, "embeddings-not-included", fix)
            else:
                advice = "use `query()`: distances are measured from a query"
                message = "`get()` returns no `distances`"
                yield Report(span, message, "embeddings-not-included", help=advice)


def _is_possible(read: Read) -> bool:
    return (read.result.api, read.field) != ("Collection.get", "distances")


@lru_cache(maxsize=1)
def _reads(facts: Facts) -> dict[Unit, list[Read]]:
    holders: dict[tuple[Site, str], list[tuple[Site, Product]]] = {}
    tested: set[tuple[Site, str]] = set()
    for unit in facts.units.values():
        for node, value in facts.values(unit).items():
            missing = [a for a in value if type(a) is Product and _is_left_out(facts, a)]
            for atom in missing:
                key, place = (atom.site, atom.path[0]), Site(unit, node)
                if _is_tested(facts, place):
                    tested.add(key)
                elif len(missing) == len(value):
                    holders.setdefault(key, []).append((place, atom))
    found: dict[Unit, list[Read]] = {}
    for key, places in holders.items():
        if key in tested:
            continue
        fails = any(_needs_data(facts, place) for place, _ in places)
        for place, atom in places:
            read = Read(place, atom, fails)
            if _takes_field(facts, place) and (fails or _is_deliberate(read)):
                found.setdefault(place.unit, []).append(read)
    return found


def _event(result: Product) -> Event | None:
    return _events(result.frame).get(result.site.node)


@lru_cache(maxsize=16)
def _events(frame: Frame) -> dict[nodes.Node, Event]:
    return {event.node: event for event in frame.events.values()}


def _is_left_out(facts: Facts, atom: Product) -> bool:
    if len(atom.path) != 1 or atom.path[0] not in _FIELDS or atom.api not in _DEFAULTS:
        return False
    field, event = atom.path[0], _event(atom)
    changed = facts.changed_fields(Product(atom.api, atom.site, atom.frame))
    if event is None or any(not isinstance(key, Const) or key.value == field for key in changed):
        return False
    passed = event.arguments.get("include")
    if passed is None or passed.value == NONE:
        return not event.is_open and field not in _DEFAULTS[atom.api]
    # Loading data fetches the URIs too.
    wanted = {field, "data"} if field == "uris" else {field}
    return all(
        isinstance(names, list | tuple)
        and all(isinstance(name, str) and name not in wanted for name in names)
        for names in alternatives(passed.value)
    )


def _is_tested(facts: Facts, place: Site) -> bool:
    parent = place.unit.parents[place.node]
    if isinstance(parent, nodes.Compare):
        sides = (parent.left, *parent.comparators)
        return any(facts.value(place.unit, side) == NONE for side in sides)
    if isinstance(parent, nodes.Arg):
        call = place.unit.parents[parent]
        name = place.unit.text(call.func).lower() if isinstance(call, nodes.Call) else ""
        return name in ("isinstance", "hasattr", "getattr", "bool", "type") or "assert" in name
    return usage.is_truth_tested(place) or isinstance(parent, nodes.Match)


def _needs_data(facts: Facts, place: Site) -> bool:
    is_converted = usage.called_with(facts, place).startswith(_NEED_DATA)
    return is_converted or usage.is_taken_apart(facts, place)


def _takes_field(facts: Facts, place: Site) -> bool:
    """Tell `result["field"]` and `result.get("field")` from the variables that hold them."""
    unit, node = place
    if isinstance(node, nodes.Call) and isinstance(node.func, nodes.Attribute):
        owner = node.func.value
    elif isinstance(node, nodes.Subscript):
        owner = node.value
    else:
        return False
    return all(map(_is_whole_result, facts.value(unit, owner)))


def _is_whole_result(atom: Atom) -> bool:
    return atom in NONE or (isinstance(atom, Product) and not atom.path)


def _is_deliberate(read: Read) -> bool:
    """Tell a field that is wanted from one that a converter passes on, whatever it holds."""
    unit, node = read.place
    if not isinstance(node, nodes.Subscript) or not isinstance(node.index, nodes.Constant):
        return False
    function = next((p for p, _ in ancestors(read.place) if isinstance(p, nodes.Function)), None)
    scope = read.result.frame.scope
    is_beside_call = scope is (function or unit.module)
    event = _event(read.result)
    passed = event.arguments.get("include") if event else None
    # A list that the caller chooses makes the function a converter too.
    is_fixed = passed is None or (passed.node is not None and not _is_parameter(passed.node, scope))
    return is_beside_call and is_fixed


def _is_parameter(argument: nodes.Arg, scope: nodes.Scope) -> bool:
    used = (node.id for node in nodes.walk(argument) if isinstance(node, nodes.Name))
    return isinstance(scope, nodes.Function) and any(name in scope.binds for name in used)


def _is_guarded(context: Context, read: Read) -> bool:
    """A test of `include` or `included` guards a read. The key itself is always in the result."""
    conditions = context.guards.conditions.at(read.place)
    tests = " ".join(unit.text(node).lower() for (unit, node), _ in conditions)
    if "include" in tests:
        return True
    if not _is_possible(read) and (read.field in tests or isinstance(read.place.node, nodes.Call)):
        return True  # this one key is missing, so `in` and `get` do guard it
    is_expected = isinstance(next(handlers.enclosing(read.place), None), nodes.With)
    return is_expected and handlers.is_handled(context.facts, read.place, "TypeError")


def _fix(context: Context, reads: list[Read]) -> Fix | None:
    """All reads of one result share one edit, which adds every field that they miss."""
    result, possible = reads[0].result, [read for read in reads if _is_possible(read)]
    fields = sorted({read.field for read in possible})
    call = context.facts.call_at(result.site)
    if call is None or call.unit is not context.unit or not fields or "data" in fields:
        return None  # "data" needs a data loader
    if not call.is_direct or not isinstance(call.node, nodes.Call):
        return None
    found = _include(context.unit, call.node, call.argument("include"), result.api, fields)
    message = f"add {_listed(fields)} to `include`"
    if all(read.fails for read in possible):
        return Fix(message, found) if found else None
    reason = "the call then returns data where the program went on with None"
    return Fix(f"{message}; {reason}", found, safe=False) if found else None


def _include(
    unit: Unit, call: nodes.Call, passed: Passed | None, api: str, fields: list[str]
) -> edits.Edits | None:
    if passed is None:
        return edits.add_keyword(unit, call, "include", f"[{_listed(_DEFAULTS[api] + fields)}]")
    value = passed.node.value if passed.node else None
    if isinstance(value, nodes.Sequence) and value.kind == "list":
        return edits.append_item(unit, value, _listed(fields))
    if value is None or not nodes.dotted_name(value) or NONE[0] in passed.value:
        return None
    # The list may be shared with other calls.
    return Edit(value.start, value.start, "[*"), Edit(value.end, value.end, f", {_listed(fields)}]")


def _listed(fields: list[str]) -> str:
    return ", ".join(f'"{field}"' for field in fields)


RULE = Rule(
    "CHR401", "field-not-included", "reading a field that `include` left out", check, has_fix=True
)

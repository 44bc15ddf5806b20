"""A call to the async client whose coroutine is dropped, or used as if it were the result."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow import handlers
from chroma_lint.flow.conditions import ancestors, is_in
from chroma_lint.flow.facts import ApiCall, Facts
from chroma_lint.flow.values import NONE, Awaitable, Func, Partial, Site
from chroma_lint.rules import usage
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

_OWN_ATTRIBUTES = ("close", "send", "throw", "cr_", "__")  # a coroutine has these
_POSTFIX = re.compile(r"[\s\\]*[.\[#]")
_SHOWING = {f"builtins.{name}" for name in ("print", "str", "int", "bool", "range")}


class Mistake(NamedTuple):
    call: ApiCall
    place: Site  # where `await` is missing
    outcome: str
    can_be_fixed: bool


def check(context: Context) -> Iterator[Report]:
    if context.target.version < (0, 5, 1):
        return
    for call, place, outcome, can_be_fixed in _mistakes(context.facts):
        if place.unit is context.unit:
            yield Report(
                call.name_span if place == call.site else (place.node.start, place.node.end),
                f"`{call.api.partition('.')[2]}()` is not awaited, so {outcome}",
                "async-client-not-awaited",
                _fix(place) if can_be_fixed else None,
            )


@lru_cache(maxsize=1)
def _mistakes(facts: Facts) -> list[Mistake]:
    calls = {call.site: call for call in facts.all_calls() if _makes_coroutine(call)}
    holders: dict[Site, dict[Site, None]] = {site: {} for site in calls}
    for unit in facts.units.values() if calls else ():
        for node, value in facts.values(unit).items():
            for atom in value:
                if type(atom) is Awaitable and atom.site in holders:
                    holders[atom.site][Site(unit, node)] = None
    found = (_mistake(facts, calls[site], [*places]) for site, places in holders.items())
    return [mistake for mistake in found if mistake]


def _makes_coroutine(call: ApiCall) -> bool:
    """A method handed to a scheduler, as in `add_task(docs.add)`, is the scheduler's to await."""
    if not any(type(atom) is Awaitable for use in call.uses for atom in use.event.result):
        return False
    if call.unit.source.text.endswith("await ", 0, call.node.start) and not _is_chained(call):
        return False  # the usual case, settled without a walk of the file
    is_written_out = call.is_direct or call.api == "chromadb.AsyncHttpClient"
    return is_written_out and not call.api.partition(".")[2].startswith(("_", "from_", "persist"))


def _is_chained(call: ApiCall) -> bool:
    return _POSTFIX.match(call.unit.source.text, call.node.end) is not None


def _mistake(facts: Facts, call: ApiCall, places: list[Site]) -> Mistake | None:
    parent = call.unit.parents[call.node]
    if isinstance(parent, nodes.Await):
        return None
    function = _function(call.site)
    sure = [place for place in places if _is_only_coroutine(facts, place)]
    is_awaited = any(isinstance(unit.parents[node], nodes.Await) for unit, node in places)
    if isinstance(parent, nodes.Return) and function and call.site in sure:
        if function.is_async:
            return _returned(call, function)
        if function.decorators:  # which may run the coroutine
            return None
    for place in sure:
        outcome = _misuse(facts, place, is_call=place == call.site or _is_wrapper(facts, place))
        if is_awaited and not isinstance(place.node, nodes.Call):
            continue  # the code may test first whether it holds a coroutine
        if outcome and not _is_expected(facts, place):
            is_entered = isinstance(place.unit.parents[place.node], nodes.WithItem)
            if isinstance(parent, nodes.Return) or is_awaited:
                return Mistake(call, place, outcome, isinstance(place.node, nodes.Call))
            return Mistake(call, call.site, outcome, not is_entered and call.site in sure)
    is_local = isinstance(parent, nodes.Assign) and function is not None
    if is_local and sure == places == [call.site] and _is_bound_locally(parent, function):
        return Mistake(call, call.site, "it never runs", can_be_fixed=True)
    return None


def _is_expected(facts: Facts, place: Site) -> bool:
    """Only `pytest.raises` and its like count: a handler hides this mistake, and mends nothing."""
    return isinstance(next(handlers.enclosing(place), None), nodes.With) and any(
        handlers.is_handled(facts, place, error) for error in ("AttributeError", "TypeError")
    )


def _is_bound_locally(assignment: nodes.Node, function: nodes.Function | None) -> bool:
    targets = getattr(assignment, "targets", [])
    return function is not None and all(
        isinstance(target, nodes.Name) and target.id in function.binds for target in targets
    )


def _returned(call: ApiCall, function: nodes.Function) -> Mistake | None:
    declared = call.unit.text(function.returns) if function.returns else ""
    is_meant = any(word in declared for word in ("Awaitable", "Coroutine"))
    if is_meant or "await (await" in call.unit.source.text:
        return None
    return Mistake(call, call.site, f"awaiting `{function.name}` gives a coroutine", True)


def _is_only_coroutine(facts: Facts, place: Site) -> bool:
    return all(type(atom) is Awaitable or atom in NONE for atom in facts.value(*place))


def _is_wrapper(facts: Facts, place: Site) -> bool:
    """Tell a call to one of the project's functions."""
    unit, node = place
    return isinstance(node, nodes.Call) and all(
        isinstance(atom, Func | Partial) for atom in facts.value(unit, node.func)
    )


def _misuse(facts: Facts, place: Site, *, is_call: bool) -> str | None:
    parent = place.unit.parents[place.node]
    if isinstance(parent, nodes.ExprStmt):
        return "it never runs" if is_call else None
    if isinstance(parent, nodes.Attribute) and parent.attr.startswith(_OWN_ATTRIBUTES):
        return None
    is_used = (
        usage.is_taken_apart(facts, place)
        or isinstance(parent, nodes.WithItem | nodes.BinOp | nodes.FString)
        or (isinstance(parent, nodes.Compare) and not parent.ops[0].startswith("is"))
        or (is_call and usage.is_truth_tested(place))
        or usage.called_with(facts, place) in _SHOWING
    )
    return "a coroutine is used in place of its result" if is_used else None


def _function(site: Site) -> nodes.Function | None:
    return next((node for node, _ in ancestors(site) if isinstance(node, nodes.Function)), None)


def _fix(place: Site) -> Fix | None:
    unit, node = place
    for parent, child in ancestors(place):
        if isinstance(parent, nodes.Comprehension) and parent.kind == "generator":
            return None  # it would become an async generator
        if isinstance(parent, nodes.Scope):
            is_cell = isinstance(parent, nodes.Module) and unit.source.cells is not None
            if not is_cell and not (
                getattr(parent, "is_async", False) and is_in(parent.body, child)
            ):
                return None
            break
    parent = unit.parents[node]
    if isinstance(parent, nodes.Attribute | nodes.Subscript) and parent.value is node:
        parts = (Edit(node.start, node.start, "(await "), Edit(node.end, node.end, ")"))
        return Fix("add `await`", parts)
    return Fix("add `await`", (Edit(node.start, node.start, "await "),))


RULE = Rule(
    "CHR108",
    "not-awaited",
    "`AsyncHttpClient`, or one of its methods, not awaited",
    check,
    has_fix=True,
)

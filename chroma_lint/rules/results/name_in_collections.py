"""A name that is looked for among the objects of `list_collections()`, and never found."""

import re
from collections.abc import Iterator
from functools import lru_cache

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.containers import is_text
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import Box, Const, Handle, Unknown, Unread, Value
from chroma_lint.flow.world import Unit
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

_TEXT_ANNOTATION = re.compile(r"\bstr\b")
_REASON = "code that never ran, such as a deletion, may then run"


def check(context: Context) -> Iterator[Report]:
    if context.target.version[:2] == (0, 6):  # these list names
        return
    if not _lists_collections(context.facts):
        return
    values = context.facts.values(context.unit)
    for node in values:
        if type(node) is not nodes.Compare or len(node.ops) != 1:
            continue
        op, name, listed = node.ops[0], node.left, node.comparators[0]
        if op in ("==", "!=") and _are_listed(context.value(name)):
            name, listed = listed, name
        is_membership = op in ("in", "not in") and _holds_listed(context.value(listed))
        is_equality = op in ("==", "!=") and _are_listed(context.value(listed))
        if not (is_membership or is_equality) or not _is_name(context, name):
            continue
        if not _allows_for_both(context, node):
            yield Report(
                (node.start, node.end),
                f"this is always {op in ('not in', '!=')}: `list_collections()` gives"
                f" objects, not names, in {context.target}",
                "list-collections-membership",
                _fix(listed, is_membership=is_membership),
            )


@lru_cache(maxsize=1)
def _lists_collections(facts: Facts) -> bool:
    return any(call.api == "Client.list_collections" for call in facts.all_calls())


def _are_listed(value: Value) -> bool:
    return bool(value) and all(isinstance(atom, Handle) and atom.is_listed for atom in value)


def _holds_listed(value: Value) -> bool:
    return all(
        isinstance(box, Box) and box.kind != "dict" and _are_listed(box.every) for box in value
    )


def _is_name(context: Context, node: nodes.Node) -> bool:
    value, text = context.value(node), context.unit.text(node)
    if is_text(value):
        return True
    if not all(isinstance(atom, Unknown | Unread | Const) for atom in value):
        return False
    if "name" in text.lower() or any(is_text((atom,)) for atom in value):
        return True
    for scope, _ in ancestors(context.site(node)):
        for param in scope.params if isinstance(scope, nodes.Function) else ():
            if param.name == text and param.annotation is not None:
                return _TEXT_ANNOTATION.search(context.unit.text(param.annotation)) is not None
    return text in _names_given(context.facts, context.unit)


@lru_cache(maxsize=1)
def _names_given(facts: Facts, unit: Unit) -> set[str]:
    """Return the expressions that a file passes to Chroma as a collection's name."""
    names = (call.argument("name") for call in facts.calls(unit))
    return {unit.text(name.node.value) for name in names if name and name.node}


def _allows_for_both(context: Context, node: nodes.Compare) -> bool:
    """Tell code that also works where the items are objects."""
    site = context.site(node)
    parent = context.unit.parents[node]
    while isinstance(parent, nodes.BoolOp):
        rest = context.unit.text(parent).replace(context.unit.text(node), "")
        if re.search(r"\.name\b|getattr", rest):
            return True
        parent = context.unit.parents[parent]
    tests = (condition.test for condition in context.guards.conditions.at(site))
    return context.guards.is_version_checked(site) or any(
        "isinstance" in unit.text(test) for unit, test in tests
    )


def _fix(listed: nodes.Node, *, is_membership: bool) -> Fix | None:
    start, end = listed.start, listed.end
    if not is_membership:
        is_simple = isinstance(listed, nodes.Name | nodes.Subscript)
        edit = Edit(end, end, ".name")
        return Fix(f"compare with its name; {_REASON}", (edit,), safe=False) if is_simple else None
    if not isinstance(listed, nodes.Name | nodes.Attribute | nodes.Call | nodes.Await) or any(
        isinstance(part, nodes.NamedExpr) for part in nodes.walk(listed)
    ):
        return None
    parts = (Edit(start, start, "[c.name for c in "), Edit(end, end, "]"))
    return Fix(f"compare with the names; {_REASON}", parts, safe=False)


RULE = Rule(
    "CHR403",
    "name-in-collections",
    "a name tested against the objects of `list_collections()`",
    check,
    has_fix=True,
)

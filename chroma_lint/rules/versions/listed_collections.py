"""An item of `list_collections()` used as a collection where it is a name, or the reverse."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow import containers
from chroma_lint.flow.conditions import last_name
from chroma_lint.flow.values import Box, Handle, Value
from chroma_lint.kb import api
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions import spelling
from chroma_lint.rules.versions.evidence import external, is_expected, type_tested
from chroma_lint.syntax import nodes

_TAKE_A_NAME = (
    *("Client.get_collection", "Client.delete_collection"),
    *("Client.create_collection", "Client.get_or_create_collection"),
    *("langchain_chroma.__init__", "langchain_community.__init__"),
)
_NEED_PLAIN_ITEMS = {
    "builtins.sorted": "sorting two or more raises",
    "builtins.set": "making a set of them raises",
    "json.dumps": "writing them as JSON raises",
}
_STRING_METHODS = frozenset(dir(str)) - frozenset(dir(object))


class Misuse(NamedTuple):
    node: nodes.Node
    outcome: str
    exception: str | None  # None when it goes wrong in silence
    fix: Fix | None = None


def check(context: Context) -> Iterator[Report]:
    gives = api.behaviour("list_collections gives", context.target.version)
    values = context.facts.values(context.unit)
    listed = [(node, items) for node, value in values.items() if (items := _listed(value))]
    if gives is None or not listed:
        return
    tested = cache(partial(type_tested, context))
    names = {
        passed.node
        for call in context.calls(*_TAKE_A_NAME)
        if (passed := call.argument("name") or call.argument("collection_name")) and passed.node
    }
    # Mending a crash lets the code run on past a test such as `item != "keep"`, which is wrong too.
    is_risky = bool(context.calls("Client.delete_collection")) or any(
        isinstance(context.unit.parents[node], nodes.Compare) for node, _ in listed
    )
    for node, items in listed:
        if isinstance(values[node][0], Box):
            misuse = _as_list_of_names(context, node) if gives == "collections" else None
        elif gives == "names":
            misuse = _as_collection(context, node)
        else:
            misuse = _as_name(context, node, context.unit.parents[node] in names)
            misuse = misuse and misuse._replace(fix=_name_fix(context, node, items, is_risky))
        if misuse is None or is_expected(context, node, misuse.exception or "TypeError"):
            continue
        units = {context.unit, *(hop.site.unit for item in items for hop in item.trail)}
        if any(item in tested(unit) for unit in units for item in items):
            continue
        wrong = misuse.node
        is_member = wrong is not node and isinstance(wrong, nodes.Attribute)
        start = wrong.end - len(last_name(wrong)) if is_member else wrong.start
        yield Report(
            (start, wrong.end),
            f"`list_collections()` gives {gives} on {context.target}, so {misuse.outcome}",
            "list-collections-name-attribute"
            if gives == "names"
            else "collection-name-not-a-string",
            misuse.fix,
            handle=items[0],
        )


def _listed(value: Value) -> list[Handle]:
    """Return the listed items that a value is, or that it is a list of."""
    if len(value) == 1 and type(value[0]) is Box and value[0].kind != "dict":
        value = value[0].every
    if not value or type(value[0]) is not Handle:
        return []
    items = [atom for atom in value if isinstance(atom, Handle) and atom.is_listed]
    return items if len(items) == len(value) else []


def _as_collection(context: Context, node: nodes.Node) -> Misuse | None:
    member = context.unit.parents[node]
    if not isinstance(member, nodes.Attribute) or member.attr.startswith("_"):
        return None
    if member.attr in _STRING_METHODS:
        call = context.unit.parents[member]
        is_count = member.attr == "count" and isinstance(call, nodes.Call) and not call.args
        return Misuse(member, "`.count()` raises", "TypeError") if is_count else None
    fix = None
    if (
        member.attr == "name"
        and isinstance(node, nodes.Name)
        and member in context.facts.values(context.unit)  # it is read, and not assigned
        and context.unit.text(member) == f"{node.id}.name"
        and not context.unit.source.text.startswith("=", member.end)
        and not spelling.is_hidden(context, node, "isinstance", "str")
    ):
        left, right = spelling.brackets(context, member)
        either = f"{left}{node.id} if isinstance({node.id}, str) else {node.id}.name{right}"
        fix = Fix(
            "take the item itself when it is a name", (Edit(member.start, member.end, either),)
        )
    return Misuse(member, f"`.{member.attr}` raises", "NotImplementedError", fix)


def _as_name(context: Context, node: nodes.Node, is_name_argument: bool) -> Misuse | None:
    parent = context.unit.parents[node]
    if is_name_argument:
        return Misuse(node, "passing one as a name raises", "TypeError")
    if isinstance(parent, nodes.Attribute) and parent.attr in _STRING_METHODS - {"count"}:
        return Misuse(parent, f"`.{parent.attr}` raises", "AttributeError")
    if isinstance(parent, nodes.BinOp) and parent.op == "+":
        return Misuse(node, "`+` raises", "TypeError")
    if not isinstance(parent, nodes.Compare) or len(parent.ops) != 1:
        return None
    is_left, operator = parent.left is node, parent.ops[0]
    other = context.value(parent.comparators[0] if is_left else parent.left)
    if operator.endswith("in") and not is_left:
        return Misuse(node, f"`{operator}` raises", "TypeError")
    is_with_text = (operator in ("==", "!=") and containers.is_text(other)) or (
        operator.endswith("in") and _are_texts(other)
    )
    return Misuse(node, "it never equals a string", None) if is_with_text else None


def _name_fix(
    context: Context, node: nodes.Node, items: list[Handle], is_risky: bool
) -> Fix | None:
    # A parameter may be a real name when other code calls the function.
    scope = spelling.scopes(context, node)[0]
    is_near = all(
        item.made
        and item.made.unit is context.unit
        and spelling.scopes(context, item.made.node)[0] is scope
        for item in items
    )
    if not is_near or not isinstance(node, nodes.Name | nodes.Subscript):
        return None
    risk = "; this may change which collections are chosen or deleted" if is_risky else ""
    return Fix(f"use its `.name`{risk}", (Edit(node.end, node.end, ".name"),), safe=not is_risky)


def _are_texts(value: Value) -> bool:
    return all(
        isinstance(atom, Box) and containers.is_text(atom.every) for atom in value
    ) and not any(isinstance(atom, Box) and atom.kind == "dict" for atom in value)


def _as_list_of_names(context: Context, node: nodes.Node) -> Misuse | None:
    call = context.unit.parents.get(context.unit.parents[node])
    if not isinstance(call, nodes.Call) or len(call.args) != 1 or call.args[0].value is not node:
        return None
    method = call.func if isinstance(call.func, nodes.Attribute) else None
    if method and method.attr == "join" and containers.is_text(context.value(method.value)):
        return Misuse(node, "joining them raises", "TypeError")
    outcome = _NEED_PLAIN_ITEMS.get(external(context, call.func))
    return Misuse(node, outcome, "TypeError") if outcome and not call.args[0].star else None


RULE = Rule(
    "CHR204",
    "listed-collection-type",
    "`list_collections()` items used as names where they are collections, or the reverse",
    check,
    has_fix=True,
)

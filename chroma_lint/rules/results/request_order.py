"""Pairing the ids that `get` was asked for with its results, which come in another order."""

import re
from collections.abc import Iterator

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.literals import literal
from chroma_lint.flow.values import Box, External, Product, Value
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

_ZIP = (External("builtins.zip"),)


def check(context: Context) -> Iterator[Report]:
    if "zip" not in context.unit.source.text or not context.calls("Collection.get"):
        return
    values = context.facts.values(context.unit)
    for node in values:
        if type(node) is nodes.Call and values.get(node.func) == _ZIP:
            yield from _pairings(context, [arg.value for arg in node.args if not arg.keyword])


def _pairings(context: Context, columns: list[nodes.Node]) -> Iterator[Report]:
    results = {
        column: atom
        for column in columns
        if len(value := context.value(column)) == 1
        and isinstance(atom := value[0], Product)
        and atom.api == "Collection.get"
        and len(atom.path) == 1
    }
    if any(atom.path == ("ids",) for atom in results.values()):
        return
    for column, result in list(results.items())[:1]:
        call = context.facts.call_at(result.site)
        for ids in columns:
            if call and call.unit is context.unit and _is_request(context, call, ids, result):
                yield Report(
                    (ids.start, ids.end),
                    "`get()` does not keep the order of `ids`, and skips those that it lacks",
                    "get-order-not-request-order",
                    _fix(context, ids, column) if len(results) == len(columns) - 1 else None,
                )


def _is_request(context: Context, call: ApiCall, ids: nodes.Node, result: Product) -> bool:
    passed, scope = call.argument("ids"), result.frame.scope
    if passed is None or passed.node is None or not isinstance(ids, nodes.Name):
        return False
    if context.unit.text(passed.node.value) != ids.id or not call.node.end < ids.start < scope.end:
        return False
    between = context.unit.source.text[call.node.end : ids.start]
    if re.search(rf"""(?<![\w"']){ids.id}\b""", between):
        return False  # the list may have been rebuilt, or checked against the result
    return context.value(ids) == passed.value and not _may_be_in_order(context, passed.value)


def _may_be_in_order(context: Context, ids: Value) -> bool:
    """Ids that an earlier `get` gave, or that were just added, do come back as they are."""
    known = literal(ids)
    listed = list(known) if isinstance(known, list | tuple) else [known]
    if all(isinstance(each, str) for each in listed) and listed == sorted(listed, key=str):
        return True
    items = (*ids, *(item for box in ids if isinstance(box, Box) for item in box.every))
    if any(isinstance(atom, Product) and atom.api == "Collection.get" for atom in items):
        return True
    writes = (call.argument("ids") for call in context.calls("Collection.add", "Collection.upsert"))
    return any(isinstance(atom, Box) and w and atom in w.value for w in writes for atom in ids)


def _fix(context: Context, ids: nodes.Node, column: nodes.Node) -> Fix | None:
    if not isinstance(column, nodes.Subscript) or not nodes.dotted_name(column.value):
        return None
    if not isinstance(column.index, nodes.Constant):
        return None
    quote = context.unit.text(column.index)[-1]
    returned = f"{context.unit.text(column.value)}[{quote}ids{quote}]"
    message = f"use `{returned}`; the pairs then come in the store's order"
    return Fix(message, (Edit(ids.start, ids.end, returned),), safe=False)


RULE = Rule(
    "CHR405",
    "request-order",
    "pairing the ids given to `get()` with its results",
    check,
    severity="warning",
    has_fix=True,
)

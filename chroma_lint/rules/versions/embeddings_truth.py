"""A truth test of returned embeddings, which are NumPy arrays on the target version."""

import re
from collections.abc import Iterator
from functools import cache, partial

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.values import NONE, Box, Const, External, Product, Value
from chroma_lint.kb import api
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions import spelling
from chroma_lint.rules.versions.evidence import external, is_expected, type_tested
from chroma_lint.syntax import nodes

_METHODS = {"Collection.get": "get", "Collection.peek": "peek", "Collection.query": "query"}


def check(context: Context) -> Iterator[Report]:
    tested = cache(partial(type_tested, context))
    for node, value in context.facts.values(context.unit).items():
        parts = _embeddings(value)
        if not parts or isinstance(node, nodes.BoolOp):
            continue
        # `any` and `all` test each item, one level down.
        is_by_item = _function_around(context, node) in ("builtins.any", "builtins.all")
        comparison = _comparison(context, node)
        if (
            (is_by_item or _is_tested(context, comparison or node))
            and all(_is_array(context, part, is_by_item) for part in parts)
            and any(
                len(part.path) > 1 or is_by_item or _is_included(context, part) for part in parts
            )
            and tested(context.unit).isdisjoint(parts)
            and not is_expected(context, node, "ValueError")
        ):
            yield Report(
                (node.start, node.end),
                f"testing the truth of embeddings raises ValueError: `{_METHODS[parts[0].api]}()`"
                f" gives them as NumPy arrays on {context.target}",
                "embeddings-numpy-truthiness",
                _identity_fix(context, comparison)
                if comparison
                else (None if is_by_item else _fix(context, node)),
            )


def _embeddings(value: Value) -> list[Product]:
    parts = []
    for atom in value:
        if type(atom) is Product and atom.path[:1] == ("embeddings",) and atom.api in _METHODS:
            parts.append(atom)
        elif type(atom) is not Const or atom not in NONE:
            return []
    return parts


def _is_array(context: Context, part: Product, is_by_item: bool) -> bool:
    topic = f"{_METHODS[part.api]} gives embeddings as"
    nesting = (api.behaviour(topic, context.target.version) or "").split()
    depth = len(part.path) - 1 + is_by_item
    changed = (
        key
        for length in range(len(part.path))
        for key in context.facts.changed_fields(part._replace(path=part.path[:length]))
    )
    is_other_field = (
        isinstance(key, Const) and key.type is str and key.value != "embeddings" for key in changed
    )
    return nesting[depth : depth + 1] == ["ndarray"] and all(is_other_field)


def _is_included(context: Context, part: Product) -> bool:
    """Embeddings that were not asked for are None, which may be tested."""
    if part.api == "Collection.peek":
        return True
    call = context.facts.call_at(part.site)
    include = call.argument("include") if call else None
    return include is not None and any(
        (isinstance(item, Const) and item.value == "embeddings")
        or (isinstance(item, External) and item.name.endswith("IncludeEnum.embeddings"))
        for box in include.value
        if isinstance(box, Box)
        for item in box.every
    )


def _function_around(context: Context, node: nodes.Node) -> str:
    arg = context.unit.parents[node]
    call = context.unit.parents.get(arg)
    is_given = isinstance(arg, nodes.Arg) and not arg.star and isinstance(call, nodes.Call)
    return external(context, call.func) if is_given and isinstance(call, nodes.Call) else ""


def _comparison(context: Context, node: nodes.Node) -> nodes.Compare | None:
    """Return the `== None` or `!= []` around a node, which NumPy takes element by element."""
    parent = context.unit.parents[node]
    if not isinstance(parent, nodes.Compare) or parent.ops not in (["=="], ["!="]):
        return None
    return parent if context.unit.text(parent.comparators[0]) in ("None", "[]") else None


def _identity_fix(context: Context, comparison: nodes.Compare) -> Fix | None:
    start, end = comparison.left.end, comparison.end
    if not re.fullmatch(r" *[=!]= *None", context.unit.source.text[start:end]):
        return None
    test = "is None" if comparison.ops == ["=="] else "is not None"
    return Fix(f"write `{test}`", (Edit(start, end, f" {test}"),))


def _is_tested(context: Context, node: nodes.Node) -> bool:
    parent = context.unit.parents[node]
    if isinstance(parent, nodes.BoolOp):
        return node is parent.left or _is_tested(context, parent)
    return _is_only_tested(context, node)


def _is_only_tested(context: Context, node: nodes.Node) -> bool:
    """Tell whether nothing but an expression's truth is used."""
    parent = context.unit.parents[node]
    if isinstance(parent, nodes.BoolOp):
        return _is_only_tested(context, parent)
    return (
        node in (getattr(parent, "test", None), getattr(parent, "guard", None))
        or (isinstance(parent, nodes.UnaryOp) and parent.op == "not")
        or (isinstance(parent, nodes.Clause) and node in parent.ifs)
        or _function_around(context, node) == "builtins.bool"
    )


def _can_repeat(node: nodes.Node) -> bool:
    """Tell a variable, or a lookup in one that runs none of the project's code."""
    if isinstance(node, nodes.Subscript):
        return isinstance(node.index, nodes.Name | nodes.Constant) and _can_repeat(node.value)
    if isinstance(node, nodes.Call) and isinstance(node.func, nodes.Attribute):
        is_lookup = node.func.attr == "get" and all(map(edits.is_inert, node.args))
        return is_lookup and _can_repeat(node.func.value)
    return isinstance(node, nodes.Name)


def _fix(context: Context, node: nodes.Node) -> Fix | None:
    unit = context.unit
    text, parent = unit.text(node), unit.parents[node]
    if (
        not _can_repeat(node)
        or re.search(r"[\r\n]", text)
        or spelling.is_hidden(context, node, "len")
    ):
        return None
    is_negated = isinstance(parent, nodes.UnaryOp) and re.fullmatch(
        r"not\s+", unit.source.text[parent.start : node.start]
    )
    whole = parent if is_negated else node
    test = (
        f"{text} is None or len({text}) == 0"
        if is_negated
        else f"{text} is not None and len({text}) > 0"
    )
    message = "test for None and the length instead"
    if is_negated or _is_only_tested(context, node):
        outer = unit.parents[whole]
        is_alike = isinstance(outer, nodes.BoolOp) and outer.op == ("or" if is_negated else "and")
        is_loose = isinstance(outer, nodes.BoolOp | nodes.UnaryOp) and not is_alike
        return Fix(message, (Edit(whole.start, whole.end, f"({test})" if is_loose else test),))
    if isinstance(parent, nodes.BoolOp) and parent.left is node and parent.start == node.start:
        keyword = re.compile(r"[ \t]+or\b").match(unit.source.text, node.end)
        if keyword:
            left, right = spelling.brackets(context, parent)
            opening = Edit(node.start, keyword.end(), f"{left}{text} if {test} else")
            return Fix(message, (opening, Edit(parent.end, parent.end, right)))
    return None


RULE = Rule(
    "CHR206",
    "embeddings-truth-test",
    "a truth test of embeddings, which are NumPy arrays",
    check,
    has_fix=True,
)

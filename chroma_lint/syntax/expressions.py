"""Lowers LibCST expressions to summary nodes. Each function takes its tokens in source order."""

import ast
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal

import libcst as cst

from chroma_lint.syntax import nodes
from chroma_lint.syntax.walk import Names, Walk

_KEYWORD_VALUES = {"None": None, "True": True, "False": False}
_MUTATORS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}
_LONGEST_NUMBER = 400  # digits; Python refuses to convert much longer integers
_OPERATORS: dict[type, str] = {
    cst.Add: "+", cst.Subtract: "-", cst.Multiply: "*", cst.Divide: "/", cst.FloorDivide: "//",
    cst.Modulo: "%", cst.Power: "**", cst.MatrixMultiply: "@", cst.LeftShift: "<<",
    cst.RightShift: ">>", cst.BitOr: "|", cst.BitAnd: "&", cst.BitXor: "^", cst.Plus: "+",
    cst.Minus: "-", cst.BitInvert: "~", cst.Not: "not", cst.Equal: "==", cst.NotEqual: "!=",
    cst.LessThan: "<", cst.LessThanEqual: "<=", cst.GreaterThan: ">", cst.GreaterThanEqual: ">=",
    cst.In: "in", cst.NotIn: "not in", cst.Is: "is", cst.IsNot: "is not",
}  # fmt: skip


def spanned(walk: Walk, node: Any) -> tuple[int, nodes.Node]:
    """Lower an expression; also return where it starts, counting its parentheses."""
    if not node.lpar:
        lowered = _LOWERERS[type(node)](walk, node)
        return lowered.start, lowered
    opening = [walk.take("(") for _ in node.lpar]
    lowered = _LOWERERS[type(node)](walk, node)
    closing = [walk.take(")") for _ in node.rpar]
    if isinstance(node, cst.Tuple | cst.GeneratorExp):  # their innermost pair is part of them
        lowered.start, lowered.end = opening[-1], closing[0] + 1
    return opening[0], lowered


def expression(walk: Walk, node: Any) -> nodes.Node:
    return spanned(walk, node)[1] if node.lpar else _LOWERERS[type(node)](walk, node)


def optional(walk: Walk, node: Any) -> nodes.Node | None:
    return None if node is None else expression(walk, node)


def target(walk: Walk, node: Any) -> nodes.Node:
    """Lower the left side of a binding, and note the names that it binds."""
    lowered = expression(walk, node)
    walk.note_assignment(lowered)
    return lowered


def arguments(walk: Walk, args: Sequence[cst.Arg]) -> list[nodes.Arg]:
    lowered = []
    for arg in args:
        keyword = arg.keyword.value if arg.keyword else None
        prefix = keyword or arg.star
        prefix_start = walk.take(prefix) if prefix else None
        start, value = spanned(walk, arg.value)
        start = start if prefix_start is None else prefix_start
        lowered.append(nodes.Arg(start, walk.offset, keyword, arg.star, value))
    return lowered


def parameters(walk: Walk, params: cst.Parameters) -> list[nodes.Param]:
    groups: list[tuple[Any, Sequence[object]]] = [
        ("positional-only", params.posonly_params),
        ("plain", params.params),
        ("*", [params.star_arg]),
        ("keyword-only", params.kwonly_params),
        ("**", [params.star_kwarg]),
    ]
    lowered = []
    for kind, group in groups:
        for param in group:
            if isinstance(param, cst.Param):
                name = param.name.value
                start = walk.take(name)
                annotation = optional(walk, param.annotation and param.annotation.annotation)
                default = optional(walk, param.default)
                lowered.append(
                    nodes.Param(start, start + len(name), name, kind, annotation, default)
                )
                walk.names.binds.add(name)
                walk.names.mentions.add(name)
    return lowered


def _name(walk: Walk, node: cst.Name) -> nodes.Node:
    name = node.value
    start = walk.take(name)
    if name in _KEYWORD_VALUES:
        return nodes.Constant(start, walk.offset, _KEYWORD_VALUES[name])
    walk.names.mentions.add(name)
    return nodes.Name(start, walk.offset, name)


def _attribute(walk: Walk, node: cst.Attribute) -> nodes.Node:
    start, value = spanned(walk, node.value)
    name = node.attr.value
    walk.take(name)
    walk.names.mentions.add(name)
    return nodes.Attribute(start, walk.offset, value, name)


def _call(walk: Walk, node: cst.Call) -> nodes.Node:
    start, func = spanned(walk, node.func)
    if isinstance(func, nodes.Attribute) and func.attr in _MUTATORS:
        walk.note_mutation(func.value)
    opening = walk.take("(")
    args = arguments(walk, node.args)
    walk.take(")")
    if isinstance(func, nodes.Name) and func.id in ("getattr", "setattr"):
        names = (arg.value for arg in args[1:2])
        walk.names.mentions.update(str(n.value) for n in names if isinstance(n, nodes.Constant))
    return nodes.Call(start, walk.offset, func, args, opening)


def _number(walk: Walk, node: cst.Integer | cst.Float | cst.Imaginary) -> nodes.Node:
    start = walk.take(node.value)
    if isinstance(node, cst.Imaginary) or len(node.value) > _LONGEST_NUMBER:
        return nodes.Other(start, walk.offset, "number", [])
    value = float(node.value) if isinstance(node, cst.Float) else int(node.value, 0)
    return nodes.Constant(start, walk.offset, value)


def _ellipsis(walk: Walk, node: cst.Ellipsis) -> nodes.Node:
    return nodes.Other(walk.take("..."), walk.offset, "ellipsis", [])


def _string(walk: Walk, node: cst.SimpleString) -> nodes.Node:
    literal = node.value
    start = walk.take(literal)
    if "b" in node.prefix:
        return nodes.Other(start, walk.offset, "bytes", [])
    if "\\" not in literal and "\r" not in literal:
        return nodes.Constant(start, walk.offset, node.raw_value)
    with warnings.catch_warnings(action="ignore"):  # invalid escapes are not our business
        try:
            return nodes.Constant(start, walk.offset, ast.literal_eval(literal))
        except (SyntaxError, ValueError):
            return nodes.Other(start, walk.offset, "string", [])


def _concatenation(walk: Walk, node: cst.ConcatenatedString) -> nodes.Node:
    left, right = expression(walk, node.left), expression(walk, node.right)
    if isinstance(left, nodes.Constant) and isinstance(right, nodes.Constant):
        return nodes.Constant(left.start, right.end, f"{left.value}{right.value}")
    return nodes.FString(left.start, right.end, [left, right])


def _formatted(walk: Walk, node: cst.FormattedString | cst.TemplatedString) -> nodes.Node:
    start = walk.take(node.start)
    parts = _string_parts(walk, node.parts)
    walk.take_literal(node.end)
    if isinstance(node, cst.TemplatedString):
        return nodes.Other(start, walk.offset, "template", parts)
    return nodes.FString(start, walk.offset, parts)


def _string_parts(walk: Walk, parts: Sequence[Any]) -> list[nodes.Node]:
    lowered: list[nodes.Node] = []
    for part in parts:
        if isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
            start = walk.take_literal(part.value)
            if any(escape in part.value for escape in "\\{}\r"):
                lowered.append(nodes.Other(start, walk.offset, "string", []))
            else:
                lowered.append(nodes.Constant(start, walk.offset, part.value))
            continue
        start = walk.take_literal("{")
        inner = [expression(walk, part.expression)]
        if part.conversion:
            walk.take(part.conversion)
        if part.format_spec is not None:
            walk.take(":")
            inner += _string_parts(walk, part.format_spec)
        walk.take("}")
        if part.equal:
            lowered.append(nodes.Other(start, walk.offset, "echoed field", inner))
        elif part.conversion or part.format_spec:
            lowered.append(nodes.Other(start, walk.offset, "field", inner))
        else:
            lowered.append(inner[0])
    return lowered


def _subscript(walk: Walk, node: cst.Subscript) -> nodes.Node:
    start, value = spanned(walk, node.value)
    opening = walk.take("[")
    items = [_slice(walk, element.slice) for element in node.slice]
    closing = walk.take("]")
    index = items[0] if len(items) == 1 else nodes.Sequence(opening + 1, closing, "tuple", items)
    return nodes.Subscript(start, walk.offset, value, index)


def _slice(walk: Walk, node: Any) -> nodes.Node:
    if isinstance(node, cst.Index):
        return expression(walk, node.value)
    start = walk.offset
    bounds = [expression(walk, part) for part in (node.lower, node.upper, node.step) if part]
    return nodes.Other(start, walk.offset, "slice", bounds)


def _element(walk: Walk, node: Any) -> tuple[int, nodes.Node]:
    return spanned(walk, node if isinstance(node, cst.StarredElement) else node.value)


def _starred(walk: Walk, node: cst.StarredElement) -> nodes.Node:
    start = walk.take("*")
    value = expression(walk, node.value)
    return nodes.Starred(start, walk.offset, value)


def _tuple(walk: Walk, node: cst.Tuple) -> nodes.Node:
    items = [_element(walk, element) for element in node.elements]
    if items and isinstance(node.elements[-1].comma, cst.Comma):
        walk.take(",")
    start = items[0][0] if items else walk.offset
    return nodes.Sequence(start, walk.offset, "tuple", [item for _, item in items])


def _list_or_set(walk: Walk, node: cst.List | cst.Set) -> nodes.Node:
    is_list = isinstance(node, cst.List)
    start = walk.take("[" if is_list else "{")
    items = [_element(walk, element)[1] for element in node.elements]
    walk.take("]" if is_list else "}")
    return nodes.Sequence(start, walk.offset, "list" if is_list else "set", items)


def _dict(walk: Walk, node: cst.Dict) -> nodes.Node:
    start = walk.take("{")
    entries = []
    for element in node.elements:
        if isinstance(element, cst.DictElement):
            entry_start, key = spanned(walk, element.key)
        else:
            entry_start, key = walk.take("**"), None
        value = expression(walk, element.value)
        entries.append(nodes.Entry(entry_start, walk.offset, key, value))
    walk.take("}")
    return nodes.Dict(start, walk.offset, entries)


def _comprehension(walk: Walk, node: Any) -> nodes.Node:
    kind, brackets = _COMPREHENSIONS[type(node)]
    opening = walk.take(brackets[0]) if brackets else None
    key = optional(walk, getattr(node, "key", None))
    start, element = spanned(walk, node.value if kind == "dict" else node.elt)
    clauses = []
    clause = node.for_in
    while clause:
        if clause.asynchronous:
            walk.take("async")
        clause_start = walk.take("for")
        variable = expression(walk, clause.target)
        walk.take("in")
        iterable = expression(walk, clause.iter)
        ifs = []
        for condition in clause.ifs:
            walk.take("if")
            ifs.append(expression(walk, condition.test))
        clauses.append(nodes.Clause(clause_start, walk.offset, variable, iterable, ifs))
        clause = clause.inner_for_in
    if brackets:
        walk.take(brackets[1])
    start = start if opening is None else opening
    return nodes.Comprehension(start, walk.offset, kind, key, element, clauses)


def _boolean(walk: Walk, node: cst.BooleanOperation) -> nodes.Node:
    start, left = spanned(walk, node.left)
    op: Literal["and", "or"] = "and" if isinstance(node.operator, cst.And) else "or"
    walk.take(op)
    right = expression(walk, node.right)
    return nodes.BoolOp(start, walk.offset, left, op, right)


def _binary(walk: Walk, node: cst.BinaryOperation) -> nodes.Node:
    start, left = spanned(walk, node.left)
    op = _OPERATORS[type(node.operator)]
    walk.take(op)
    right = expression(walk, node.right)
    return nodes.BinOp(start, walk.offset, left, op, right)


def _unary(walk: Walk, node: cst.UnaryOperation) -> nodes.Node:
    op = _OPERATORS[type(node.operator)]
    start = walk.take(op)
    operand = expression(walk, node.expression)
    return nodes.UnaryOp(start, walk.offset, op, operand)


def _comparison(walk: Walk, node: cst.Comparison) -> nodes.Node:
    start, left = spanned(walk, node.left)
    ops, comparators = [], []
    for comparison in node.comparisons:
        op = _OPERATORS[type(comparison.operator)]
        if op[0].isalpha():
            for word in op.split():
                walk.take(word)
        ops.append(op)
        comparators.append(expression(walk, comparison.comparator))
    return nodes.Compare(start, walk.offset, left, ops, comparators)


def _conditional(walk: Walk, node: cst.IfExp) -> nodes.Node:
    start, body = spanned(walk, node.body)
    walk.take("if")
    test = expression(walk, node.test)
    walk.take("else")
    orelse = expression(walk, node.orelse)
    return nodes.IfExp(start, walk.offset, body, test, orelse)


def _walrus(walk: Walk, node: cst.NamedExpr) -> nodes.Node:
    name = target(walk, node.target)
    value = expression(walk, node.value)
    return nodes.NamedExpr(name.start, walk.offset, name, value)


def _await(walk: Walk, node: cst.Await) -> nodes.Node:
    start = walk.take("await")
    value = expression(walk, node.expression)
    return nodes.Await(start, walk.offset, value)


def _yield(walk: Walk, node: cst.Yield) -> nodes.Node:
    walk.names.yields = True
    start = walk.take("yield")
    if isinstance(node.value, cst.From):
        walk.take("from")
        value = optional(walk, node.value.item)
    else:
        value = optional(walk, node.value)
    return nodes.Yield(start, walk.offset, value, isinstance(node.value, cst.From))


def _lambda(walk: Walk, node: cst.Lambda) -> nodes.Node:
    start = walk.take("lambda")
    outer, walk.names = walk.names, Names()
    params = parameters(walk, node.params)
    value = expression(walk, node.body)
    names, walk.names = walk.names, outer
    outer.mentions |= names.mentions  # a lambda runs as part of the code around it
    body: list[nodes.Node] = [nodes.Return(value.start, value.end, value)]
    return nodes.Function(
        start,
        walk.offset,
        "<lambda>",
        start,
        body,
        *names.listed(),
        [],
        params,
        None,
        False,
        False,
        [],
    )


_COMPREHENSIONS: dict[type, tuple[Literal["list", "set", "dict", "generator"], str]] = {
    cst.ListComp: ("list", "[]"),
    cst.SetComp: ("set", "{}"),
    cst.DictComp: ("dict", "{}"),
    cst.StarredDictComp: ("dict", "{}"),
    cst.GeneratorExp: ("generator", ""),
}

_LOWERERS: dict[type, Callable[[Walk, Any], nodes.Node]] = {
    **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    **dict.fromkeys([cst.Integer, cst.Float, cst.Imaginary], _number),
    **dict.fromkeys([cst.FormattedString, cst.TemplatedString], _formatted),
    **dict.fromkeys([cst.List, cst.Set], _list_or_set),
    cst.Attribute: _attribute,
    cst.Await: _await,
    cst.BinaryOperation: _binary,
    cst.BooleanOperation: _boolean,
    cst.Call: _call,
    cst.Comparison: _comparison,
    cst.ConcatenatedString: _concatenation,
    cst.Dict: _dict,
    cst.Ellipsis: _ellipsis,
    cst.IfExp: _conditional,
    cst.Lambda: _lambda,
    cst.Name: _name,
    cst.NamedExpr: _walrus,
    cst.SimpleString: _string,
    cst.StarredElement: _starred,
    cst.Subscript: _subscript,
    cst.Tuple: _tuple,
    cst.UnaryOperation: _unary,
    cst.Yield: _yield,
}

"""Lowers LibCST statements to summary nodes. Each function takes its tokens in source order."""

from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from chroma_lint.syntax import nodes
from chroma_lint.syntax.expressions import (
    arguments,
    expression,
    optional,
    parameters,
    spanned,
    target,
)
from chroma_lint.syntax.walk import Names, Walk


def block(walk: Walk, body: Sequence[Any]) -> list[nodes.Node]:
    lowered: list[nodes.Node] = []
    for line in body:
        for statement in line.body if isinstance(line, cst.SimpleStatementLine) else [line]:
            lowered.append(_LOWERERS[type(statement)](walk, statement))
    return lowered


def _clause(walk: Walk, keyword: str, clause: cst.Else | cst.Finally | None) -> list[nodes.Node]:
    if clause is None:
        return []
    walk.take(keyword)
    return block(walk, clause.body.body)


def _opening(walk: Walk, keyword: str, node: cst.For | cst.With | cst.FunctionDef) -> int:
    start = walk.take("async") if node.asynchronous else None
    keyword_start = walk.take(keyword)
    return keyword_start if start is None else start


def _as_target(walk: Walk, asname: cst.AsName | None) -> nodes.Node | None:
    if asname is None:
        return None
    walk.take("as")
    return target(walk, asname.name)


def _expression_statement(walk: Walk, node: cst.Expr) -> nodes.Node:
    start, value = spanned(walk, node.value)
    return nodes.ExprStmt(start, walk.offset, value)


def _assign(walk: Walk, node: cst.Assign | cst.AnnAssign | cst.AugAssign) -> nodes.Node:
    sides = node.targets if isinstance(node, cst.Assign) else [node]
    spans = [spanned(walk, side.target) for side in sides]
    start, targets = spans[0][0], [lowered for _, lowered in spans]
    for lowered in targets:
        walk.note_assignment(lowered)
    if isinstance(node, cst.AugAssign):
        operand = expression(walk, node.value)
        return nodes.AugAssign(start, walk.offset, targets[0], operand)
    annotated = isinstance(node, cst.AnnAssign) and node.annotation.annotation
    annotation = expression(walk, annotated) if annotated else None
    value = optional(walk, node.value)
    return nodes.Assign(start, walk.offset, targets, annotation, value)


def _return(walk: Walk, node: cst.Return) -> nodes.Node:
    start = walk.take("return")
    value = optional(walk, node.value)
    return nodes.Return(start, walk.offset, value)


def _raise(walk: Walk, node: cst.Raise) -> nodes.Node:
    start = walk.take("raise")
    exception = optional(walk, node.exc)
    if node.cause:
        walk.take("from")
    cause = optional(walk, node.cause and node.cause.item)
    return nodes.Raise(start, walk.offset, exception, cause)


def _assert(walk: Walk, node: cst.Assert) -> nodes.Node:
    start = walk.take("assert")
    test, message = expression(walk, node.test), optional(walk, node.msg)
    return nodes.Assert(start, walk.offset, test, message)


def _delete(walk: Walk, node: cst.Del) -> nodes.Node:
    start = walk.take("del")
    deleted = target(walk, node.target)
    return nodes.Delete(start, walk.offset, deleted)


def _keyword(walk: Walk, node: cst.Pass | cst.Break | cst.Continue) -> nodes.Node:
    word: Any = type(node).__name__.lower()
    return nodes.Keyword(walk.take(word), walk.offset, word)


def _declaration(walk: Walk, node: cst.Global | cst.Nonlocal) -> nodes.Node:
    start = walk.take(type(node).__name__.lower())
    names = [item.name.value for item in node.names]
    for name in names:
        walk.take(name)
    walk.names.declared.update(names)
    walk.shared.update(names)
    return nodes.Global(start, walk.offset, names, isinstance(node, cst.Nonlocal))


def _aliases(walk: Walk, aliases: Sequence[cst.ImportAlias]) -> list[nodes.Alias]:
    lowered = []
    for alias in aliases:
        written = expression(walk, alias.name)
        name = nodes.dotted_name(written) or ""
        bound = _as_target(walk, alias.asname)
        if bound is None:
            walk.names.binds.add(name.partition(".")[0])
        asname = nodes.dotted_name(bound) if bound else None
        lowered.append(nodes.Alias(written.start, walk.offset, name, asname))
    return lowered


def _import(walk: Walk, node: cst.Import) -> nodes.Node:
    start = walk.take("import")
    names = _aliases(walk, node.names)
    return nodes.Import(start, walk.offset, names)


def _import_from(walk: Walk, node: cst.ImportFrom) -> nodes.Node:
    start = walk.take("from")
    dots = [walk.take(".") for _ in node.relative]
    written = optional(walk, node.module)
    module = "." * len(dots) + ((written and nodes.dotted_name(written)) or "")
    module_start = written.start if written and not dots else dots[0]
    walk.take("import")
    if node.lpar:
        walk.take("(")
    if isinstance(node.names, cst.ImportStar):
        names = [nodes.Alias(walk.take("*"), walk.offset, "*", None)]
    else:
        names = _aliases(walk, node.names)
    if node.rpar:
        walk.take(")")
    return nodes.ImportFrom(start, walk.offset, module, module_start, names)


def _if(walk: Walk, node: cst.If, keyword: str = "if") -> nodes.Node:
    start = walk.take(keyword)
    test = expression(walk, node.test)
    body = block(walk, node.body.body)
    if isinstance(node.orelse, cst.If):
        orelse = [_if(walk, node.orelse, "elif")]
    else:
        orelse = _clause(walk, "else", node.orelse)
    return nodes.If(start, walk.offset, test, body, orelse)


def _for(walk: Walk, node: cst.For) -> nodes.Node:
    start = _opening(walk, "for", node)
    variable = target(walk, node.target)
    walk.take("in")
    iterable = expression(walk, node.iter)
    body, orelse = block(walk, node.body.body), _clause(walk, "else", node.orelse)
    return nodes.For(start, walk.offset, variable, iterable, body, orelse)


def _while(walk: Walk, node: cst.While) -> nodes.Node:
    start = walk.take("while")
    test = expression(walk, node.test)
    body, orelse = block(walk, node.body.body), _clause(walk, "else", node.orelse)
    return nodes.While(start, walk.offset, test, body, orelse)


def _try(walk: Walk, node: cst.Try | cst.TryStar) -> nodes.Node:
    start = walk.take("try")
    body = block(walk, node.body.body)
    handlers = []
    for handler in node.handlers:
        handler_start = walk.take("except")
        caught, name = optional(walk, handler.type), _as_target(walk, handler.name)
        handling = block(walk, handler.body.body)
        handlers.append(nodes.Handler(handler_start, walk.offset, caught, name, handling))
    orelse = _clause(walk, "else", node.orelse)
    finalbody = _clause(walk, "finally", node.finalbody)
    return nodes.Try(start, walk.offset, body, handlers, orelse, finalbody)


def _with(walk: Walk, node: cst.With) -> nodes.Node:
    start = _opening(walk, "with", node)
    parenthesised = isinstance(node.lpar, cst.LeftParen)
    if parenthesised:
        walk.take("(")
    items = []
    for item in node.items:
        item_start, context = spanned(walk, item.item)
        variable = _as_target(walk, item.asname)
        items.append(nodes.WithItem(item_start, walk.offset, context, variable))
    if parenthesised:
        walk.take(")")
    body = block(walk, node.body.body)
    return nodes.With(start, walk.offset, items, body)


def _match(walk: Walk, node: cst.Match) -> nodes.Node:
    start = walk.take("match")
    subject = expression(walk, node.subject)
    cases = []
    for written in node.cases:
        pattern = written.pattern
        catches_all = isinstance(pattern, cst.MatchAs) and not (pattern.pattern or written.guard)
        case = nodes.Case(walk.take("case"), 0, [], [], catches_all, None, [])
        _pattern(walk, pattern, case)
        if written.guard:
            walk.take("if")
            case.guard = expression(walk, written.guard)
        case.body = block(walk, written.body.body)
        case.end = walk.offset
        cases.append(case)
    return nodes.Match(start, walk.offset, subject, cases)


def _pattern(walk: Walk, node: cst.CSTNode, case: nodes.Case) -> None:
    """Note what a pattern compares with and captures. `children` come in source order."""
    capture = getattr(node, "name", None) or getattr(node, "rest", None)
    for child in node.children:
        if child is capture:
            if getattr(node, "pattern", None):
                walk.take("as")
            name = target(walk, child)
            case.captures += [name] if isinstance(name, nodes.Name) else []
        elif isinstance(child, cst.BaseExpression):
            case.values.append(expression(walk, child))
        else:
            _pattern(walk, child, case)
    if isinstance(node, cst.MatchAs | cst.MatchStar) and capture is None:
        walk.take("_")


def _type_parameters(walk: Walk, node: cst.TypeParameters | None) -> None:
    if node is None:
        return
    walk.take("[")
    for parameter in node.params:
        target(walk, parameter.param.name)
        optional(walk, getattr(parameter.param, "bound", None))
        optional(walk, parameter.default)
    walk.take("]")


def _type_alias(walk: Walk, node: cst.TypeAlias) -> nodes.Node:
    start = walk.take("type")
    name = target(walk, node.name)
    _type_parameters(walk, node.type_parameters)
    value = expression(walk, node.value)
    lazy = nodes.Other(value.start, value.end, "type alias", [value])
    return nodes.Assign(start, walk.offset, [name], None, lazy)


def _decorators(walk: Walk, node: cst.FunctionDef | cst.ClassDef) -> tuple[int, list[nodes.Node]]:
    """Return where the first "@" is (past the text when there is none), and the decorators."""
    start, lowered = len(walk.text), []
    for decorator in node.decorators:
        start = min(start, walk.take("@"))
        lowered.append(expression(walk, decorator.decorator))
    return start, lowered


def _function(walk: Walk, node: cst.FunctionDef) -> nodes.Node:
    start, decorators = _decorators(walk, node)
    start = min(start, _opening(walk, "def", node))
    name = node.name.value
    name_start = walk.take(name)
    walk.names.binds.add(name)
    outer, walk.names = walk.names, Names(is_function=True)
    _type_parameters(walk, node.type_parameters)
    walk.take("(")
    params = parameters(walk, node.params)
    walk.take(")")
    returns = optional(walk, node.returns and node.returns.annotation)
    body = block(walk, node.body.body)
    names, walk.names = walk.names, outer
    names.changes |= names.declared
    if outer.is_function:
        outer.mentions |= names.mentions
        outer.changes |= names.changes
    return nodes.Function(
        start, walk.offset, name, name_start, body, *names.listed(),
        decorators, params, returns, bool(node.asynchronous), names.yields, sorted(names.changes),
    )  # fmt: skip


def _class(walk: Walk, node: cst.ClassDef) -> nodes.Node:
    start, decorators = _decorators(walk, node)
    start = min(start, walk.take("class"))
    name = node.name.value
    name_start = walk.take(name)
    walk.names.binds.add(name)
    outer, walk.names = walk.names, Names(is_function=walk.names.is_function)
    _type_parameters(walk, node.type_parameters)
    parenthesised = isinstance(node.lpar, cst.LeftParen)
    if parenthesised:
        walk.take("(")
    bases = arguments(walk, [*node.bases, *node.keywords])
    if parenthesised:
        walk.take(")")
    body = block(walk, node.body.body)
    names, walk.names = walk.names, outer
    outer.mentions |= names.mentions  # a class body runs as part of the code around it
    return nodes.Class(
        start, walk.offset, name, name_start, body, *names.listed(), decorators, bases
    )


_LOWERERS: dict[type, Callable[[Walk, Any], nodes.Node]] = {
    **dict.fromkeys([cst.Assign, cst.AnnAssign, cst.AugAssign], _assign),
    **dict.fromkeys([cst.Pass, cst.Break, cst.Continue], _keyword),
    **dict.fromkeys([cst.Global, cst.Nonlocal], _declaration),
    **dict.fromkeys([cst.Import, cst.LazyImport], _import),
    **dict.fromkeys([cst.ImportFrom, cst.LazyImportFrom], _import_from),
    **dict.fromkeys([cst.Try, cst.TryStar], _try),
    cst.Assert: _assert,
    cst.ClassDef: _class,
    cst.Del: _delete,
    cst.Expr: _expression_statement,
    cst.For: _for,
    cst.FunctionDef: _function,
    cst.If: _if,
    cst.Match: _match,
    cst.Raise: _raise,
    cst.Return: _return,
    cst.TypeAlias: _type_alias,
    cst.While: _while,
    cst.With: _with,
}

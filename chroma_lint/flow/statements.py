"""Runs a frame's statements. Each handler returns whether the next statement can be reached."""

from collections.abc import Callable
from functools import partial
from typing import Any

from chroma_lint.flow import containers, library, names, operators
from chroma_lint.flow.annotations import refine
from chroma_lint.flow.contexts import note_return
from chroma_lint.flow.expressions import (
    annotation,
    assign,
    assume,
    define,
    evaluate,
    iterate,
    test,
)
from chroma_lint.flow.functions import decorator_names, fixture_name
from chroma_lint.flow.values import (
    NONE,
    TEXT,
    UNKNOWN,
    Box,
    Class,
    Const,
    Func,
    Unread,
    Value,
    decided,
    join,
    through,
    union,
)
from chroma_lint.flow.variables import Changes
from chroma_lint.flow.world import Frame, Invocation, Passed
from chroma_lint.syntax import nodes

_MOST_LOOP_PASSES = 4
_DEEPEST_REPEATED_LOOP = 4  # passes multiply, so deeper loops repeat only with the outer ones
_NEVER_RETURN = {"sys.exit", "exit", "quit", "os._exit", "pytest.skip", "pytest.fail"}


def execute(frame: Frame) -> None:
    frame.start()
    frame.variables.current.update(frame.params.items())
    scope = frame.scope
    if isinstance(scope, nodes.Function) and scope.is_generator:
        generator = containers.make_box(frame, scope, "generator", rest=())
        frame.world.write((frame, "return"), generator)
    if isinstance(scope, nodes.Module):
        _module(frame)
    elif _block(frame, scope.body):
        _leave(frame, UNKNOWN if _is_stub(scope) else NONE)
    frame.publish()
    first, *others = frame.exits or [{}]
    frame.did_write = {
        place: join(exit[place] for exit in frame.exits)
        for place in first
        if all(place in exit for exit in others)
    }


def _module(frame: Frame) -> None:
    # Later notebook cells still run after one that raises, and so does the analysis.
    for statement in frame.scope.body:
        if not _HANDLERS[type(statement)](frame, statement) and frame.unit.source.cells is None:
            break
    _leave(frame, NONE)


def _is_stub(scope: nodes.Scope) -> bool:
    """An abstract method or a protocol's says nothing about what is really returned."""
    return all(
        isinstance(statement, nodes.Keyword)
        or (isinstance(statement, nodes.ExprStmt) and not isinstance(statement.value, nodes.Call))
        for statement in scope.body
    )


def _leave(frame: Frame, value: Value) -> None:
    world, scope = frame.world, frame.scope
    frame.publish()
    frame.exits.append(frame.variables.known_places())
    if frame.has_closures:
        for name, held in frame.variables.current.items():
            if isinstance(name, str):
                world.write((frame, name), held)
    if isinstance(scope, nodes.Function) and not scope.is_generator and frame.parent is not None:
        if scope.returns is not None:
            types = frame.read((Func(scope, frame.parent), "annotation", "return"))
            value = refine(frame, value, types)
        note_return(frame, value)
        world.write((frame, "return"), value)


def _block(frame: Frame, body: list[nodes.Node]) -> bool:
    for statement in body:  # noqa: SIM110 - a generator is slower, and this is the inner loop
        if not _HANDLERS[type(statement)](frame, statement):
            return False
    return True


def _either(frame: Frame, branches: list[Callable[[], bool]]) -> bool:
    """Run each branch from the same state, and go on from those that reach their end."""
    variables = frame.variables
    frame.publish()
    survivors = []
    for branch in branches:
        mark = variables.mark()
        reaches_end = branch()
        frame.publish()
        changes = variables.rewind(mark)
        if reaches_end:
            survivors.append(changes)
    variables.merge(survivors)
    return bool(survivors)


def _expression(frame: Frame, node: nodes.ExprStmt) -> bool:
    evaluate(frame, node.value)
    return not never_returns(node)


def never_returns(node: nodes.Node) -> bool:
    call = node.value if isinstance(node, nodes.ExprStmt) else None
    return isinstance(call, nodes.Call) and nodes.dotted_name(call.func) in _NEVER_RETURN


def _assign(frame: Frame, node: nodes.Assign) -> bool:
    types = () if node.annotation is None else annotation(frame, node.annotation)
    if types and isinstance(frame.scope, nodes.Class) and isinstance(node.targets[0], nodes.Name):
        frame.world.write((frame, node.targets[0].id, "annotation"), types)
    if node.value is not None:
        value = refine(frame, evaluate(frame, node.value), types)
        for target in node.targets:
            assign(frame, target, value)
    return True


def _augment(frame: Frame, node: nodes.AugAssign) -> bool:
    old, added = evaluate(frame, node.target), evaluate(frame, node.value)
    boxes = tuple(atom for atom in old if isinstance(atom, Box))
    if boxes:
        containers.set_item(frame, boxes, UNKNOWN, containers.item(frame, added, UNKNOWN))
    is_text = containers.is_text(old)
    assign(frame, node.target, old if boxes == old else TEXT if is_text else union(boxes, UNKNOWN))
    return True


def _return(frame: Frame, node: nodes.Return) -> bool:
    value = NONE if node.value is None else evaluate(frame, node.value)
    _leave(frame, through(value, frame.unit, node))
    return False


def _raise(frame: Frame, node: nodes.Raise) -> bool:
    for part in nodes.children(node):
        evaluate(frame, part)
    return False


def _assert(frame: Frame, node: nodes.Assert) -> bool:
    test(frame, node.test)
    if node.message is not None:
        evaluate(frame, node.message)
    assume(frame, node.test, True)
    return True


def _delete(frame: Frame, node: nodes.Delete) -> bool:
    for target in nodes.leaves(node.target):
        if isinstance(target, nodes.Subscript):
            containers.set_item(frame, evaluate(frame, target.value), UNKNOWN, ())
    return True


def _keyword(frame: Frame, node: nodes.Keyword) -> bool:
    if node.word == "pass" or not frame.loops:
        return True
    mark, breaks, continues = frame.loops[-1]
    (breaks if node.word == "break" else continues).append(frame.variables.changes(mark))
    return False


def _import(frame: Frame, node: nodes.Import | nodes.ImportFrom) -> bool:
    names.import_names(frame, node)
    return True


def _if(frame: Frame, node: nodes.If) -> bool:
    outcome = test(frame, node.test)

    def branch(way: bool) -> bool:
        assume(frame, node.test, way)
        return _block(frame, node.body if way else node.orelse)

    if outcome is not None:
        return branch(outcome)
    return _either(frame, [lambda: branch(True), lambda: branch(False)])


def _loop(frame: Frame, node: nodes.For | nodes.While) -> bool:
    variables = frame.variables
    items = iterate(frame, node.iter) if isinstance(node, nodes.For) else ()
    breaks: list[Changes] = []
    is_endless = False
    passes = _MOST_LOOP_PASSES if len(frame.loops) < _DEEPEST_REPEATED_LOOP else 1
    for passes_left in reversed(range(passes)):
        frame.publish()
        mark = variables.mark()
        breaks = []
        ends: list[Changes] = []
        frame.loops.append((mark, breaks, ends))
        if isinstance(node, nodes.For):
            assign(frame, node.target, items)
        else:
            is_endless = test(frame, node.test) is True
            assume(frame, node.test, True)
        if _block(frame, node.body):
            ends.append(variables.changes(mark))
        frame.loops.pop()
        frame.publish()
        variables.rewind(mark)
        before = {key: variables.current.get(key) for end in ends for key in end}
        variables.merge([{}, *ends])
        grown = [k for k, old in before.items() if old and variables.current.get(k) != old]
        if not grown:
            break
        if passes_left == 1:  # give up on constants that keep changing
            for key in grown:
                if any(isinstance(atom, Const) for atom in variables.current.get(key, ())):
                    variables.set(key, union(variables.current[key], UNKNOWN))
    mark = variables.mark()
    finishes = not is_endless and _block(frame, node.orelse)
    frame.publish()
    finished = variables.rewind(mark)
    variables.merge([finished, *breaks] if finishes else breaks)
    return finishes or bool(breaks)


def _try(frame: Frame, node: nodes.Try) -> bool:
    variables = frame.variables
    history: list[Changes] = []

    def attempt() -> bool:
        mark = variables.mark()
        succeeds = _block(frame, node.body)
        history.extend(variables.assigned_since(mark))
        return succeeds and _block(frame, node.orelse)

    def handle(handler: nodes.Handler) -> bool:
        variables.merge([{}, *history])  # the body may have stopped anywhere
        if handler.type is not None:
            caught = evaluate(frame, handler.type)
            frame.tested = union(frame.tested, tuple(a for a in caught if isinstance(a, Unread)))
            if frame.events:  # an unknown class may be Chroma's, and would silence a finding
                frame.world.relevance.consider(caught)
        if handler.name is not None:
            assign(frame, handler.name, UNKNOWN)
        return _block(frame, handler.body)

    goes_on = _either(frame, [attempt, *(partial(handle, handler) for handler in node.handlers)])
    if not goes_on:
        variables.merge([{}, *history])
    return _block(frame, node.finalbody) and goes_on


def _with(frame: Frame, node: nodes.With) -> bool:
    may_swallow = False
    for item in node.items:
        context = evaluate(frame, item.context)
        value = library.entered(Invocation(frame, item.context, [], {}), context)
        if item.target is not None:
            assign(frame, item.target, value)
        may_swallow |= any(
            w in frame.unit.text(item.context).lower() for w in ("suppress", "raises")
        )
    if may_swallow:
        return _either(frame, [lambda: _block(frame, node.body), lambda: True])
    return _block(frame, node.body)


def _match(frame: Frame, node: nodes.Match) -> bool:
    subject = evaluate(frame, node.subject)

    def run(case: nodes.Case) -> bool:
        for name in case.captures:
            assign(frame, name, UNKNOWN)
        if case.guard is not None:
            test(frame, case.guard)
        return _block(frame, case.body)

    branches: list[Callable[[], bool]] = []
    for case in node.cases:
        values = [evaluate(frame, value) for value in case.values]
        outcomes = {decided(operators.compare(frame, "==", subject, value)) for value in values}
        if frame.world.is_survey:
            outcomes = {None}
        if outcomes != {False}:
            branches.append(partial(run, case))
        if case.catches_all or (True in outcomes and case.guard is None):
            return _either(frame, branches)
    return _either(frame, [*branches, lambda: True])


def _function(frame: Frame, node: nodes.Function) -> bool:
    value = define(frame, node)
    for decorator in reversed(node.decorators):
        value = _decorated(frame, decorator, value)
    decorators = decorator_names(node)
    if "fixture" in decorators:
        frame.world.write((frame, fixture_name(node), "fixture"), value)
    if "setter" in decorators:
        frame.world.write((frame, node.name, "setter"), value)
    elif not decorators & {"deleter", "overload"}:
        names.bind(frame, node.name, value)
    return True


def _decorated(frame: Frame, node: nodes.Node, function: Value) -> Value:
    """A decorator is taken to leave a function as it is, unless it deals in Chroma itself."""
    decorators = evaluate(frame, node)
    chroma_names = frame.world.relevance.names
    if any(
        isinstance(a, Func) and not chroma_names.isdisjoint(a.node.mentions) for a in decorators
    ):
        result = frame.world.call(decorators, Invocation(frame, node, [Passed(function)], {}))
        if result and all(isinstance(atom, Func) for atom in result):
            return result
    return function


def _class(frame: Frame, node: nodes.Class) -> bool:
    world = frame.world
    for decorator in node.decorators:
        evaluate(frame, decorator)
    frames = world.contexts.setdefault(node, {})
    body = frames.get(frame) or frames.setdefault(frame, Frame(world, frame.unit, node, frame))
    frame.has_closures = True
    frame.callees[node, body] = None
    for base in node.bases:
        value = evaluate(frame, base.value)
        if base.keyword is None:
            world.write((Class(body), "bases"), value)
    world.refresh(body)
    frame.values[node] = (Class(body),)
    names.bind(frame, node.name, (Class(body),))
    return True


_HANDLERS: dict[type, Callable[[Frame, Any], bool]] = {
    nodes.Assert: _assert,
    nodes.Assign: _assign,
    nodes.AugAssign: _augment,
    nodes.Class: _class,
    nodes.Delete: _delete,
    nodes.ExprStmt: _expression,
    nodes.For: _loop,
    nodes.Function: _function,
    nodes.Global: lambda frame, node: True,
    nodes.If: _if,
    nodes.Import: _import,
    nodes.ImportFrom: _import,
    nodes.Keyword: _keyword,
    nodes.Match: _match,
    nodes.Raise: _raise,
    nodes.Return: _return,
    nodes.Try: _try,
    nodes.While: _loop,
    nodes.With: _with,
}

"""Evaluates expressions, and assigns to targets."""

from collections.abc import Callable
from typing import Any

from chroma_lint.flow import containers, dispatch, library, names, objects, operators
from chroma_lint.flow.contexts import note_attribute, note_return
from chroma_lint.flow.deployments import BACKEND_VARIABLE
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Box,
    Class,
    External,
    Func,
    Injected,
    Instance,
    Product,
    Unread,
    Value,
    const,
    constant,
    decided,
    derived,
    join,
    through,
    truth,
    union,
)
from chroma_lint.flow.world import Frame, Invocation, Passed
from chroma_lint.syntax import nodes

_TYPE_WRAPPERS = ("Optional", "Union", "Annotated", "Final", "ClassVar")


def evaluate(frame: Frame, node: nodes.Node) -> Value:
    value = frame.values[node] = _EVALUATORS[type(node)](frame, node)
    return value


def test(frame: Frame, node: nodes.Node) -> bool | None:
    """Evaluate a condition, and return its truth if that is certain."""
    value = evaluate(frame, node)
    if value is UNKNOWN:
        return None
    frame.tested = union(frame.tested, tuple(a for a in value if isinstance(a, Unread)))
    return None if frame.world.is_survey or node in frame.world.undecided else decided(value)


def assume(frame: Frame, node: nodes.Node, outcome: bool) -> None:
    """Drop what a variable cannot be, once a test of it has come out one way."""
    if frame.world.is_survey:
        return
    if isinstance(node, nodes.UnaryOp) and node.op == "not":
        assume(frame, node.operand, not outcome)
    elif isinstance(node, nodes.BoolOp) and outcome == (node.op == "and"):
        assume(frame, node.left, outcome)
        assume(frame, node.right, outcome)
    elif isinstance(node, nodes.Name) and (value := frame.variables.current.get(node.id)):
        _narrow(frame, node.id, tuple(atom for atom in value if truth(atom) in (None, outcome)))
    elif (
        isinstance(node, nodes.Compare)
        and node.ops in (["is"], ["is not"])
        and frame.values.get(node.comparators[0]) == NONE
        and isinstance(node.left, nodes.Name)
        and (value := frame.variables.current.get(node.left.id))
    ):
        is_none = outcome == (node.ops == ["is"])
        _narrow(frame, node.left.id, NONE if is_none else tuple(a for a in value if a not in NONE))


def _narrow(frame: Frame, name: str, value: Value) -> None:
    if value != frame.variables.current[name]:
        frame.variables.set(name, value)


def assign(frame: Frame, target: nodes.Node, value: Value) -> None:
    unit = frame.unit
    if isinstance(target, nodes.Name):
        names.bind(frame, target.id, through(value, unit, target))
    elif isinstance(target, nodes.Attribute):
        stored = through(value, unit, target, f"stored in `{target.attr}`")
        dispatch.set_attribute(frame, evaluate(frame, target.value), target, stored)
    elif isinstance(target, nodes.Subscript):
        _assign_item(frame, target, through(value, unit, target, "stored here"))
    elif isinstance(target, nodes.Starred):
        assign(frame, target.value, containers.make_box(frame, target, "list", rest=value))
    elif isinstance(target, nodes.Sequence):
        has_star = any(isinstance(item, nodes.Starred) for item in target.items)
        for index, item in enumerate(target.items):
            is_plain = not has_star or (index == 0 and not isinstance(item, nodes.Starred))
            assign(frame, item, _unpacked(frame, value, const(index) if is_plain else UNKNOWN))


def _unpacked(frame: Frame, value: Value, index: Value) -> Value:
    position = constant(index)
    return join(
        frame.read((atom, position.value)) or UNKNOWN
        if isinstance(atom, Instance) and position
        else containers.elements(frame, (atom,))
        if isinstance(atom, Box) and atom.kind in ("dict", "set")
        else containers.item(frame, (atom,), index)
        for atom in value
    )


def _assign_item(frame: Frame, target: nodes.Subscript, value: Value) -> None:
    container, key = evaluate(frame, target.value), evaluate(frame, target.index)
    containers.set_item(frame, container, key, value)
    if isinstance(target.value, nodes.Attribute):
        for owner in frame.values[target.value.value]:
            note_attribute(frame, owner, target.value.attr, value)
    for atom in container:
        if isinstance(atom, Product):
            frame.world.write((atom, "changed"), key)
        elif atom == External("os.environ") and key == const(BACKEND_VARIABLE[1]):
            frame.world.write(BACKEND_VARIABLE, UNKNOWN)
        elif isinstance(atom, Instance):
            call = Invocation(frame, target, [Passed(key), Passed(value)], {})
            objects.call_special(frame, atom, "__setitem__", call)
        if not isinstance(atom, Box):
            containers.escape(frame, value)


def annotation(frame: Frame, node: nodes.Node, *, is_evaluated: bool = False) -> Value:
    """Return the types that an annotation allows, and any `Depends` in it."""
    if isinstance(node, nodes.Constant) and isinstance(node.value, str):
        first, *rest = node.value.partition("|")[0].strip().split(".")
        value = names.look_up(frame, first)
        for name in rest:
            value = dispatch.attribute(frame, value, name, node)
        return value or frame.read((names.owner(frame, first), first))
    if isinstance(node, nodes.BinOp):
        sides = (node.left, node.right)
        return join(annotation(frame, side, is_evaluated=is_evaluated) for side in sides)
    return frame.values[node] if is_evaluated else evaluate(frame, node)


def define(frame: Frame, node: nodes.Function) -> Value:
    func = Func(node, frame)
    world = frame.world
    world.functions[func] = None
    frame.has_closures = True
    if not world.is_survey and not world.relevance.includes(func):
        return (func,)  # it will not run
    for param in node.params:
        if param.default is not None:
            world.write((func, "default", param.name), evaluate(frame, param.default))
        if param.annotation is not None:
            world.write((func, "annotation", param.name), annotation(frame, param.annotation))
    if node.returns is not None:
        world.write((func, "annotation", "return"), annotation(frame, node.returns))
    return (func,)


def _call(frame: Frame, node: nodes.Call) -> Value:
    callee = evaluate(frame, node.func)
    call = Invocation(frame, node, [], {}, None, None, getattr(node.func, "attr", ""))
    for arg in node.args:
        value = evaluate(frame, arg.value)
        if arg.keyword:
            call.keywords[arg.keyword] = Passed(value, arg)
        elif arg.star == "**":
            slots, rest = containers.entries(frame, value)
            call.keywords.update({str(key): Passed(held) for key, held in slots.items()})
            if rest is not None:
                call.more_keywords = union(call.more_keywords or (), rest)
        elif not arg.star and call.more_args is None:
            call.args.append(Passed(value, arg))
        elif call.more_args is None and (items := containers.exact_items(frame, value)) is not None:
            call.args += map(Passed, items)
        else:
            items_given = containers.elements(frame, value) if arg.star else value
            call.more_args = union(call.more_args or (), items_given)
    return dispatch.call(callee, call)


def _attribute(frame: Frame, node: nodes.Attribute) -> Value:
    return dispatch.attribute(frame, evaluate(frame, node.value), node.attr, node)


def _subscript(frame: Frame, node: nodes.Subscript) -> Value:
    container, key = evaluate(frame, node.value), evaluate(frame, node.index)
    if container is UNKNOWN:
        return UNKNOWN
    is_slice = isinstance(node.index, nodes.Other) and node.index.kind == "slice"
    results = []
    for atom in container:
        if isinstance(atom, External) and atom.name.endswith(_TYPE_WRAPPERS):
            parts = node.index.items if isinstance(node.index, nodes.Sequence) else [node.index]
            results.append(join(annotation(frame, part, is_evaluated=True) for part in parts))
        elif isinstance(atom, Class | Injected) or _is_generic(atom):
            results.append((atom,))
        elif isinstance(atom, Instance):
            call = Invocation(frame, node, [Passed(key)], {})
            got = objects.call_special(frame, atom, "__getitem__", call)
            results.append(_unpacked(frame, (atom,), key) if got is None else got)
        elif isinstance(atom, Product) and isinstance(node.index, nodes.Sequence):
            results.append(UNKNOWN)  # an array's `[row, column]` goes down several levels
        elif not is_slice:
            results.append(containers.item(frame, (atom,), key))
        elif isinstance(atom, Box):
            items = containers.elements(frame, (atom,))
            results.append(containers.make_box(frame, node, atom.kind, rest=items))
        else:
            results.append((atom,) if isinstance(atom, Product) else derived((atom,)))
    return join(results)


def _is_generic(atom: object) -> bool:
    return isinstance(atom, External) and atom.name.endswith(
        ("Generic", "Protocol", "EmbeddingFunction")
    )


def _sequence(frame: Frame, node: nodes.Sequence) -> Value:
    slots: dict[nodes.Scalar, Value] = {}
    rest = None
    for index, item in enumerate(node.items):
        value = evaluate(frame, item)
        if isinstance(item, nodes.Starred):
            rest = union(rest or (), value)
        else:
            slots[index] = value
    return containers.make_box(frame, node, node.kind, slots, rest)


def _dict(frame: Frame, node: nodes.Dict) -> Value:
    slots: dict[nodes.Scalar, Value] = {}
    rest = None
    for entry in node.entries:
        key = None if entry.key is None else evaluate(frame, entry.key)
        value = evaluate(frame, entry.value)
        if key is None:
            more, more_rest = containers.entries(frame, value)
            if more_rest is not None:  # it may replace any entry before it
                slots = {known: union(held, more_rest) for known, held in slots.items()}
                rest = union(rest or (), more_rest)
            slots.update(more)
        elif known := constant(key):
            slots[known.value] = value
        else:
            rest = union(rest or (), value)
    return containers.make_box(frame, node, "dict", slots, rest)


def _comprehension(frame: Frame, node: nodes.Comprehension) -> Value:
    variables = frame.variables
    mark = variables.mark()
    loop_names = []
    for clause in node.clauses:
        items = iterate(frame, clause.iter)
        bound = nodes.bound_names(clause.target)
        for name in bound:
            variables.set(name, ())
        assign(frame, clause.target, items)
        loop_names += bound
        for condition in clause.ifs:
            test(frame, condition)
            assume(frame, condition, True)
    if node.key is not None:
        evaluate(frame, node.key)
    element = evaluate(frame, node.element)
    changes = variables.rewind(mark)
    for name in loop_names:
        held = changes.pop(name, None)
        if any(isinstance(atom, Func) for atom in element):
            frame.loop_names[name] = held or ()
    variables.merge([{}, changes])
    return containers.make_box(frame, node, node.kind, rest=element)


def iterate(frame: Frame, node: nodes.Node) -> Value:
    """Evaluate an iterable, and return its items."""
    items = []
    for atom in evaluate(frame, node):
        iterator = None
        if isinstance(atom, Instance):
            iterator = objects.call_special(
                frame, atom, "__iter__", Invocation(frame, node, [], {})
            )
        items.append(containers.elements(frame, iterator or (atom,)))
    return join(items)


def _branch(frame: Frame, condition: nodes.Node, outcome: bool, node: nodes.Node) -> Value:
    """Evaluate an expression that runs only when a condition comes out one way."""
    frame.publish()
    mark = frame.variables.mark()
    assume(frame, condition, outcome)
    value = through(evaluate(frame, node), frame.unit, node)
    frame.publish()
    frame.variables.merge([{}, frame.variables.rewind(mark)])
    return value


def _boolean(frame: Frame, node: nodes.BoolOp) -> Value:
    goes_on = node.op == "and"
    outcome = test(frame, node.left)
    left = frame.values[node.left]
    if outcome is not None and outcome != goes_on:
        return left
    stopping = tuple(atom for atom in left if truth(atom) != goes_on)
    return union(stopping, _branch(frame, node.left, goes_on, node.right))


def _conditional(frame: Frame, node: nodes.IfExp) -> Value:
    outcome = test(frame, node.test)
    sides = [(True, node.body), (False, node.orelse)]
    return join(
        _branch(frame, node.test, way, side) for way, side in sides if outcome in (None, way)
    )


def _compare(frame: Frame, node: nodes.Compare) -> Value:
    values = [evaluate(frame, side) for side in (node.left, *node.comparators)]
    return operators.compare(frame, node.ops[0], *values) if len(values) == 2 else UNKNOWN


def _walrus(frame: Frame, node: nodes.NamedExpr) -> Value:
    value = evaluate(frame, node.value)
    assign(frame, node.target, value)
    return value


def _yield(frame: Frame, node: nodes.Yield) -> Value:
    value = NONE if node.value is None else evaluate(frame, node.value)
    items = containers.elements(frame, value) if node.is_from else value
    note_return(frame, items)
    containers.make_box(frame, frame.scope, "generator", rest=through(items, frame.unit, node))
    frame.publish()
    frame.variables.forget_places()
    return UNKNOWN


def _other(frame: Frame, node: nodes.Other) -> Value:
    values = [evaluate(frame, part) for part in node.parts]
    return values[0] if node.kind == "type alias" else UNKNOWN


def _binary(frame: Frame, node: nodes.BinOp) -> Value:
    return operators.binary(frame, node, evaluate(frame, node.left), evaluate(frame, node.right))


_EVALUATORS: dict[type, Callable[[Frame, Any], Value]] = {
    nodes.Attribute: _attribute,
    nodes.Await: lambda frame, node: library.awaited(frame, evaluate(frame, node.value)),
    nodes.BinOp: _binary,
    nodes.BoolOp: _boolean,
    nodes.Call: _call,
    nodes.Compare: _compare,
    nodes.Comprehension: _comprehension,
    nodes.Constant: lambda frame, node: const(node.value),
    nodes.Dict: _dict,
    nodes.FString: lambda frame, node: operators.concatenate(
        [evaluate(frame, part) for part in node.parts]
    ),
    nodes.Function: define,
    nodes.IfExp: _conditional,
    nodes.Name: lambda frame, node: names.look_up(frame, node.id),
    nodes.NamedExpr: _walrus,
    nodes.Other: _other,
    nodes.Sequence: _sequence,
    nodes.Starred: lambda frame, node: iterate(frame, node.value),
    nodes.Subscript: _subscript,
    nodes.UnaryOp: lambda frame, node: operators.unary(node.op, evaluate(frame, node.operand)),
    nodes.Yield: _yield,
}

"""Calls to the project's own functions: binding arguments, and choosing a frame."""

from chroma_lint.flow import containers, names
from chroma_lint.flow.annotations import refine
from chroma_lint.flow.contexts import frame_for, is_chroma
from chroma_lint.flow.values import (
    UNKNOWN,
    Atom,
    Func,
    Injected,
    Partial,
    Value,
    through,
    union,
)
from chroma_lint.flow.world import Frame, Invocation
from chroma_lint.syntax import nodes


def decorator_names(node: nodes.Function | nodes.Class) -> set[str]:
    """Return the last part of each decorator's name: "cache" for `@functools.cache`."""
    called = (d.func if isinstance(d, nodes.Call) else d for d in node.decorators)
    return {(nodes.dotted_name(d) or "").rpartition(".")[2] for d in called}


def fixture_name(node: nodes.Function) -> str | None:
    if "fixture" not in decorator_names(node):
        return None
    for decorator in node.decorators:
        for arg in decorator.args if isinstance(decorator, nodes.Call) else []:
            if arg.keyword == "name" and isinstance(arg.value, nodes.Constant):
                return str(arg.value.value)
    return node.name


def enter_function(func: Func, call: Invocation) -> Frame:
    caller = call.frame
    caller.publish()
    params = _bind_arguments(func, call) | names.rebound_globals(caller, func.parent.unit)
    callee = frame_for(func, params)
    caller.callees[call.node, callee] = None
    caller.world.refresh(callee)
    _take_effects(caller, callee)
    return callee


def call_function(func: Func, call: Invocation) -> Value:
    caller, node, world = call.frame, func.node, call.frame.world
    if not world.relevance.includes(func):
        if not any(is_chroma(atom) or isinstance(atom, Func) for v in call.values() for atom in v):
            return _pass_over(func, call)
        world.relevance.functions.add(node)
    callee = enter_function(func, call)
    note = "" if node.name == "<lambda>" else f"returned by `{node.name}`"
    return through(caller.read((callee, "return")), caller.unit, call.node, note)


def _pass_over(func: Func, call: Invocation) -> Value:
    frame = call.frame
    frame.world.relevance.passed_over[func] = None
    frame.read(("passed over", func))
    frame.variables.forget_places()
    for value in call.values():
        containers.escape(frame, value)
    for name in func.node.changes:
        if frame.parent is None and name in frame.variables.current:
            value = frame.variables.current[name]
            frame.variables.set(name, frame.with_other_writers(value, name, func.parent.unit))
    return frame.world.unread("result", func)


def _bind_arguments(func: Func, call: Invocation) -> dict[str, Value]:
    frame = call.frame
    args = [passed.value for passed in call.args]
    keywords = {name: passed.value for name, passed in call.keywords.items()}
    note = "" if func.node.name == "<lambda>" else f"passed to `{_label(func)}`"
    params = {}
    for param in func.node.params:
        if param.kind == "*":
            slots: dict[nodes.Scalar, Value] = dict(enumerate(args))
            value = containers.make_box(frame, call.node, "tuple", slots, call.more_args, param)
            args = []
        elif param.kind == "**":
            slots = dict(keywords.items())
            value = containers.make_box(frame, call.node, "dict", slots, call.more_keywords, param)
        elif args and param.kind != "keyword-only":
            value = args.pop(0)
        elif param.name in keywords:
            value = keywords.pop(param.name)
        else:
            value = union(call.more_args or (), call.more_keywords or ())
            value = union(value, default_of(func, param, frame)) or UNKNOWN
        if param.annotation is not None:
            value = refine(frame, value, frame.read((func, "annotation", param.name)))
        params[param.name] = through(value, frame.unit, call.node, note)
    return params


def _label(func: Func) -> str:
    return func.parent.scope.name if func.node.name == "__init__" else func.node.name


def default_of(func: Func, param: nodes.Param, reader: Frame) -> Value:
    if param.default is None:
        return ()
    value = reader.read((func, "default", param.name))
    return UNKNOWN if any(isinstance(atom, Injected) for atom in value) else value


def _take_effects(caller: Frame, callee: Frame) -> None:
    """Apply what a call does to the variables and attributes that the caller knows about."""
    variables = caller.variables
    variables.forget_places()
    for place, value in list(callee.may_write.items()):
        home, name = place
        if home is caller:
            variables.set(name, union(variables.current.get(name, ()), value))
        elif home is not callee:
            caller.may_write[place] = union(caller.may_write.get(place, ()), value)
    if callee.is_running:
        return
    for place, value in callee.did_write.items():
        variables.set(place[1] if place[0] is caller else place, value)


def bound(func: Func, receiver: Atom) -> Atom:
    return Partial(func, ((receiver,),))

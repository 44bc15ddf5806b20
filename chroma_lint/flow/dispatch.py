"""Calls a value, or reads or assigns its attribute, whatever kind of thing it is."""

from chroma_lint.flow import chroma, containers, frameworks, library, names, objects, signatures
from chroma_lint.flow.contexts import holds_chroma, is_chroma
from chroma_lint.flow.functions import call_function
from chroma_lint.flow.relevance import CLIENT_METHODS
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Atom,
    Box,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Method,
    ModuleRef,
    Partial,
    Product,
    Site,
    Super,
    Unread,
    Value,
    join,
    union,
)
from chroma_lint.flow.world import Frame, Invocation, Passed
from chroma_lint.project.scans import UNIQUE_METHODS
from chroma_lint.syntax import nodes

# Web frameworks keep one object of this name for the whole application.
_SHARED_STATE = ("app.state", "session_state")


def call(callee: Value, invocation: Invocation) -> Value:
    if len(callee) == 1:
        return _call(callee[0], invocation)
    if not callee:
        return ()
    # Only one of them runs, so none of them is sure to have assigned anything.
    variables = invocation.frame.variables
    results, branches = [], []
    for atom in callee:
        mark = variables.mark()
        results.append(_call(atom, invocation))
        branches.append(variables.rewind(mark))
    variables.merge(branches)
    return join(results)


def _call(atom: Atom, invocation: Invocation) -> Value:
    frame = invocation.frame
    if isinstance(atom, Partial):
        args = [*map(Passed, atom.args), *invocation.args]
        keywords = {name: Passed(value) for name, value in atom.keywords} | invocation.keywords
        more = (invocation.more_args, invocation.more_keywords)
        return _call(atom.target, Invocation(frame, invocation.node, args, keywords, *more))
    if isinstance(atom, Func):
        return call_function(atom, invocation)
    if isinstance(atom, External):
        if signatures.is_chromadb(atom.name):
            return chroma.call_function(atom.name, invocation)
        store = frameworks.construct(atom.name, invocation) if "Chroma" in atom.name else None
        return library.call_external(atom.name, invocation) if store is None else store
    if isinstance(atom, Method):
        if isinstance(atom.receiver, Box):
            return containers.call_method(atom.receiver, atom.name, invocation)
        if isinstance(atom.receiver, Super):
            return _call_outside_base(atom.receiver, atom.name, invocation)
        return chroma.call_method(atom, invocation)
    if isinstance(atom, Class):
        return objects.instantiate(atom, invocation)
    if isinstance(atom, Instance):
        result = objects.call_special(frame, atom, "__call__", invocation)
        if result is not None:
            return result
    elif isinstance(atom, Const):
        return ()
    elif isinstance(atom, Unread):
        _give_to_unread(frame, atom, join(invocation.values()))
    return library.call_unfollowed((atom,), invocation.method_name, invocation)


def _give_to_unread(frame: Frame, unread: Unread, value: Value) -> None:
    world = frame.world
    if unread.kind == "file":
        path = str(unread.subject)
        objects_given = tuple(a for a in value if isinstance(a, Instance) or is_chroma(a))
        world.passed_to_unread[path] = union(world.passed_to_unread.get(path, ()), objects_given)
    elif any(map(is_chroma, value)):
        world.relevance.want((unread,))


def _call_outside_base(base: Super, name: str, invocation: Invocation) -> Value:
    frame, receiver = invocation.frame, base.receiver
    if name == "__new__" and isinstance(receiver, Class):
        instance = Instance(receiver, invocation.node)
        objects.register(frame, instance)
        return (instance,)
    if isinstance(receiver, Instance) and receiver.cls is not None:
        objects.initialise_by_bases(receiver, objects.lineage(frame.read, receiver.cls), invocation)
    return NONE


def attribute(frame: Frame, value: Value, name: str, node: nodes.Node) -> Value:
    if isinstance(node, nodes.Attribute) and _is_shared_state(node.value):
        frame.world.shares_state |= not UNIQUE_METHODS.isdisjoint(frame.scope.mentions)
        return frame.read(("shared state", name)) or frame.world.unread("attribute", name)
    if value is UNKNOWN:
        return UNKNOWN
    if len(value) == 1:
        return _attribute(frame, value[0], name, node)
    return join([_attribute(frame, atom, name, node) for atom in value])


def _is_shared_state(node: nodes.Node) -> bool:
    return (
        isinstance(node, nodes.Attribute)
        and node.attr.endswith("state")
        and (nodes.dotted_name(node) or "").endswith(_SHARED_STATE)
    )


def _attribute(frame: Frame, atom: Atom, name: str, node: nodes.Node) -> Value:
    if isinstance(atom, Instance | Class | Super):
        if isinstance(atom, Super) and name in ("__init__", "__new__"):
            return objects.inherited_constructor(frame, atom, name) or (
                Method(atom, name, Site(frame.unit, node)),
            )
        return objects.attribute(frame, atom, name, node)
    if isinstance(atom, External | ModuleRef):
        return names.member(frame, atom, name)
    if isinstance(atom, Box):
        return (Method(atom, name, Site(frame.unit, node)),)
    if isinstance(atom, Handle | Product):
        return chroma.attribute(frame, atom, name, Site(frame.unit, node))
    if isinstance(atom, Unread):
        relevance = frame.world.relevance
        if name in UNIQUE_METHODS or name in CLIENT_METHODS or name in relevance.members:
            relevance.want((atom,), callers=name in UNIQUE_METHODS)
        return (atom,)
    return () if atom in NONE else UNKNOWN


def set_attribute(frame: Frame, owners: Value, target: nodes.Attribute, value: Value) -> None:
    name = target.attr
    if _is_shared_state(target.value):
        frame.world.write(("shared state", name), value)
        if any(map(is_chroma, value)) or holds_chroma(frame.world, value):
            frame.world.shares_state = True
            frame.world.relevance.names.add(name)
        return
    is_sure = len(owners) == 1
    for owner in owners:
        if isinstance(owner, Instance | Class):
            objects.set_attribute(frame, owner, name, value, is_sure=is_sure)
        elif isinstance(owner, Product):
            chroma.set_field(frame, owner, name, value, Site(frame.unit, target))
        elif isinstance(owner, ModuleRef) and (home := names.module_frame(frame, owner)):
            objects.assign_place(frame, (home, name), value, is_sure=is_sure)
        else:
            containers.escape(frame, value)
            path = frame.world.index.file(owner.base) if isinstance(owner, ModuleRef) else None
            for unread in frame.world.unread("file", path) if path else (owner,):
                if isinstance(unread, Unread):
                    _give_to_unread(frame, unread, value)

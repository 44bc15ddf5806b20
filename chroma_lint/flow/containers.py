"""Lists, tuples, sets, dicts, generators and futures."""

from collections.abc import Hashable, Mapping

from chroma_lint.flow.values import (
    NONE,
    TEXT,
    UNKNOWN,
    Atom,
    Box,
    Const,
    Func,
    Method,
    Product,
    Site,
    Value,
    accumulate,
    const,
    constant,
    derived,
    doubted,
    join,
    through,
    union,
)
from chroma_lint.flow.world import Frame, Invocation
from chroma_lint.syntax import nodes

_DEEPEST_PATH = 5


def make_box(
    frame: Frame,
    node: nodes.Node,
    kind: str,
    slots: Mapping[nodes.Scalar, Value] | None = None,
    rest: Value | None = None,
    tag: Hashable = None,
) -> Value:
    """Return the box that a frame builds at a node; `tag` tells several there apart."""
    box = frame.boxes.get((node, kind, tag))
    if box is None:
        box = frame.boxes[node, kind, tag] = Box(kind, Site(frame.unit, node))
    elif box.slots.keys() != (slots or {}).keys():
        box.is_open = True
    for key, value in (slots or {}).items():
        _put(frame, box, const(key), value)
    if rest is not None:
        box.is_open = True
        _put(frame, box, UNKNOWN, rest)
    return (box,)


def _put(frame: Frame, box: Box, key: Value, value: Value) -> None:
    known = constant(key)
    old = box.rest if known is None else box.slots.get(known.value)
    new = accumulate(old or (), value)
    if new is old:
        return
    if known is None:
        box.rest = new
    else:
        box.slots[known.value] = new
    box.every = accumulate(box.every, value, is_kept_elsewhere=not box.is_read_whole)
    if frame.world.is_news(old or (), new):
        frame.world.touch(box)


def _change(frame: Frame, box: Box, key: Value = UNKNOWN, value: Value = ()) -> None:
    if not box.is_changed:
        box.is_changed = True
        if not frame.world.is_survey:
            frame.world.touch(box)
    _put(frame, box, key if box.kind == "dict" else UNKNOWN, value)


def set_item(frame: Frame, container: Value, key: Value, value: Value) -> None:
    for box in container:
        if isinstance(box, Box):
            _change(frame, box, key, value)


def escape(frame: Frame, value: Value) -> None:
    """Note that code which is not followed has these containers, and may change them."""
    if frame.world.is_survey or value is UNKNOWN:
        return
    pending, seen = [value], set()
    while pending:
        for atom in pending.pop():
            if isinstance(atom, Method):
                pending.append((atom.receiver,))
            elif isinstance(atom, Func):
                _doubt_what_it_assigns(frame, atom)
            elif isinstance(atom, Box) and atom not in seen:
                seen.add(atom)
                pending += [*atom.slots.values(), atom.rest]
                if atom.kind != "tuple":
                    _change(frame, atom)


def _doubt_what_it_assigns(frame: Frame, callback: Func) -> None:
    for name in callback.node.changes if callback.parent is frame else ():
        if name in frame.unit.module.shared and (held := frame.variables.current.get(name)):
            frame.variables.set(name, doubted(held))


def item(frame: Frame, container: Value, key: Value) -> Value:
    return join(_item(frame, atom, constant(key)) for atom in container)


def _item(frame: Frame, atom: Atom, key: Const | None) -> Value:
    if isinstance(atom, Product) and len(atom.path) < _DEEPEST_PATH:
        step = key.value if key and isinstance(key.value, str) else "*"
        return (atom._replace(path=(*atom.path, step)),)
    if not isinstance(atom, Box):
        return () if atom in NONE else derived((atom,))
    frame.read(atom)
    if key is None or (atom.kind != "dict" and (atom.is_changed or atom.is_open)):
        if not atom.is_read_whole:  # from here on, what `every` leaves out may be changed unseen
            atom.is_read_whole = True
            for held in (*atom.slots.values(), atom.rest):
                accumulate(atom.every, held)
        value = atom.every
    elif atom.kind != "dict" and isinstance(key.value, int) and key.value < 0:
        value = atom.slots.get(len(atom.slots) + key.value, ())
    else:
        value = union(atom.slots.get(key.value, ()), atom.rest)
    return _unproved(value) if atom.is_changed else value


def _unproved(value: Value) -> Value:
    """What a changed container holds is not proved to be a constant."""
    return union(value, UNKNOWN) if any(isinstance(atom, Const) for atom in value) else value


def elements(frame: Frame, container: Value) -> Value:
    """Return what iterating gives."""
    return join(
        _keys(frame, atom) if _is_dict(atom) else _item(frame, atom, None) for atom in container
    )


def _is_dict(atom: Atom) -> bool:
    return isinstance(atom, Box) and atom.kind == "dict"


def _keys(frame: Frame, box: Atom) -> Value:
    assert isinstance(box, Box)
    frame.read(box)
    keys = join(const(key) for key in box.slots)
    return union(keys, UNKNOWN) if box.is_open or box.is_changed else keys


def exact_items(frame: Frame, container: Value) -> list[Value] | None:
    """Return the items of a list or tuple whose length is known."""
    box = container[0] if len(container) == 1 else None
    if not isinstance(box, Box) or box.kind not in ("list", "tuple"):
        return None
    frame.read(box)
    return None if box.is_open or box.is_changed else list(box.slots.values())


def entries(frame: Frame, mapping: Value) -> tuple[dict[nodes.Scalar, Value], Value | None]:
    """Return the entries that `**mapping` may give, and what it gives under unknown keys.

    An entry that may be missing has an unknown alternative.
    """
    slots: dict[nodes.Scalar, Value] = {}
    rest = None
    for box in mapping:
        if not isinstance(box, Box) or box.kind != "dict":
            rest = union(rest or (), derived((box,)))
            continue
        frame.read(box)
        for key, value in box.slots.items():
            is_sure = len(mapping) == 1 and not box.is_changed
            slots[key] = union(slots.get(key, ()), value if is_sure else union(value, UNKNOWN))
        if box.is_open or box.is_changed or len(mapping) > 1:
            rest = union(rest or (), box.rest or UNKNOWN)
    return slots, rest if mapping else UNKNOWN


def copy_of(frame: Frame, node: nodes.Node, kind: str, value: Value) -> Value:
    if kind == "dict":
        return make_box(frame, node, kind, *entries(frame, value))
    items = exact_items(frame, value) if kind != "set" else None
    if items is None:
        return make_box(frame, node, kind, rest=elements(frame, value))
    return make_box(frame, node, kind, dict(enumerate(items)))


def rows_of(call: Invocation, columns: list[Value]) -> Value:
    """Return an iterable of tuples, as `zip` and `dict.items` do."""
    row = make_box(call.frame, call.node, "tuple", dict(enumerate(columns)))
    return make_box(call.frame, call.node, "generator", rest=row)


def unwrap(frame: Frame, value: Value, kind: str) -> Value:
    """Replace each box of one kind by what it holds."""
    return join(
        _item(frame, atom, None) if isinstance(atom, Box) and atom.kind == kind else (atom,)
        for atom in value
    )


def call_method(box: Box, name: str, call: Invocation) -> Value:
    frame, this = call.frame, (box,)
    first = call.argument(0)
    if name in ("append", "appendleft", "add", "put", "put_nowait", "set", "insert"):
        stored = call.args[-1].value if call.args else UNKNOWN
        _change(frame, box, value=through(stored, frame.unit, call.node, "stored here"))
    elif name == "update" and box.kind == "dict":
        slots, rest = entries(frame, first) if first else ({}, None)
        slots.update({key: passed.value for key, passed in call.keywords.items()})
        for key, value in slots.items():
            _change(frame, box, const(key), value)
        _change(frame, box, value=rest or ())
    elif name in ("extend", "update"):
        _change(frame, box, value=elements(frame, first))
    elif name in ("get", "pop", "setdefault") and box.kind == "dict":
        default = call.argument(1, "default") or (() if name == "pop" else NONE)
        if name != "get":
            _change(frame, box, first, default if name == "setdefault" else ())
        known = constant(first)
        is_there = known is not None and known.value in box.slots and not box.is_changed
        return union(item(frame, this, first), () if is_there else default)
    elif name in ("get", "get_nowait", "pop", "popleft", "result", "__next__", "__enter__"):
        if name.startswith("pop"):
            _change(frame, box)
        return _item(frame, box, None)
    elif name == "values":
        return make_box(frame, call.node, "generator", rest=_item(frame, box, None))
    elif name == "items":
        return rows_of(call, [_keys(frame, box), _item(frame, box, None)])
    elif name == "copy":
        return copy_of(frame, call.node, box.kind, this)
    elif name not in ("keys", "index", "count"):
        _change(frame, box)
    return UNKNOWN


def is_text(value: Value) -> bool:
    return bool(value) and all(
        atom in TEXT or (isinstance(atom, Const) and atom.type is str) for atom in value
    )

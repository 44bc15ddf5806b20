"""Folds operators whose operands are known."""

import operator
from collections.abc import Callable
from typing import Any

from chroma_lint.flow import containers
from chroma_lint.flow.values import (
    NONE,
    TEXT,
    UNKNOWN,
    Atom,
    Box,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Value,
    const,
    constant,
    decided,
    derived,
    join,
    union,
)
from chroma_lint.flow.world import Frame
from chroma_lint.syntax import nodes

_LONGEST_STRING = 10_000
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
NEGATIONS = {"!=": "==", "is not": "is", "not in": "in"}


def concatenate(parts: list[Value]) -> Value:
    known = [constant(part) for part in parts]
    text = "".join(str(part.value) for part in known if part)
    return const(text) if all(known) and len(text) < _LONGEST_STRING else TEXT


def unary(op: str, operand: Value) -> Value:
    if op == "not" and (truth := decided(operand)) is not None:
        return const(not truth)
    number = constant(operand)
    if op == "-" and number and isinstance(number.value, int | float):
        return const(-number.value)
    return derived(operand)


def binary(frame: Frame, node: nodes.BinOp, left: Value, right: Value) -> Value:
    if node.op == "+" and containers.is_text(left):
        return concatenate([left, right]) if containers.is_text(right) else TEXT
    kinds = {atom.kind if isinstance(atom, Box) else None for atom in left}
    kind = kinds.pop() if len(kinds) == 1 else None
    if kind in ("list", "tuple") and node.op in ("+", "*"):
        items = containers.elements(frame, union(left, right) if node.op == "+" else left)
        return containers.make_box(frame, node, kind, rest=items)
    if kind == "dict" and node.op == "|":
        (slots, rest), (more, more_rest) = (containers.entries(frame, v) for v in (left, right))
        if more_rest is not None:  # it may replace any of the left side's entries
            slots = {key: union(value, more_rest) for key, value in slots.items()}
            rest = union(rest or (), more_rest)
        return containers.make_box(frame, node, kind, slots | more, rest)
    # Only literals: a variable may be a counter, which would never stop changing.
    operands = [side.value for side in (node.left, node.right) if isinstance(side, nodes.Constant)]
    if len(operands) == 2 and node.op in _ARITHMETIC and all(type(x) is int for x in operands):
        return const(_ARITHMETIC[node.op](*operands))
    return derived(left, right)


def compare(frame: Frame, op: str, left: Value, right: Value) -> Value:
    if left and right and op in (*NEGATIONS, *NEGATIONS.values()):
        test = NEGATIONS.get(op, op)
        outcomes = {_holds(frame, test, a, b) for a in left for b in right}
        if outcomes in ({True}, {False}):
            return const(outcomes.pop() != (op in NEGATIONS))
    return derived(left, right)


def _holds(frame: Frame, op: str, left: Atom, right: Atom) -> bool | None:
    if op == "in":
        items = containers.exact_items(frame, (right,))
        outcomes = {_holds(frame, "==", left, atom) for atom in join(items or [UNKNOWN])}
        is_exact = items is not None and all(len(item) == 1 for item in items)
        return None if None in outcomes or not is_exact else True in outcomes
    if isinstance(left, Const) and isinstance(right, Const):
        return left == right if op == "is" else left.value == right.value
    is_object = isinstance(left, Box | Class | Func | Instance) or (
        isinstance(left, Handle) and left.origin is not None
    )
    return False if is_object and right in NONE else None

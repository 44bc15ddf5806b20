"""The summary tree: what is left of a LibCST module without whitespace and punctuation.

Names follow the standard `ast`. `start` and `end` are offsets into `Source.text`, and leave out
the node's own parentheses. Nodes compare by identity.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal

Scalar = str | int | float | bool | None


@dataclass(slots=True, eq=False, repr=False)
class Node:
    start: int
    end: int


@dataclass(slots=True, eq=False, repr=False)
class Name(Node):
    id: str


@dataclass(slots=True, eq=False, repr=False)
class Constant(Node):
    value: Scalar


@dataclass(slots=True, eq=False, repr=False)
class Attribute(Node):
    value: Node
    attr: str

    @property
    def name_start(self) -> int:
        return self.end - len(self.attr)


@dataclass(slots=True, eq=False, repr=False)
class Arg(Node):
    """`value`, `keyword=value`, `*value` or `**value`; the span has the value's parentheses."""

    keyword: str | None
    star: str
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Call(Node):
    func: Node
    args: list[Arg]
    open: int  # the offset of "("


@dataclass(slots=True, eq=False, repr=False)
class Subscript(Node):
    value: Node
    index: Node


@dataclass(slots=True, eq=False, repr=False)
class Sequence(Node):
    kind: Literal["list", "tuple", "set"]
    items: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Starred(Node):
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Entry(Node):
    """`key: value`, or `**value` when there is no key; the span has their parentheses."""

    key: Node | None
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Dict(Node):
    entries: list[Entry]


@dataclass(slots=True, eq=False, repr=False)
class Clause(Node):
    target: Node
    iter: Node
    ifs: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Comprehension(Node):
    kind: Literal["list", "set", "dict", "generator"]
    key: Node | None
    element: Node
    clauses: list[Clause]


@dataclass(slots=True, eq=False, repr=False)
class BoolOp(Node):
    left: Node
    op: Literal["and", "or"]
    right: Node


@dataclass(slots=True, eq=False, repr=False)
class BinOp(Node):
    left: Node
    op: str
    right: Node


@dataclass(slots=True, eq=False, repr=False)
class UnaryOp(Node):
    op: str
    operand: Node


@dataclass(slots=True, eq=False, repr=False)
class Compare(Node):
    left: Node
    ops: list[str]  # such as "==", "not in", "is not"
    comparators: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class IfExp(Node):
    body: Node
    test: Node
    orelse: Node


@dataclass(slots=True, eq=False, repr=False)
class NamedExpr(Node):
    target: Node
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Await(Node):
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Yield(Node):
    value: Node | None
    is_from: bool


@dataclass(slots=True, eq=False, repr=False)
class FString(Node):
    """Literal text is a `Constant`; a field with a conversion or format is an `Other`."""

    parts: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Other(Node):
    """Something whose value is not followed: "slice", "bytes", "ellipsis", "field", ..."""

    kind: str
    parts: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class ExprStmt(Node):
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Assign(Node):
    targets: list[Node]
    annotation: Node | None
    value: Node | None


@dataclass(slots=True, eq=False, repr=False)
class AugAssign(Node):
    target: Node
    value: Node


@dataclass(slots=True, eq=False, repr=False)
class Return(Node):
    value: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Raise(Node):
    exception: Node | None
    cause: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Assert(Node):
    test: Node
    message: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Delete(Node):
    target: Node


@dataclass(slots=True, eq=False, repr=False)
class Keyword(Node):
    word: Literal["pass", "break", "continue"]


@dataclass(slots=True, eq=False, repr=False)
class Global(Node):
    names: list[str]
    is_nonlocal: bool


@dataclass(slots=True, eq=False, repr=False)
class Alias(Node):
    name: str  # dotted, or "*"
    asname: str | None


@dataclass(slots=True, eq=False, repr=False)
class Import(Node):
    names: list[Alias]


@dataclass(slots=True, eq=False, repr=False)
class ImportFrom(Node):
    module: str  # as written, with its leading dots
    module_start: int
    names: list[Alias]


@dataclass(slots=True, eq=False, repr=False)
class If(Node):
    test: Node
    body: list[Node]
    orelse: list[Node]  # an `elif` is one `If`


@dataclass(slots=True, eq=False, repr=False)
class For(Node):
    target: Node
    iter: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class While(Node):
    test: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Handler(Node):
    type: Node | None
    name: Node | None
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Try(Node):
    body: list[Node]
    handlers: list[Handler]
    orelse: list[Node]
    finalbody: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class WithItem(Node):
    context: Node
    target: Node | None


@dataclass(slots=True, eq=False, repr=False)
class With(Node):
    items: list[WithItem]
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Case(Node):
    values: list[Node]  # the literals, constants and classes that the pattern names
    captures: list[Name]
    catches_all: bool
    guard: Node | None
    body: list[Node]


@dataclass(slots=True, eq=False, repr=False)
class Match(Node):
    subject: Node
    cases: list[Case]


@dataclass(slots=True, eq=False, repr=False)
class Param(Node):
    """The span is that of the name."""

    name: str
    kind: Literal["positional-only", "plain", "*", "keyword-only", "**"]
    annotation: Node | None
    default: Node | None


@dataclass(slots=True, eq=False, repr=False)
class Scope(Node):
    """A module, class or function. The lists of names spare the analysis a walk of the body."""

    name: str
    name_start: int
    body: list[Node]
    binds: list[str]  # its local names
    mentions: list[str]  # every name and attribute in it; for a module or class, not in its defs


@dataclass(slots=True, eq=False, repr=False)
class Function(Scope):
    """A `def`, or a lambda, which is named "<lambda>" and has one `Return`."""

    decorators: list[Node]
    params: list[Param]
    returns: Node | None
    is_async: bool
    is_generator: bool
    changes: list[str]  # the attributes and globals that it may assign or mutate


@dataclass(slots=True, eq=False, repr=False)
class Class(Scope):
    decorators: list[Node]
    bases: list[Arg]


@dataclass(slots=True, eq=False, repr=False)
class Module(Scope):
    shared: list[str]  # the names in any `global` or `nonlocal` statement
    attributes: list[str]  # the attributes that it assigns, on any object


CLASSES = [cls for cls in list(vars().values()) if isinstance(cls, type) and issubclass(cls, Node)]
_CHILD_FIELDS = {
    cls: [field.name for field in fields(cls) if f"{__name__}." in str(field.type)]
    for cls in CLASSES
}


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for field in _CHILD_FIELDS[type(node)]:
        value = getattr(node, field)
        if type(value) is list:
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in no set order."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(children(node))


def dotted_name(node: Node) -> str | None:
    """Return "a.b.c" for a chain of attributes on a name."""
    if isinstance(node, Name):
        return node.id
    if isinstance(node, Attribute) and (base := dotted_name(node.value)):
        return f"{base}.{node.attr}"
    return None


def leaves(target: Node) -> Iterator[Node]:
    """Yield the names, attributes and subscripts that assigning to `target` assigns."""
    if isinstance(target, Starred):
        yield from leaves(target.value)
    elif isinstance(target, Sequence):
        for item in target.items:
            yield from leaves(item)
    else:
        yield target


def bound_names(target: Node) -> list[str]:
    return [leaf.id for leaf in leaves(target) if isinstance(leaf, Name)]

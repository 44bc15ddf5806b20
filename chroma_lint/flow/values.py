"""Abstract values. A `Value` lists everything that an expression may be.

Values are tuples, not sets, so that every run visits things in the same order. An empty value
means that nothing is known to get there; treat it as unknown.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from chroma_lint.syntax import nodes

if TYPE_CHECKING:
    from chroma_lint.flow.world import Frame, Unit

# "segment" is embedded too. "server" is HTTP to loopback; "remote" is HTTP to any other host.
Deployment = Literal["rust", "segment", "server", "cloud", "remote", "unknown"]
UnreadKind = Literal["file", "result", "parameter", "attribute"]

_MOST_ALTERNATIVES = 24
_MOST_OF_A_SORT = 8
_MOST_PLAIN = 3
_LONGEST_TRAIL = 40


class Site(NamedTuple):
    unit: Unit
    node: nodes.Node


class Hop(NamedTuple):
    """A place that a handle went through. Those without a note matter only for their conditions."""

    site: Site
    note: str
    as_client: bool = True  # no collection had been taken from it yet


@dataclass(frozen=True, slots=True, eq=False)
class Unknown:
    is_text: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Unread(Unknown):
    """Unknown only because the code that gives it was passed over; see `relevance`."""

    kind: UnreadKind = "file"
    subject: str | Func = ""  # a path, a function, or an attribute's name


class Const(NamedTuple):
    value: nodes.Scalar
    type: type  # keeps 1, 1.0 and True apart


class External(NamedTuple):
    """Something from outside the project, by dotted name, such as "builtins.len"."""

    name: str


class ModuleRef(NamedTuple):
    base: str  # its path, without ".py" or "/__init__.py"


class Func(NamedTuple):
    node: nodes.Function
    parent: Frame  # where it was defined: a module, a function or a class body


class Class(NamedTuple):
    body: Frame


class Instance(NamedTuple):
    cls: Class | None  # None for a plain namespace
    node: nodes.Node
    context: Hashable = None


class Super(NamedTuple):
    receiver: Atom
    after: Class


class Partial(NamedTuple):
    """A callable with some arguments in place: a bound method, or `functools.partial`."""

    target: Atom
    args: tuple[Value, ...]
    keywords: tuple[tuple[str, Value], ...] = ()


class Injected(NamedTuple):
    """FastAPI's `Depends(provider)`."""

    provider: Value


@dataclass(eq=False, slots=True)
class Box:
    """A container: "list", "tuple", "set", "dict", "generator" or "future"."""

    kind: str
    site: Site
    slots: dict[nodes.Scalar, Value] = field(default_factory=dict)  # by known index or key
    rest: Value = ()  # at places that are not known
    every: Value = ()
    is_read_whole: bool = False  # its items were read through `every`
    is_open: bool = False  # it was built with more than `slots`
    is_changed: bool = False  # something may change it after it is built


@dataclass(frozen=True, slots=True)
class Handle:
    """A Chroma client, a collection, or a framework's store around them."""

    kind: str  # "Client", "Collection", or a key of `frameworks.STORES`
    deployment: Deployment
    origin: Site | None  # the call that built the client; None if known only by annotation
    made: Site | None  # the call that returned this very object
    is_async: bool = False
    is_listed: bool = False  # an item of `list_collections()`
    trail: tuple[Hop, ...] = field(default=(), compare=False)


class Method(NamedTuple):
    """A method of a handle, a product or a box, and where it was looked up."""

    receiver: Atom
    name: str
    site: Site


class Product(NamedTuple):
    """Any other result of a Chroma call: a `Settings`, a `Schema`, what `get` returned, ...

    `path` is what was taken from it: `result["embeddings"][0]` has ("embeddings", "*").
    """

    api: str  # as in `ApiCall.api`
    site: Site
    frame: Frame
    path: tuple[str, ...] = ()


class Awaitable(NamedTuple):
    """The coroutine that an async Chroma call returns."""

    result: Value
    site: Site


# One thing that an expression may be. Most are tuples because those hash and compare quickly.
Atom = (
    Unknown
    | Const
    | External
    | ModuleRef
    | Func
    | Class
    | Instance
    | Super
    | Partial
    | Injected
    | Box
    | Handle
    | Method
    | Product
    | Awaitable
)
Value = tuple[Atom, ...]

ANYTHING = Unknown()
UNKNOWN: Value = (ANYTHING,)
TEXT: Value = (Unknown(is_text=True),)


@lru_cache(maxsize=4096, typed=True)
def const(value: nodes.Scalar) -> Value:
    return (Const(value, type(value)),)


NONE = const(None)


def union(first: Value, second: Value) -> Value:
    """Return `first` itself when `second` adds nothing."""
    if not first:
        return second
    if first is second:
        return first
    added = [atom for atom in second if atom not in first]
    if not added:
        return first
    if len(first) + len(added) > _MOST_ALTERNATIVES:
        added = _those_that_fit(first, added)
    return (*first, *added) if added else first


def accumulate(held: Value, value: Value, *, is_kept_elsewhere: bool = False) -> Value:
    """Like `union`, where each change makes other code run again: plain data soon turns unknown."""
    if not held or held is value:
        return value
    for atom in value:
        if atom in held:
            continue
        if type(atom) is Unread:
            if sum(type(other) is Unread for other in held) >= _MOST_PLAIN:
                continue
        elif is_plain(atom) and (ANYTHING in held or sum(map(is_plain, held)) >= _MOST_PLAIN):
            if isinstance(atom, Box) and not is_kept_elsewhere:
                atom.is_changed = True  # by whoever gets the unknown that stands for it
            if ANYTHING in held:
                continue
            atom = ANYTHING
        held = union(held, (atom,))
    return held


def doubted(value: Value) -> Value:
    """Add that code which is not followed may have converted or replaced any plain data."""
    has_data = any(type(a) is Const or (type(a) is Box and is_plain(a)) for a in value)
    return union(value, UNKNOWN) if has_data else value


def is_plain(atom: Atom) -> bool:
    if isinstance(atom, Box):  # an empty one may be a cache that is filled later
        return bool(atom.every) and not any(isinstance(a, Handle | Instance) for a in atom.every)
    if isinstance(atom, Product):
        return atom.api.startswith("Collection.")
    return atom.value is not None if isinstance(atom, Const) else type(atom) is Unknown


def _those_that_fit(held: Value, added: list[Atom]) -> list[Atom]:
    """Admit a few of each sort, and drop nothing that is held, so that a value stops changing."""
    counts = Counter(map(_sort, held))
    fitting = []
    for atom in added:
        counts[_sort(atom)] += 1
        if counts[_sort(atom)] <= _MOST_OF_A_SORT:
            fitting.append(atom)
            continue
        if isinstance(atom, Box):
            atom.is_changed = True
        if not isinstance(atom, Handle) and ANYTHING not in held and ANYTHING not in fitting:
            fitting.append(ANYTHING)
    return fitting


def _sort(atom: Atom) -> object:
    if isinstance(atom, Method):
        return Method, _sort(atom.receiver)
    return (atom.kind, atom.deployment) if isinstance(atom, Handle) else type(atom)


def join(values: Iterable[Value]) -> Value:
    joined: Value = ()
    for value in values:
        joined = union(joined, value) if joined else value
    return joined


def truth(atom: Atom) -> bool | None:
    if isinstance(atom, Const):
        return bool(atom.value)
    return True if isinstance(atom, Handle | Func | Class | Product) and _is_whole(atom) else None


def _is_whole(atom: Atom) -> bool:
    if isinstance(atom, Handle):  # an annotation proves a type, not that a value is there
        return atom.origin is not None
    return not isinstance(atom, Product) or not atom.path


def decided(value: Value) -> bool | None:
    """Return a value's truth if all its alternatives agree on it."""
    truths = {truth(atom) for atom in value}
    return truths.pop() if len(truths) == 1 else None


def constant(value: Value) -> Const | None:
    return value[0] if len(value) == 1 and isinstance(value[0], Const) else None


def derived(*values: Value) -> Value:
    """The result of an operation that is not followed. It remembers what was passed over."""
    for value in values:
        for atom in value:
            if type(atom) is Unread:
                return (atom,)
    return UNKNOWN


def through(value: Value, unit: Unit, node: nodes.Node, note: str = "") -> Value:
    """Add a hop to the trail of each handle in a value."""
    for atom in value:
        if type(atom) is Handle:
            site = Site(unit, node)
            return tuple([_hopped(atom, site, note) for atom in value])
    return value


def _hopped(atom: Atom, site: Site, note: str) -> Atom:
    if not isinstance(atom, Handle) or atom.origin is None:
        return atom
    hop = Hop(site, note, atom.kind != "Collection")
    if hop in atom.trail:
        return atom
    trail = (*atom.trail, hop)
    if len(trail) > _LONGEST_TRAIL:  # both ends say more than the middle
        trail = trail[: _LONGEST_TRAIL // 2] + trail[-_LONGEST_TRAIL // 2 :]
    return Handle(
        atom.kind, atom.deployment, atom.origin, atom.made, atom.is_async, atom.is_listed, trail
    )

"""What is known about an argument, part by part, and where each part is written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from chroma_lint.flow.values import Atom, Site
from chroma_lint.syntax import nodes

SCALARS = ("str", "int", "float", "bool")
NUMBERS = ("int", "float", "bool")

_LONGEST_QUOTE = 40


class Route(NamedTuple):
    """How a value gets to the call. A test on the way may stop it."""

    names: tuple[Site, ...] = ()  # the variables and calls that pass it on, from the call back
    hinges: tuple[Site, ...] = ()  # the tests of the `or` and `if` expressions that choose it


DIRECT = Route()


@dataclass(slots=True, eq=False)
class Datum:
    """One value, or with `options` a choice among several. Without a `type` nothing is known."""

    type: str = ""  # the name of its class; "None" for None
    site: Site | None = None
    route: Route = DIRECT
    is_constant: bool = False
    value: nodes.Scalar = None
    length: int | None = None
    items: tuple[Datum, ...] = ()  # those known to be there; one stands for all of `[x] * n`
    entries: tuple[tuple[Datum, Datum], ...] = ()  # those known to be there
    pieces: tuple[str | None, ...] = ()  # of a string; None is text that is not known
    options: tuple[Datum, ...] = ()
    is_reached: bool = False  # as an option: it plainly gets here, whatever the others do
    atom: Atom | None = None
    maker: str = ""  # the outside function or class whose call returned it

    @property
    def node(self) -> nodes.Node | None:
        return self.site.node if self.site else None

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def number(self) -> float | None:
        return self.value if isinstance(self.value, int | float) else None

    @property
    def truth(self) -> bool | None:
        if self.options:
            truths = {option.truth for option in self.options}
            return truths.pop() if len(truths) == 1 else None
        if self.is_constant:
            return bool(self.value)
        if self.length is not None:
            return self.length > 0
        return True if self.entries or any(self.pieces) else None

    def is_not(self, *types: str) -> bool:
        """Tell whether it is known to have none of these types."""
        if self.options:
            return all(option.is_not(*types) for option in self.options)
        return bool(self.type) and self.type not in types

    def get(self, key: str) -> Datum | None:
        return next((value for known, value in self.entries if known.text == key), None)

    def __str__(self) -> str:
        """Name it for a message: "None", "'abc'", "an empty list", "a dict"."""
        if self.is_constant:
            shown = repr(self.value)
            return shown if len(shown) <= _LONGEST_QUOTE else f"{shown[:_LONGEST_QUOTE]}..."
        if self.length == 0:
            return f"an empty {self.type}"
        return self.kind

    @property
    def kind(self) -> str:
        if self.options:
            return " or ".join(dict.fromkeys(option.kind for option in self.options))
        if self.type in ("None", "bytes"):
            return self.type
        return f"{'an' if self.type[:1] in 'aeio' else 'a'} {self.type}"

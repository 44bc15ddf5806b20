"""A collection's name is a short label of ASCII letters, digits and a little punctuation."""

import re

from chroma_lint.flow import handlers
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import ALWAYS, BEFORE_RUST, RUST, Span
from chroma_lint.rules.arguments.requests import CREATIONS, Request
from chroma_lint.rules.base import Rule
from chroma_lint.syntax import nodes

_LOOKUPS = ("get_collection", "delete_collection")
_FOREIGN = re.compile(r"[^a-zA-Z0-9._-]")
_DOTTED_QUAD = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_SHORT_NAMES = Span(last=(1, 0, 6))


def _check(request: Request) -> Problems:
    is_optional = request.method == "modify" or request.wrapper is not None
    yield from _name(request, request.get("name"), is_optional)


@for_each_option
def _name(request: Request, datum: Datum, is_optional: bool) -> Problems:
    # Before Rust, `modify` skips a falsy name, and `get_collection` may go by id.
    is_skipped = request.method in ("modify", "get_collection") and not datum.truth
    if datum.type == "None" and is_optional:
        return
    if datum.is_not("str"):
        message = f"the collection's name is {datum.kind}, not a str"
        help_line = None if datum.type == "collection" else "pass the name as a str"
        releases = RUST if is_skipped else ALWAYS
        yield Problem(datum, "collection-name-not-a-string", message, releases, help=help_line)
    elif (fault := _fault(datum)) and not (request.method in _LOOKUPS and _may_be_absent(request)):
        subject = f"the collection name {datum}" if datum.is_constant else "the collection name"
        releases = RUST if is_skipped else fault[1]
        yield Problem(datum, "collection-name-invalid", f"{subject} {fault[0]}", releases)


def _may_be_absent(request: Request) -> bool:
    """A look-up of an impossible name fails as that of any missing collection does."""
    return any(isinstance(around, nodes.Try) for around in handlers.enclosing(request.call.site))


def _fault(datum: Datum) -> tuple[str, Span] | None:
    """Judge a name, or the known pieces of one."""
    name = "".join("a" if piece is None else piece for piece in datum.pieces)
    shortest = sum(len(piece) for piece in datum.pieces if piece)
    if datum.text is not None and len(name) < 3:
        return "is shorter than 3 characters", ALWAYS
    if foreign := _FOREIGN.search(name):
        # Python's `$` lets a final newline through.
        is_last_newline = foreign[0] == "\n" and name[foreign.end() :] in ("", "a")
        return f"contains {foreign[0]!r}", RUST if is_last_newline else ALWAYS
    if name and not (name[0].isalnum() and name[-1].isalnum()):
        return "does not start and end with a letter or digit", ALWAYS
    if ".." in name:
        return "contains two periods in a row", ALWAYS
    if _DOTTED_QUAD.fullmatch(name):
        is_address = all(int(part) < 256 and part == str(int(part)) for part in name.split("."))
        return "looks like an IP address", ALWAYS if is_address else BEFORE_RUST
    if shortest > 512:
        return "is longer than 512 characters", ALWAYS
    return ("is longer than 63 characters", _SHORT_NAMES) if shortest > 63 else None


RULE = Rule(
    "CHR340",
    "invalid-collection-name",
    "a name that no collection can have",
    reports(_check, *CREATIONS, *_LOOKUPS, "modify"),
)

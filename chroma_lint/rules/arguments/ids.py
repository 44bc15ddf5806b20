"""Ids are strings, in a list."""

from chroma_lint.findings import Fix
from chroma_lint.rules.arguments import repairs
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.deletion import selects_nothing
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import ALWAYS, ALWAYS_BUT_SEGMENT, STRICT_CLIENT, Span
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Rule

_INVALID = "ids-invalid"
_EMPTY_ID = Span((1, 0, 9), needs_rust=True)


def _check(request: Request) -> Problems:
    if request.method in WRITES and not request.wrapper:
        if request.get("ids") is None and not request.call.is_open:
            yield Problem(None, _INVALID, f"`{request.method}` has no ids")
    elif request.method == "delete" and selects_nothing(request):
        return
    yield from _ids(request, request.get("ids"))


@for_each_option
def _ids(request: Request, datum: Datum) -> Problems:
    is_write = request.method in WRITES
    if datum.type == "list":
        if datum.length == 0 and request.method in ("get", "delete"):
            yield Problem(datum, "records-empty", "`ids` is an empty list", STRICT_CLIENT)
        for item in datum.items:
            yield from _id(request, item)
    elif is_write and request.wrapper:
        return  # LangChain takes any iterable
    elif datum.type == "str":
        yield from _id(request, datum)
    elif datum.type and (is_write or datum.type != "None"):
        releases = ALWAYS if is_write or datum.truth else STRICT_CLIENT
        yield Problem(
            datum,
            _INVALID,
            f"`ids` is {datum.kind}, not a list of strings",
            ALWAYS_BUT_SEGMENT if request.method == "query" else releases,
            repairs.as_list(datum) or _as_text(request, datum),
        )


@for_each_option
def _id(request: Request, datum: Datum) -> Problems:
    is_write = request.method in WRITES
    if datum.is_not("str") and not (datum.type == "None" and is_write and request.wrapper):
        releases = ALWAYS_BUT_SEGMENT if request.method == "query" else ALWAYS
        message = f"an id is {datum.kind}, not a str"
        yield Problem(datum, _INVALID, message, releases, _as_text(request, datum))
    elif datum.text == "" and is_write:
        yield Problem(datum, _INVALID, "an id is an empty string", _EMPTY_ID)


def _as_text(request: Request, datum: Datum) -> Fix | None:
    # `str(1)` is how the record was most likely stored, but nothing here shows it.
    is_safe = request.method != "delete"
    why = "" if is_safe else "; the call then deletes the record with that id"
    if datum.type == "int" and datum.is_constant:
        return repairs.replaced(datum, f'"{datum.value}"', f"write it as a str{why}", safe=is_safe)
    if datum.type == "UUID":
        return repairs.wrapped(datum, "str(", ")", f"convert it with `str`{why}", safe=is_safe)
    return None


RULE = Rule(
    "CHR320",
    "invalid-ids",
    "ids that are not a list of strings",
    reports(_check, *WRITES, "get", "query", "delete"),
    has_fix=True,
)

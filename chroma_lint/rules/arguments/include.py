"""`include` is a list of field names, and ids are not among them."""

from chroma_lint.rules.arguments import repairs
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.rules.base import Rule

_FIELDS = ("documents", "embeddings", "metadatas", "distances", "uris", "data")
_INVALID = "include-invalid"


def _check(request: Request) -> Problems:
    yield from _include(request, request.get("include"))


@for_each_option
def _include(request: Request, datum: Datum) -> Problems:
    if datum.type == "None" and request.wrapper:
        return  # LangChain leaves it out; Chroma itself refuses it
    if datum.is_not("list"):
        fix = repairs.as_list(datum)
        if datum.text:
            fix = repairs.wrapped(datum, "[", "]", "put it in a list")
        yield Problem(datum, _INVALID, f"`include` is {datum.kind}, not a list", fix=fix)
        return
    for item in datum.items:
        yield from _item(request, item, datum)


@for_each_option
def _item(request: Request, datum: Datum, include: Datum) -> Problems:
    word = (datum.text or "").lower()
    if datum.is_not("str"):
        yield Problem(datum, _INVALID, f"`include` holds {datum.kind}, not a str")
    elif word in ("ids", "id"):
        fix = repairs.without(include, datum, f"remove {datum}: ids always come back")
        yield Problem(datum, "include-ids", f"{datum} cannot be included", fix=fix)
    elif datum.text == "distances" and request.method == "get":
        why = "remove 'distances'; the result will not have them"
        fix = repairs.without(include, datum, why, safe=False)
        yield Problem(datum, _INVALID, "`get` has no distances to include", fix=fix)
    elif datum.text in ("uris", "data"):
        yield Problem(datum, _INVALID, f"`include` holds {datum}", Span(last=(0, 4, 15)))
        if datum.text == "data" and request.method == "get" and _lacks_loader(request):
            message = "'data' is included, and the collection has no data loader"
            yield Problem(datum, "data-loader-missing", message)
    elif datum.is_constant and datum.text not in _FIELDS:
        meant = next((field for field in _FIELDS if field in (word, f"{word}s")), None)
        fix = repairs.renamed(datum, meant) if meant else None
        message = f"{datum} is not a field that can be included"
        yield Problem(datum, _INVALID, message, fix=fix, help=f"choose among {', '.join(_FIELDS)}")


def _lacks_loader(request: Request) -> bool:
    opening = request.opening()
    return opening is not None and opening.lacks("data_loader")


RULE = Rule(
    "CHR310",
    "invalid-include",
    "an `include` that is not a list of known fields",
    reports(_check, "get", "query"),
    has_fix=True,
)

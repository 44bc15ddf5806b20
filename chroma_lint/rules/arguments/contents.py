"""Documents are strings, embeddings are lists of numbers, and a record needs one or the other."""

import re

from chroma_lint.rules.arguments.columns import columns, is_one_vector
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import ALWAYS, STRICT_CLIENT, Span
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Rule

_VECTORS = "embeddings-invalid"
_SOURCES = {
    **dict.fromkeys(["add", "upsert"], ("embeddings", "documents", "images", "uris")),
    "query": ("query_embeddings", "query_texts", "query_images", "query_uris"),
}


def _check(request: Request) -> Problems:
    sources = _SOURCES.get(request.method)
    if sources and not request.wrapper and request.lacks(*sources):
        message = f"`{request.method}` has neither `{sources[0]}` nor anything to embed"
        absent = tuple(filter(None, map(request.get, sources)))
        yield Problem(None, "nothing-to-embed", message, others=absent)
    elif request.method == "add" and request.lacks("embeddings"):
        both = tuple(datum for name in ("documents", "uris") if (datum := request.given(name)))
        if len(both) == 2 and all(datum.is_not("None") for datum in both):
            message = "`add` has both `documents` and `uris` to embed"
            yield Problem(both[1], "nothing-to-embed", message, STRICT_CLIENT, others=both[:1])
    for name, datum in columns(request).items():
        if name.endswith("embeddings"):
            yield from _embeddings(request, datum, name)
        elif name in ("documents", "query_texts"):
            may_be_none = not request.lacks("embeddings", "query_embeddings")
            for item in datum.items if datum.type == "list" else [datum]:
                yield from _document(request, item, name, may_be_none or item is datum)


@for_each_option
def _document(request: Request, datum: Datum, name: str, may_be_none: bool) -> Problems:
    # A list among several options for the whole argument is not looked into.
    is_whole = datum.type == "list" and datum in getattr(request.get(name), "options", ())
    if datum.is_not("str") and not is_whole and not (may_be_none and datum.type == "None"):
        message = f"`{name}` has {datum.kind} where a str belongs"
        yield Problem(datum, "documents-not-strings", message, STRICT_CLIENT)


@for_each_option
def _embeddings(request: Request, datum: Datum, name: str) -> Problems:
    if datum.is_not("list", "numpy array", "None"):
        releases = ALWAYS if datum.truth else STRICT_CLIENT
        yield Problem(datum, _VECTORS, f"`{name}` is {datum.kind}, not a list of vectors", releases)
    elif datum.type == "list" and datum.items:
        first = datum.items[0]
        if first.is_not("int", "float", "list", "numpy array"):
            message = f"`{name}` holds {first.kind}, not a list of numbers"
            yield Problem(first, _VECTORS, message, STRICT_CLIENT)
        elif first.type == "list":
            # Only the very first number's type is checked; numpy converts what it can of the rest.
            if first.items and first.items[0].is_not("int", "float"):
                message = f"a vector holds {first.items[0].kind}, not a number"
                yield Problem(first.items[0], _VECTORS, message, STRICT_CLIENT)
            for row in datum.items:
                if row.length == 0:
                    yield Problem(row, _VECTORS, "a vector is empty", Span((0, 4, 23)))
                elif row.is_not("list", "tuple", "range", "numpy array"):
                    yield Problem(row, _VECTORS, f"a vector is {row.kind}", STRICT_CLIENT)
                elif is_one_vector(row) and (odd := next(filter(_is_no_number, row.items), None)):
                    yield Problem(odd, _VECTORS, f"a vector holds {odd}, not a number")


def _is_no_number(datum: Datum) -> bool:
    """Tell what numpy cannot read as a number either."""
    is_word = datum.text is not None and not re.search(r"\d|inf|nan", datum.text, re.IGNORECASE)
    return is_word or datum.type in ("dict", "set", "list", "tuple")


RULE = Rule(
    "CHR323",
    "invalid-record-contents",
    "documents or embeddings of the wrong type, or none of either",
    reports(_check, *WRITES, "query"),
)

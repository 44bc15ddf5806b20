"""The parallel lists that make up a batch of records, or of queries."""

from chroma_lint.rules.arguments.data import NUMBERS, Datum
from chroma_lint.rules.arguments.requests import Request

_RECORDS = ("ids", "embeddings", "metadatas", "documents", "uris")
_QUERIES = ("query_embeddings", "query_texts", "query_uris")


def columns(request: Request) -> dict[str, Datum]:
    """Return the lists that are given. A framework pads and splits them, so it has none."""
    names = () if request.wrapper else _QUERIES if request.method == "query" else _RECORDS
    return {name: datum for name in names if (datum := request.given(name))}


def record_count(name: str, datum: Datum) -> int | None:
    """Count records as Chroma does, for which a lone value is one record."""
    if name.endswith("embeddings"):
        if datum.type != "list":
            return None
        if is_one_vector(datum):
            return 1
        return (
            datum.length if not datum.items or datum.items[0].type == "list" else _at_least(datum)
        )
    if datum.type == "list":
        return datum.length
    return 1 if datum.type == ("dict" if name == "metadatas" else "str") else None


def _at_least(datum: Datum) -> int | None:
    """A list of unknown items is one vector or several; with one item, either is one record."""
    return 1 if datum.length == 1 else None


def is_one_vector(datum: Datum) -> bool:
    return bool(datum.items) and datum.items[0].type in NUMBERS


def vectors(request: Request) -> list[Datum]:
    """Return the embeddings that are known to be lists."""
    datum = columns(request).get("query_embeddings" if request.method == "query" else "embeddings")
    if datum is None or datum.type != "list":
        return []
    return [datum] if is_one_vector(datum) else [row for row in datum.items if row.type == "list"]

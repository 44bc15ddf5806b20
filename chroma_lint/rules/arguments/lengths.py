"""Each list of a call has one item for each record, and there is at least one record."""

from chroma_lint.rules.arguments.columns import columns, record_count
from chroma_lint.rules.arguments.problems import Problem, Problems, reports
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Rule


def _check(request: Request) -> Problems:
    given = columns(request)
    counts = {
        name: count
        for name, datum in given.items()
        if (count := record_count(name, datum)) is not None
    }
    if empty := next((name for name, count in counts.items() if count == 0), None):
        yield Problem(given[empty], "records-empty", f"`{empty}` is an empty list")
        return
    # Unknown items may be numbers or vectors, and then neither reading may fit.
    vectors = given.get("embeddings")
    length = vectors.length if vectors and vectors.type == "list" else None
    if length and counts and not {1, length} & set(counts.values()):
        counts.setdefault("embeddings", length)
    first = next(iter(counts), "")
    if other := next((name for name in counts if counts[name] != counts[first]), None):
        message = f"`{first}` has {_records(counts[first])}, and `{other}` has {counts[other]}"
        yield Problem(given[other], "record-lengths-differ", message, others=(given[first],))


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count} records"


RULE = Rule(
    "CHR322",
    "record-counts-differ",
    "lists of ids, documents, embeddings or metadata that are empty or differ in length",
    reports(_check, *WRITES, "query"),
)

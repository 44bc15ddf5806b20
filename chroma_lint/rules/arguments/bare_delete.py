"""`delete()` does not empty a collection: it needs ids or a filter."""

from chroma_lint.rules.arguments.deletion import selects_nothing
from chroma_lint.rules.arguments.problems import Problem, Problems, reports
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.rules.base import Rule

_REFUSED = Span((0, 4, 7))  # the first releases did delete everything


def _check(request: Request) -> Problems:
    if selects_nothing(request):
        given = tuple(filter(None, map(request.get, ("ids", "where", "where_document"))))
        message = "`delete()` has neither ids nor a filter"
        yield Problem(None, "delete-without-filter", message, _REFUSED, others=given)


RULE = Rule(
    "CHR360",
    "delete-without-filter",
    "`delete()` with neither ids nor a filter",
    reports(_check, "delete"),
)

"""Index settings that `modify` cannot change, or does not know."""

from chroma_lint.rules.arguments import settings
from chroma_lint.rules.arguments.problems import Problems, reports
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.rules.base import Rule


def _check(request: Request) -> Problems:
    yield from settings.metadata_problems(request, request.given("metadata"))
    yield from settings.configuration_problems(request, request.given("configuration"))


RULE = Rule(
    "CHR351",
    "invalid-index-change",
    "an index setting that `modify` does not take",
    reports(_check, "modify"),
    has_fix=True,
)

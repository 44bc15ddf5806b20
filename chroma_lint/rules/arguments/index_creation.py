"""Index settings that a new collection cannot have."""

from chroma_lint.rules.arguments import settings
from chroma_lint.rules.arguments.problems import Problem, Problems, reports
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.requests import CREATIONS, Request
from chroma_lint.rules.base import Rule


def _check(request: Request) -> Problems:
    yield from settings.metadata_problems(request, request.given("metadata"))
    yield from settings.configuration_problems(request, request.given("configuration"))
    schema = request.given("schema")
    if schema and schema.type == "dict" and schema.truth:
        yield Problem(
            schema,
            settings.INVALID,
            "a dict is passed as `schema`",
            Span((1, 2, 0)),
            help="pass it as `metadata=` or `configuration=`: the second parameter is `schema`",
        )


RULE = Rule(
    "CHR350",
    "invalid-index-setting",
    "an index setting or value that Chroma does not have",
    reports(_check, *CREATIONS),
    has_fix=True,
)

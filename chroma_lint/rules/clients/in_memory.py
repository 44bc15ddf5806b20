"""A client that forgets everything when the process ends, outside tests."""

from collections.abc import Iterator

from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.environment import is_test_file, may_be_set_outside


def check(context: Context) -> Iterator[Report]:
    for call in context.calls(*openings.CONSTRUCTORS):
        ways = [openings.opening(context.facts, use.event) for use in call.uses]
        if not all(way.is_persistent is False for way in ways) or is_test_file(context.unit):
            continue
        if ways[0].mode == "memory" or not may_be_set_outside(
            context.facts, context.unit, "is_persistent"
        ):
            message = "this client keeps its data in memory, and loses it when the process ends"
            yield Report(call.name_span, message, "in-memory-by-default")


RULE = Rule(
    "CHR111",
    "in-memory-client",
    "an in-memory client outside tests",
    check,
    severity="warning",
    is_default=False,
)

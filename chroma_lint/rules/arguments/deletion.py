"""What a call to `delete` selects, for the rules that must not report it twice."""

from chroma_lint.rules.arguments.requests import Request


def selects_nothing(request: Request) -> bool:
    """Tell a `delete` whose ids and filters are all missing or empty."""
    given = filter(None, map(request.given, ("ids", "where", "where_document")))
    return not request.call.is_open and all(
        datum.truth is False and datum.type != "str" for datum in given
    )

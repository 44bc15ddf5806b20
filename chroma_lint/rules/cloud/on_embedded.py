"""Cloud-only features on an embedded client. These rules differ only in the feature."""

from chroma_lint.rules.base import Rule
from chroma_lint.rules.cloud.refusals import EMBEDDED, reports


def _rule(code: str, name: str, subject: str, *records: str, has_fix: bool = False) -> Rule:
    return Rule(
        code,
        f"{name}-on-embedded",
        f"{subject} on an embedded client",
        lambda context: reports(context, EMBEDDED, *records),
        has_fix=has_fix,
    )


RULES = [
    _rule("CHR001", "fork", "`fork()`", "fork-local", has_fix=True),
    _rule("CHR002", "fork-count", "`fork_count()`", "fork-count-local", has_fix=True),
    _rule("CHR003", "search", "the Search API", "search-api-local"),
    _rule("CHR004", "indexing-status", "`get_indexing_status()`", "indexing-status-local"),
    _rule("CHR005", "attached-function", "an attached function", "attached-functions-local"),
    _rule(
        "CHR006", "sparse", "a sparse index or value", "sparse-index-local", "sparse-value-local"
    ),
]

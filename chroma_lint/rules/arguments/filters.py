"""Filters that Chroma rejects. These rules differ only in their part of the grammar."""

from chroma_lint.rules.arguments import grammar
from chroma_lint.rules.arguments.problems import reports
from chroma_lint.rules.base import Rule


def _rule(code: str, name: str, summary: str, *records: str) -> Rule:
    check = reports(grammar.filter_problems, "get", "query", "delete", only=records)
    return Rule(code, name, summary, check, has_fix=True)


RULES = [
    _rule(
        "CHR301",
        "filter-with-several-keys",
        "a filter with several conditions that `$and` does not join",
        grammar.SEVERAL_KEYS,
    ),
    _rule("CHR302", "empty-filter", "an empty dict in place of no filter", grammar.EMPTY),
    _rule(
        "CHR303",
        "unknown-filter-operator",
        "an operator that `where` does not have",
        grammar.OPERATOR,
    ),
    _rule("CHR304", "invalid-filter-value", "a value that `where` does not take", grammar.VALUE),
    _rule(
        "CHR305",
        "invalid-document-filter",
        "an operator, value or pattern that `where_document` does not take",
        grammar.DOCUMENT,
        grammar.REGEX,
    ),
]

"""CHR0xx: features that only Chroma Cloud has."""

from chroma_lint.rules.cloud import on_embedded, on_server

RULES = [*on_embedded.RULES, on_server.RULE]

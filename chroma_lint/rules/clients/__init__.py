"""CHR1xx: clients and persistence."""

from chroma_lint.rules.base import Rule

RULES: list[Rule] = []

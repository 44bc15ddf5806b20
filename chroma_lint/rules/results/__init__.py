"""CHR4xx: calls that succeed and give the wrong result."""

from chroma_lint.rules.base import Rule

RULES: list[Rule] = []

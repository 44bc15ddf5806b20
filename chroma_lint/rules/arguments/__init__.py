"""CHR3xx: arguments that Chroma rejects."""

from chroma_lint.rules.base import Rule

RULES: list[Rule] = []

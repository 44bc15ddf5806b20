"""CHR2xx: API that the target version lacks or has changed."""

from chroma_lint.rules.base import Rule

RULES: list[Rule] = []

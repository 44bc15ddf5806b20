"""CHR2xx: API that the target version lacks or has changed."""

from chroma_lint.rules.versions import (
    borrowed_method,
    embeddings_truth,
    listed_collections,
    missing_attribute,
    missing_import,
    missing_keyword,
    stale_handler,
)

RULES = [
    missing_import.RULE,
    missing_attribute.RULE,
    missing_keyword.RULE,
    listed_collections.RULE,
    stale_handler.RULE,
    embeddings_truth.RULE,
    borrowed_method.RULE,
]

"""CHR3xx: arguments that Chroma rejects."""

from chroma_lint.rules.arguments import (
    bare_delete,
    batch,
    contents,
    counts,
    dimensions,
    duplicate_ids,
    ef_methods,
    ef_signature,
    filters,
    ids,
    include,
    index_change,
    index_creation,
    lengths,
    metadata,
    names,
)

RULES = [
    *filters.RULES,
    include.RULE,
    counts.RULE,
    ids.RULE,
    duplicate_ids.RULE,
    lengths.RULE,
    contents.RULE,
    dimensions.RULE,
    batch.RULE,
    metadata.RULE,
    names.RULE,
    index_creation.RULE,
    index_change.RULE,
    bare_delete.RULE,
    ef_signature.RULE,
    ef_methods.RULE,
]

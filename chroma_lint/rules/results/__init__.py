"""CHR4xx: calls that succeed and give the wrong result."""

from chroma_lint.rules.results import (
    added_twice,
    l2_as_cosine,
    misspelt_space,
    name_in_collections,
    not_included,
    request_order,
    space_already_set,
)

RULES = [
    not_included.RULE,
    misspelt_space.RULE,
    name_in_collections.RULE,
    space_already_set.RULE,
    request_order.RULE,
    added_twice.RULE,
    l2_as_cosine.RULE,
]

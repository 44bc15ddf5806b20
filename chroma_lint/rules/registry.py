"""Every rule, and the choice among them."""

from chroma_lint.rules import arguments, clients, cloud, results, versions
from chroma_lint.rules.base import Rule

# The engine reports this one itself: there is nothing for a rule to look at.
NOT_ANALYSED = Rule(
    "CHR900",
    "file-not-analysed",
    "a file that may use Chroma and could not be analysed",
    lambda context: (),
)

RULES = {
    rule.code: rule
    for family in (cloud, clients, versions, arguments, results)
    for rule in family.RULES
} | {NOT_ANALYSED.code: NOT_ANALYSED}

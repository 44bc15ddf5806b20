"""`1 - distance` taken for a similarity, in a project that never leaves the default L2."""

import re
from collections.abc import Iterator

from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.values import Atom, Product
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.results import spaces
from chroma_lint.syntax import nodes

_SUBTRACTION = re.compile(r"\b1(?:\.0?)? *- *[\w(]")
_SIMILARITY = re.compile(r"similarit|cosine|(?<![a-z])(?:sims?|cos)(?![a-z])", re.IGNORECASE)
_CHOICES = ("hnsw:space", '"space"', "'space'", "space=", "collection_metadata")


def check(context: Context) -> Iterator[Report]:
    text = context.unit.source.text
    if "distances" not in text or not _SUBTRACTION.search(text):
        return
    for node in context.facts.values(context.unit):
        if (
            type(node) is nodes.BinOp
            and node.op == "-"
            and getattr(node.left, "value", None) == 1
            and all(_is_l2_distance(context, atom) for atom in context.value(node.right))
            and _is_called_similarity(context, node)
            # Another part of the project may have made the collection first.
            and not context.facts.world.index.mentioning(_CHOICES)
        ):
            yield Report(
                (node.start, node.end),
                "this is not a cosine similarity: the collection has the default space, squared L2",
                "l2-distance-read-as-cosine",
            )


def _is_l2_distance(context: Context, atom: Atom) -> bool:
    if not isinstance(atom, Product) or atom.path != ("distances", "*", "*"):
        return False
    query = context.facts.call_at(atom.site)
    for collection in query.receivers if query else ():
        creation = context.facts.call_at(collection.made)
        ways = openings.openings_of(context.facts, collection)
        if not creation or not creation.api.endswith("create_collection"):
            return False
        if not ways or not all(way.is_embedded for way in ways):
            return False  # on a server, another program may have made it
        if any(spaces.effective(use.event) != "l2" for use in creation.uses):
            return False
    return bool(query and query.receivers)


def _is_called_similarity(context: Context, node: nodes.Node) -> bool:
    """As a mere score, `1 - distance` still ranks correctly."""
    for parent, child in ancestors(context.site(node)):
        label = getattr(parent, "keyword", None) or ""
        if isinstance(parent, nodes.Assign):
            label = context.unit.text(parent.targets[0])
        elif isinstance(parent, nodes.Entry) and parent.key is not None:
            label = context.unit.text(parent.key)
        elif isinstance(parent, nodes.Scope) and child in parent.body:
            return False
        if label:
            return _SIMILARITY.search(label) is not None
    return False


RULE = Rule(
    "CHR407",
    "l2-read-as-cosine",
    "`1 - distance` as a similarity, on a collection with the default L2 space",
    check,
    severity="warning",
)

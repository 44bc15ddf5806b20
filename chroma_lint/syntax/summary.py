"""A module's summary, and its JSON form for the cache and for worker processes."""

import json
from operator import attrgetter
from typing import Any, NamedTuple

from chroma_lint.syntax import nodes

_FIELDS = {
    cls: (str(tag), attrgetter(*cls.__match_args__)) for tag, cls in enumerate(nodes.CLASSES)
}
_BY_TAG = {tag: cls for cls, (tag, _) in _FIELDS.items()}


class Summary(NamedTuple):
    module: nodes.Module
    problems: list[tuple[str, int]]  # the cause and offset of each part that could not be parsed


def to_json(summary: Summary) -> str:
    return json.dumps(summary, default=_encode, separators=(",", ":"), check_circular=False)


def from_json(text: str) -> Summary:
    module, problems = json.loads(text, object_pairs_hook=_decode)
    return Summary(module, [(cause, offset) for cause, offset in problems])


def _encode(node: nodes.Node) -> dict[str, Any]:
    tag, fields = _FIELDS[type(node)]
    return {tag: fields(node)}


def _decode(pairs: list[tuple[str, Any]]) -> nodes.Node:
    tag, fields = pairs[0]
    return _BY_TAG[tag](*fields)

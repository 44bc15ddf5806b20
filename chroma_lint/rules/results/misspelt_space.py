"""A distance that is asked for under a key which Chroma stores, or drops, and never reads."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import NONE, Box, Const, Value, constant
from chroma_lint.flow.world import Event, Unit
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.results import spaces
from chroma_lint.syntax import nodes

_RECORD = "hnsw-space-key-misspelt"
_REASON = "a new collection then measures other distances, and one that exists keeps its own"


class Parameters(NamedTuple):
    metadata: str
    configuration: str = ""


_CREATIONS = {
    "Client.create_collection": Parameters("metadata", "configuration"),
    "Client.get_or_create_collection": Parameters("metadata", "configuration"),
    **{
        f"{package}.{method}": Parameters("collection_metadata", "collection_configuration")
        for package in ("langchain_chroma", "langchain_community")
        for method in ("__init__", "from_texts", "from_documents", "afrom_texts", "afrom_documents")
    },
    "haystack.__init__": Parameters("metadata"),
    "llama_index.__init__": Parameters("collection_kwargs"),
    "llama_index.from_params": Parameters("collection_kwargs"),
}
# Both are matched against a key's letters alone. The first says what it is for by itself.
_CLEAR_KEY = re.compile(
    r"(?:hnsw|hsnw|hnws|nhsw|hsw|hnw|nsw)(?:spaces?|sapce|distance|metric)(?:metric|function)?"
)
_LIKELY_KEY = re.compile(
    r"(?:hnsw|vector|index|embedding)?(?:space|distance|similarity|metric|dist)"
    r"(?:metric|function|func|fn|type|measure|strategy|method|space)?"
)
_NOT_L2 = re.compile(r"cos(?:ine)?(?:similarity|distance)?|ip|dot(?:product)?|(?:max)?innerproduct")


def check(context: Context) -> Iterator[Report]:
    for call in context.calls(*_CREATIONS):
        for use in call.uses:
            if report := _report(context, call, use.event):
                yield report


def _report(context: Context, call: ApiCall, event: Event) -> Report | None:
    parameters = _CREATIONS[call.api]
    metadata, configuration = (spaces.argument(event, name) for name in parameters)
    if call.api.startswith("llama_index"):
        metadata = spaces.entry(metadata, "metadata") or NONE
    chosen_otherwise = ("schema", "distance_function")
    if spaces.in_configuration(configuration) or event.is_open:
        return None
    if any(spaces.argument(event, name) != NONE for name in chosen_otherwise):
        return None
    has_function = spaces.argument(event, "embedding_function") != NONE and "Client" in call.api
    outcome = "the index keeps its default distance" if has_function else "the index stays at L2"
    box, space = spaces.plain_dict(metadata), spaces.entry(metadata, spaces.KEY)
    has_configuration = context.target.version >= (1, 0)
    if box and space != NONE:
        is_outranked = has_configuration and spaces.entry(configuration, "hnsw") != NONE
        if not is_outranked or has_function or not _is_not_l2(space or ()):
            return None
        return Report(
            _span(call, event, parameters.metadata, box, spaces.KEY),
            f'`{spaces.KEY}` is ignored by {context.target} beside `{{"hnsw": ...}}` in the'
            f" configuration, so {outcome}",
            _RECORD,
            help='put `"space"` in the configuration, with the other index settings',
        )
    # An unknown key that starts with "hnsw:" is refused in metadata, and not passed over.
    if box and (key := _near_miss(box, refused="hnsw:")):
        return Report(
            _span(call, event, parameters.metadata, box, key),
            f"Chroma does not read the key {key!r}, so {outcome}",
            _RECORD,
            _rename(context, box, key) if configuration == NONE else None,
        )
    box = spaces.plain_dict(configuration)
    if box and space == NONE and has_configuration and (key := _near_miss(box)):
        return Report(
            _span(call, event, parameters.configuration, box, key),
            f"Chroma does not read the key {key!r} in a configuration, so {outcome}",
            _RECORD,
            _nest(context, box, key),
            help='write `{"hnsw": {"space": ...}}`; a collection that exists must be rebuilt',
        )
    return None


def _letters(text: object) -> str:
    return re.sub("[^a-z]", "", str(text).lower())


def _is_not_l2(value: Value) -> bool:
    return bool(value) and all(
        isinstance(atom, Const) and _NOT_L2.fullmatch(_letters(atom.value)) for atom in value
    )


def _near_miss(box: Box, refused: str | None = None) -> str | None:
    for key, value in box.slots.items():
        if not isinstance(key, str) or (refused and key.startswith(refused)):
            continue
        is_clear = _CLEAR_KEY.fullmatch(_letters(key))
        if is_clear and not all(isinstance(atom, Const) for atom in value):
            return key
        if (is_clear or _LIKELY_KEY.fullmatch(_letters(key))) and any(
            _is_not_l2((atom,)) for atom in value
        ):
            return key
    return None


def _written(box: Box, key: str) -> nodes.Entry | None:
    entries = box.site.node.entries if isinstance(box.site.node, nodes.Dict) else []
    literal = (e for e in entries if isinstance(e.key, nodes.Constant) and e.key.value == key)
    return next(literal, None)


def _span(call: ApiCall, event: Event, parameter: str, box: Box, key: str) -> tuple[int, int]:
    entry, node = _written(box, key), event.arguments[parameter].node
    if entry and box.site.unit is call.unit and call.node.start <= entry.start < call.node.end:
        return entry.start, entry.end
    return (node.start, node.end) if node else call.name_span


def _fixable(context: Context, box: Box, key: str) -> nodes.Entry | None:
    entry, space = _written(box, key), constant(box.slots[key])
    is_valid = space is not None and space.value in ("cosine", "ip")
    if entry is None or box.site.unit is not context.unit or not is_valid:
        return None
    return None if edits.has_comment(context.unit, entry.start, entry.end) else entry


def _rename(context: Context, box: Box, key: str) -> Fix | None:
    unit, entry = context.unit, _fixable(context, box, key)
    if entry is None or entry.key is None or not isinstance(box.site.node, nodes.Dict):
        return None
    quote = unit.text(entry.key)[-1]
    new = f"{quote}{spaces.KEY}{quote}"
    if key in _keys_read(unit):
        space = getattr(constant(box.slots[key]), "value", "")
        added = edits.append_item(unit, box.site.node, f"{new}: {quote}{space}{quote}")
        return Fix(f"add {new}; {_REASON}", added, safe=False) if added else None
    return Fix(f"use {new}; {_REASON}", (Edit(entry.key.start, entry.key.end, new),), safe=False)


@lru_cache(maxsize=1)
def _keys_read(unit: Unit) -> set[str]:
    """Return the strings that a file looks up, in any dict."""
    return set(re.findall(r"""(?:\[|get\()\s*["']([^"'\n]{1,40})["']""", unit.source.text))


def _nest(context: Context, box: Box, key: str) -> Fix | None:
    entry = _fixable(context, box, key)
    if entry is None or entry.key is None or not box.slots.keys().isdisjoint({"hnsw", "spann"}):
        return None
    quote = context.unit.text(entry.key)[-1]
    nested = '"hnsw": {"space": '.replace('"', quote) + context.unit.text(entry.value) + "}"
    return Fix(f"nest it under `hnsw`; {_REASON}", (Edit(entry.start, entry.end, nested),), False)


RULE = Rule(
    "CHR402",
    "space-key-misspelt",
    "a near miss of `hnsw:space`, which leaves the index at L2",
    check,
    severity="warning",
    has_fix=True,
)

"""Finds the uses of each Cloud-only feature."""

from collections.abc import Iterator
from typing import NamedTuple

from chroma_lint.flow.facts import ApiCall, Facts, Use
from chroma_lint.flow.values import Box, Product, Value
from chroma_lint.rules.base import Context

_METHODS = {
    "Collection.fork": "fork-local",
    "langchain_chroma.fork": "fork-local",
    "Collection.fork_count": "fork-count-local",
    "Collection.search": "search-api-local",
    "langchain_chroma.hybrid_search": "search-api-local",
    "Collection.get_indexing_status": "indexing-status-local",
    "Collection.attach_function": "attached-functions-local",
    "Collection.get_attached_function": "attached-functions-local",
    "Collection.detach_function": "attached-functions-local",
}


class Feature(NamedTuple):
    record: str
    subject: str  # how a message names it
    call: ApiCall
    uses: list[Use]  # the contexts in which the call uses it


def features(context: Context) -> Iterator[Feature]:
    for call in context.calls(*_METHODS):
        yield Feature(_METHODS[call.api], f"`{call.api.partition('.')[2]}()`", call, call.uses)
    for call in context.calls("Client.create_collection", "Client.get_or_create_collection"):
        if uses := [use for use in call.uses if _has_sparse_index(context.facts, use)]:
            yield Feature("sparse-index-local", "a sparse vector index", call, uses)
    for call in context.calls("Collection.add", "Collection.upsert", "Collection.update"):
        if uses := [use for use in call.uses if _has_sparse_value(_given(use, "metadatas"), 0)]:
            yield Feature("sparse-value-local", "a sparse vector in metadata", call, uses)


def _given(use: Use, name: str) -> Value:
    passed = use.event.arguments.get(name)
    return passed.value if passed else ()


def _holds(value: Value, api: str) -> bool:
    return any(isinstance(atom, Product) and atom.api == api for atom in value)


def _has_sparse_index(facts: Facts, use: Use) -> bool:
    sparse = "chromadb.SparseVectorIndexConfig"
    return any(
        _holds(facts.indexes(schema, "create_index"), sparse)
        and not _holds(facts.indexes(schema, "delete_index"), sparse)
        for schema in _given(use, "schema")
        if isinstance(schema, Product)
    )


def _has_sparse_value(value: Value, depth: int) -> bool:
    boxes = (atom for atom in value if isinstance(atom, Box) and depth < 2)
    return _holds(value, "chromadb.SparseVector") or any(
        _has_sparse_value(box.every, depth + 1) for box in boxes
    )

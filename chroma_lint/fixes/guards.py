"""Stand-ins for Collection.fork() and fork_count() that also work on a local Chroma."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import chromadb


def fork_or_copy(
    collection: "chromadb.Collection",
    new_name: str,
) -> "chromadb.Collection":
    """Fork a collection, or copy it where Chroma cannot fork (from chroma-lint)."""
    import copy
    import logging
    import re
    from types import SimpleNamespace
    from typing import Any

    try:
        return collection.fork(new_name)
    except Exception as error:  # only the message tells this from a quota or auth error
        refusal = "forking is (not implemented|unsupported) for (local chroma|segment)"
        if not re.search(refusal, str(error), re.IGNORECASE):
            raise

    api: Any = collection._client
    home = {"tenant": collection.tenant, "database": collection.database}
    ids = collection.get(include=[])["ids"]
    # The handle's own name, metadata and settings may be out of date.
    [source] = [c for c in api.list_collections(**home) if c.id == collection.id]
    metadata = {"chroma-lint:fork-root": str(source.id), **(source.metadata or {})}

    # Settings go back as the JSON that Chroma stored: no embedding function is built.
    class Stored(SimpleNamespace):
        name = staticmethod(lambda: "chroma-lint:stored")

    schema = getattr(source, "serialized_schema", None)
    function = source.configuration_json.get("embedding_function") or {}
    stored = Stored(
        serialize_to_json=lambda: schema,
        is_legacy=lambda: function.get("type") != "known",
        name=lambda: function["name"],
        get_config=lambda: function["config"],
        default_space=lambda: "l2",
        supported_spaces=lambda: ["l2", "ip", "cosine"],
    )
    config = {**source.configuration_json, "embedding_function": stored}
    index = {key: value for key, value in metadata.items() if key.startswith("hnsw:")}
    options: Any = {"configuration": config, "metadata": index or None}
    # A collection from before chromadb 1.0 reports defaults. Its metadata is right.
    hnsw = config.get("hnsw") or {}
    is_old = not function and any(
        index.get(f"hnsw:{old}") not in (None, hnsw.get(new))
        for old, new in [
            ("space", "space"),
            ("M", "max_neighbors"),
            ("construction_ef", "ef_construction"),
            ("search_ef", "ef_search"),
        ]
    )
    if schema and not is_old:  # holds every setting, but loses the default function
        options = {"schema": stored}
        if function.get("name") == "default":
            options["configuration"] = {"embedding_function": stored}
    elif hasattr(api, "_sysdb"):  # SegmentAPI keeps index settings in a segment
        for segment in api._sysdb.get_segments(collection=source.id):
            options["metadata"] = segment["metadata"] or options["metadata"]

    clone = copy.copy(collection)  # keeps the embedding function and data loader
    clone._model = api.create_collection(new_name, **options, **home)
    try:
        # If the process is killed, half a copy must not pass for the whole.
        api._modify(clone.id, new_name=f"partial-copy-{clone.id}", **home)
        if schema:
            clone._model.serialized_schema = None  # or add() would build the function
        fields: Any = ["embeddings", "documents", "metadatas", "uris"]
        size = min(1000, api.get_max_batch_size())
        for start in range(0, len(ids), size):
            stop = start + size
            batch = ids[start:stop]
            page: Any = collection.get(batch, include=fields)
            if len(page["ids"]) != len(batch):
                raise RuntimeError(f"records left {source.name} during the copy")
            page["metadatas"] = [row or None for row in page["metadatas"]]
            clone.add(page["ids"], **{field: page.pop(field) for field in fields})
        if source.dimension and not ids:  # an emptied collection keeps its dimension
            clone.add(ids="seed", embeddings=[1.0] * source.dimension)
            clone.delete(ids=["seed"])
        api._modify(clone.id, new_name=new_name, new_metadata=metadata, **home)
        clone._model = api.get_collection(new_name, **home)
    except BaseException:
        for leftover in api.list_collections(**home):
            if leftover.id == clone.id:
                api.delete_collection(leftover.name, **home)
        raise
    message = "This Chroma cannot fork: copied %d records from %s to %s"
    logging.getLogger(__name__).warning(message, len(ids), source.name, new_name)
    return clone


def count_forks(collection: "chromadb.Collection") -> int:
    """Count a tree's forks, or its copies where Chroma cannot (from chroma-lint)."""
    import re

    try:
        return collection.fork_count()
    except AttributeError:  # chromadb before 1.5.6, where Cloud's forks can't be seen
        host = collection._client.get_settings().chroma_server_host or ""
        if hasattr(collection, "fork_count") or "trychroma.com" in host:
            raise
    except Exception as error:  # only the message tells this from a quota or auth error
        refusal = "(fork count is not implemented|count forks is unsupported) for "
        if not re.search(refusal + "(local chroma|segment)", str(error), re.IGNORECASE):
            raise

    collection.count()  # raises if the collection has been deleted
    models = collection._client.list_collections(
        tenant=collection.tenant,
        database=collection.database,
    )
    roots = {c.id: (c.metadata or {}).get("chroma-lint:fork-root") for c in models}
    return [*roots.values()].count(roots[collection.id] or str(collection.id))

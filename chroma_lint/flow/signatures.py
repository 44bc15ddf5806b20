"""The parts of chromadb's API that are modelled: names, and positional parameters on 1.5.9."""

from chroma_lint.project.scans import UNIQUE_METHODS

_RECORDS = "ids embeddings metadatas documents images uris"
_CREATION = "name schema configuration metadata embedding_function data_loader"
_HTTP = "host port ssl headers settings tenant database"

PARAMETERS = {
    api: names.split()
    for api, names in {
        "chromadb.Client": "settings tenant database",
        "chromadb.EphemeralClient": "settings tenant database",
        "chromadb.PersistentClient": "path settings tenant database",
        "chromadb.RustClient": "path settings tenant database",
        "chromadb.HttpClient": _HTTP,
        "chromadb.AsyncHttpClient": _HTTP,
        "chromadb.CloudClient": "tenant database api_key settings",
        "chromadb.AdminClient": "settings",
        "chromadb.SparseVector": "indices values labels",
        "Client.create_collection": f"{_CREATION} get_or_create",
        "Client.get_or_create_collection": _CREATION,
        "Client.get_collection": "name embedding_function data_loader",
        "Client.get_collection_by_id": "id embedding_function data_loader",
        "Client.delete_collection": "name",
        "Client.list_collections": "limit offset",
        "Collection.add": _RECORDS,
        "Collection.update": _RECORDS,
        "Collection.upsert": _RECORDS,
        "Collection.get": "ids where limit offset where_document include",
        "Collection.query": "query_embeddings query_texts query_images query_uris ids n_results"
        " where where_document include",
        "Collection.delete": "ids where where_document limit",
        "Collection.modify": "name metadata configuration",
        "Collection.peek": "limit",
        "Collection.fork": "new_name",
        "Collection.search": "searches read_level",
        "Schema.create_index": "config key",
        "Schema.delete_index": "config key",
    }.items()
}

CLOUD_ONLY_METHODS = {*UNIQUE_METHODS, "search", "hybrid_search"}

_STAR_EXPORTS = {
    *(api.removeprefix("chromadb.") for api in PARAMETERS if api.startswith("chromadb.")),
    *("Settings", "Schema", "SparseVectorIndexConfig", "Collection", "ClientAPI", "ChromaError"),
    *("EmbeddingFunction", "InternalError", "InvalidArgumentError", "NotFoundError"),
}
_MODELLED_PACKAGES = {
    "chromadb",
    "haystack_integrations",
    "langchain",
    "langchain_chroma",
    "langchain_classic",
    "langchain_community",
    "llama_index",
}


def is_modelled(dotted: str) -> bool:
    return dotted.partition(".")[0] in _MODELLED_PACKAGES


def is_chromadb(dotted: str) -> bool:
    return dotted.partition(".")[0] == "chromadb"


def exports(module: str, name: str) -> bool:
    """Tell whether `from module import *` is known to bind a name."""
    if is_chromadb(module):
        return name in _STAR_EXPORTS
    return is_modelled(module) and name.startswith("Chroma")

"""The arguments that frameworks hand to Chroma unchanged."""

from typing import NamedTuple


class Wrapper(NamedTuple):
    method: str  # the one that it ends up calling
    names: dict[str, str]  # Chroma's parameter, and the framework's; "a.b" is key b of dict a
    order: str = ""  # its positional parameters, where the analysis does not name them
    unless: str = ""  # a parameter that makes the framework ignore the others


_FILTERS = {"where": "filter", "where_document": "where_document"}
_SEARCH = {**_FILTERS, "n_results": "k"}
_DIVERSE = {**_FILTERS, "n_results": "fetch_k"}
_COLLECTION = {
    "name": "collection_name",
    "metadata": "collection_metadata",
    "configuration": "collection_configuration",
}
_CREATION = Wrapper("get_or_create_collection", _COLLECTION)
_RECORDS = {"ids": "ids", "metadatas": "metadatas"}


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


_LANGCHAIN = {
    "__init__": [_CREATION._replace(unless="create_collection_if_not_exists")],
    **dict.fromkeys(["from_documents", "afrom_documents"], (_CREATION,)),
    **dict.fromkeys(["from_texts", "afrom_texts"], (_CREATION, Wrapper("upsert", _RECORDS))),
    **dict.fromkeys(
        ["add_texts", "aadd_texts"], (Wrapper("upsert", _RECORDS, "texts metadatas ids"),)
    ),
    **dict.fromkeys(["add_documents", "aadd_documents"], (Wrapper("upsert", _same("ids")),)),
    **dict.fromkeys(
        [
            "similarity_search",
            "similarity_search_by_image",
            "similarity_search_by_image_with_relevance_score",
        ],
        (Wrapper("query", _SEARCH, "query k filter"),),
    ),
    **dict.fromkeys(
        [
            "similarity_search_by_vector",
            "similarity_search_by_vector_with_relevance_scores",
            "similarity_search_with_score",
            "similarity_search_with_vectors",
            "asimilarity_search_with_score",
        ],
        (Wrapper("query", _SEARCH, "query k filter where_document"),),
    ),
    **dict.fromkeys(
        [
            "asimilarity_search",
            "asimilarity_search_by_vector",
            "similarity_search_with_relevance_scores",
            "asimilarity_search_with_relevance_scores",
        ],
        (Wrapper("query", _SEARCH, "query k"),),
    ),
    **dict.fromkeys(
        ["max_marginal_relevance_search", "max_marginal_relevance_search_by_vector"],
        (Wrapper("query", _DIVERSE, "query k fetch_k lambda_mult filter where_document"),),
    ),
    "amax_marginal_relevance_search": [Wrapper("query", _DIVERSE, "query k fetch_k")],
    **dict.fromkeys(["search", "asearch"], (Wrapper("query", _FILTERS, "query search_type"),)),
    "as_retriever": [
        Wrapper("query", {name: f"search_kwargs.{key}" for name, key in _FILTERS.items()}),
        # An MMR retriever asks Chroma for `fetch_k` records instead.
        Wrapper("query", {"n_results": "search_kwargs.k"}, unless="search_type"),
    ],
    "get": [Wrapper("get", _same("ids where limit offset where_document include"))],
    **dict.fromkeys(
        ["delete", "adelete"], (Wrapper("delete", _same("ids where where_document"), "ids"),)
    ),
}
_LLAMA_COLLECTION = Wrapper(
    "get_or_create_collection",
    {
        "name": "collection_name",
        **{name: f"collection_kwargs.{name}" for name in ("metadata", "configuration")},
    },
)

WRAPPERS = {
    **{
        f"{package}.{method}": tuple(ways)
        for package in ("langchain_chroma", "langchain_community")
        for method, ways in _LANGCHAIN.items()
    },
    "llama_index.__init__": (_LLAMA_COLLECTION._replace(unless="chroma_collection"),),
    "llama_index.from_params": (_LLAMA_COLLECTION,),
    "haystack.__init__": (Wrapper("create_collection", {"name": "collection_name"}),),
}

"""The stores that LangChain, LlamaIndex and Haystack wrap around Chroma."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from chroma_lint.flow import containers, deployments, signatures
from chroma_lint.flow.events import Arguments, record
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Deployment,
    Handle,
    Method,
    Product,
    Site,
    Value,
    through,
    union,
)
from chroma_lint.flow.world import Invocation


def _given(call: Invocation, arguments: Arguments, name: str) -> Value:
    """Return the client or collection that a store is given, as handles."""
    handles = tuple(
        atom if isinstance(atom, Handle) else Handle("Client", "unknown", None, None)
        for atom in arguments.get(name)
        if atom not in NONE
    )
    return through(handles, call.frame.unit, call.node, "wrapped in a vector store")


def _langchain(call: Invocation, arguments: Arguments) -> Value:
    given = _given(call, arguments, "client")
    if not arguments.may_be_unset("client"):
        return given
    found: list[Deployment] = []
    if arguments.may_be_set("host"):
        found += deployments.of_hosts(arguments.get("host"))
    if arguments.may_be_set("chroma_cloud_api_key"):
        found.append("cloud")
    is_remote = not all(map(arguments.may_be_unset, ("host", "chroma_cloud_api_key")))
    is_unsure = arguments.is_open and "persist_directory" not in arguments.given
    if not is_remote and not is_unsure:
        found += deployments.of_settings(call.frame, arguments.get("client_settings"))
    return union(given, deployments.clients(call, found))


def _llama_index(call: Invocation, arguments: Arguments) -> Value:
    if "collection" in arguments.given:
        return _given(call, arguments, "collection")
    given = _given(call, arguments, "chroma_collection")
    if not arguments.may_be_unset("chroma_collection"):
        return given
    return union(given, deployments.clients(call, deployments.of_hosts(arguments.get("host"))))


def _llama_index_from_params(call: Invocation, arguments: Arguments) -> Value:
    found: list[Deployment] = []
    if "persist_dir" in arguments.given and arguments.may_be_set("persist_dir"):
        found += deployments.of_settings(call.frame, NONE)
    if arguments.may_be_unset("persist_dir"):
        found += deployments.of_hosts(arguments.get("host"))
    return deployments.clients(call, found)


def _haystack(call: Invocation, arguments: Arguments) -> Value:
    found: list[Deployment] = []
    if arguments.may_be_set("host") and arguments.may_be_set("port"):
        found += deployments.of_hosts(arguments.get("host"))
    is_unsure = arguments.is_open and "persist_path" not in arguments.given
    if not is_unsure and (arguments.may_be_unset("host") or arguments.may_be_unset("port")):
        settings = tuple(atom for atom in arguments.get("client_settings") if atom not in NONE)
        slots, _ = containers.entries(call.frame, settings)
        is_chosen = "chroma_api_impl" in slots
        found += ["unknown"] if is_chosen else deployments.of_settings(call.frame, NONE)
    return deployments.clients(call, found)


class Constructor(NamedTuple):
    parameters: str
    clients: Callable[[Invocation, Arguments], Value]


class Store(NamedTuple):
    constructors: dict[str, Constructor]  # by class method; "" is the class itself
    handles: dict[str, str]  # the attributes that hold a "Client" or a "Collection"


def _langchain_store(connection: str, *collections: str) -> Store:
    def constructor(parameters: str) -> Constructor:
        return Constructor(f"{parameters} persist_directory {connection}", _langchain)

    texts = constructor("texts embedding metadatas ids collection_name")
    documents = constructor("documents embedding ids collection_name")
    return Store(
        {
            "": constructor("collection_name embedding_function"),
            **dict.fromkeys(["from_texts", "afrom_texts"], texts),
            **dict.fromkeys(["from_documents", "afrom_documents"], documents),
        },
        {"_client": "Client", **dict.fromkeys(["_collection", *collections], "Collection")},
    )


_LLAMA_PARAMETERS = "collection_name host port ssl headers persist_dir collection_kwargs"
_HAYSTACK_PARAMETERS = (
    "collection_name embedding_function persist_path host port distance_function metadata"
    " client_settings"
)
STORES = {
    "langchain_chroma": _langchain_store(
        "host port headers chroma_cloud_api_key tenant database client_settings",
        "_chroma_collection",
    ),
    "langchain_community": _langchain_store("client_settings"),
    "llama_index": Store(
        {
            "": Constructor(f"chroma_collection {_LLAMA_PARAMETERS}", _llama_index),
            "from_collection": Constructor("collection", _llama_index),
            "from_params": Constructor(_LLAMA_PARAMETERS, _llama_index_from_params),
        },
        {"_collection": "Collection", "client": "Collection"},
    ),
    "haystack": Store(
        {"": Constructor(_HAYSTACK_PARAMETERS, _haystack)},
        {"_client": "Client", "_collection": "Collection"},
    ),
}
_KINDS = {
    ("langchain_chroma", "Chroma"): "langchain_chroma",
    ("langchain_community", "Chroma"): "langchain_community",
    ("langchain_classic", "Chroma"): "langchain_community",
    ("langchain", "Chroma"): "langchain_community",
    ("llama_index", "ChromaVectorStore"): "llama_index",
    ("haystack_integrations", "ChromaDocumentStore"): "haystack",
}


def store_kind(dotted: str) -> str | None:
    return _KINDS.get((dotted.partition(".")[0], dotted.rpartition(".")[2]))


def construct(dotted: str, call: Invocation) -> Value | None:
    """Call a store's class or class method, with API names such as "llama_index.from_params".

    The class itself is "__init__".
    """
    kind, name = store_kind(dotted), ""
    if kind is None:
        owner, _, name = dotted.rpartition(".")
        kind = store_kind(owner)
    if kind is None or name not in STORES[kind].constructors:
        return None
    constructor = STORES[kind].constructors[name]
    arguments = Arguments(call, constructor.parameters.split())
    stores = tuple(
        replace(handle, kind=kind, made=call.site, is_listed=False)
        for handle in constructor.clients(call, arguments)
        if isinstance(handle, Handle)
    )
    return record(call, f"{kind}.{name or '__init__'}", arguments, tuple(dict.fromkeys(stores)))


def attribute(store: Handle, name: str, site: Site) -> Value:
    kind = STORES[store.kind].handles.get(name)
    return (replace(store, kind=kind),) if kind else (Method(store, name, site),)


def call_method(store: Handle, method: Method, call: Invocation) -> Value:
    api = f"{store.kind}.{method.name}"
    is_langchain = store.kind.startswith("langchain")
    parameters = signatures.PARAMETERS.get(f"Collection.{method.name}", []) if is_langchain else []
    result = (replace(store, made=call.site),) if api == "langchain_chroma.fork" else UNKNOWN
    if is_langchain and method.name == "get":  # it hands back the collection's own result
        result = (Product("Collection.get", call.site, call.frame),)
    return record(call, api, Arguments(call, parameters), result, method)

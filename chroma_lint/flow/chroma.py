"""What chromadb's constructors, clients and collections return."""

from dataclasses import replace

from chroma_lint.flow import containers, deployments, frameworks, signatures
from chroma_lint.flow.events import Arguments, record
from chroma_lint.flow.objects import assign_place
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Awaitable,
    Deployment,
    Handle,
    Method,
    Product,
    Site,
    Value,
    const,
    union,
)
from chroma_lint.flow.world import Frame, Invocation

_EMBEDDED = {"Client", "EphemeralClient", "PersistentClient"}
_REMOTE = {"HttpClient", "AsyncHttpClient", "CloudClient"}
_GIVE_COLLECTIONS = {
    "Client.create_collection",
    "Client.get_collection",
    "Client.get_collection_by_id",
    "Client.get_or_create_collection",
    "Collection.fork",
}
_GIVE_RECORDS = {"Collection.get", "Collection.query", "Collection.peek"}
_NEVER_ASYNC = {"get_settings", "clear_system_cache", "get_model", "close"}
_DATA_ATTRIBUTES = {"name", "id", "metadata", "configuration", "schema", "tenant", "database"}


def call_function(dotted: str, call: Invocation) -> Value:
    """Call anything imported from chromadb. Its API name is "chromadb." and the last part."""
    frame, name = call.frame, dotted.rpartition(".")[2]
    api = f"chromadb.{name}"
    is_class = dotted == "chromadb.api.client.Client"  # whose parameters come in another order
    parameters = ["tenant", "database", "settings"] if is_class else signatures.PARAMETERS.get(api)
    arguments = Arguments(call, parameters or [])
    found: list[Deployment]
    if name in _EMBEDDED:
        found = deployments.of_settings(frame, arguments.get("settings"))
    elif name == "RustClient":
        found = ["rust"]
    elif name in _REMOTE:
        is_cloud = name == "CloudClient"
        hosts = (
            const("api.trychroma.com") if is_cloud else arguments.get("host", const("localhost"))
        )
        found = deployments.of_hosts(hosts)
        _make_remote(frame, arguments.get("settings"), hosts)
    elif name[:1].isupper():
        return record(call, api, arguments, _product(api, call, arguments))
    else:
        return record(call, api, arguments, UNKNOWN)
    is_async = name == "AsyncHttpClient"
    result = deployments.clients(call, found, is_async=is_async)
    return record(call, api, arguments, (Awaitable(result, call.site),) if is_async else result)


def _make_remote(frame: Frame, settings: Value, hosts: Value) -> None:
    """The HTTP constructors write to the `Settings` that they are given."""
    implementation = const("chromadb.api.fastapi.FastAPI")
    for atom in settings:
        if isinstance(atom, Product):
            frame.variables.set((atom, "chroma_server_host"), hosts)
            frame.variables.set((atom, "chroma_api_impl"), implementation)


def _product(api: str, call: Invocation, arguments: Arguments) -> Value:
    product = Product(api, call.site, call.frame)
    for name, passed in arguments.given.items():
        call.frame.world.write((product, name, "given"), passed.value or UNKNOWN)
    if arguments.is_open:
        call.frame.world.write((product, "**"), union(NONE, UNKNOWN))
    return (product,)


def set_field(frame: Frame, product: Product, name: str, value: Value, site: Site) -> None:
    assign_place(frame, (product, name), value, is_sure=True)
    frame.world.write((product, "changed"), const(name))
    parents = site.unit.parents
    block = parents[parents[site.node]]
    if not block.start <= product.site.node.start < block.end or site.unit is not product.site.unit:
        frame.world.write((product, name, "conditional"), UNKNOWN)


def attribute(frame: Frame, atom: Handle | Product, name: str, site: Site) -> Value:
    if isinstance(atom, Product):
        if atom.api == "chromadb.Settings" and name not in ("copy", "model_copy"):
            value = deployments.setting(frame, atom, name)
            return UNKNOWN if NONE[0] in value else value
        return (Method(atom, name, site),)
    if atom.kind in frameworks.STORES:
        return frameworks.attribute(atom, name, site)
    if name == "_client" and atom.kind == "Collection":
        return UNKNOWN  # the server API, whose methods return models and not collections
    return UNKNOWN if name in _DATA_ATTRIBUTES else (Method(atom, name, site),)


def call_method(method: Method, call: Invocation) -> Value:
    receiver = method.receiver
    if isinstance(receiver, Product):
        return _call_product(receiver, method, call)
    assert isinstance(receiver, Handle)
    if receiver.kind in frameworks.STORES:
        return frameworks.call_method(receiver, method, call)
    api = f"{receiver.kind}.{method.name}"
    made = None if call.frame.world.is_survey else call.site
    collection = replace(receiver, kind="Collection", made=made, is_listed=False)
    result: Value
    if api in _GIVE_COLLECTIONS:
        result = (collection,)
    elif api == "Client.list_collections":
        listed = (replace(collection, is_listed=True),)
        result = containers.make_box(call.frame, call.node, "list", rest=listed)
    elif api in _GIVE_RECORDS:
        result = (Product(api, call.site, call.frame),)
    elif api == "Client.__enter__":
        result = (receiver,)
    else:
        result = UNKNOWN
    if receiver.is_async and method.name not in _NEVER_ASYNC:
        result = (Awaitable(result, call.site),)
    return record(call, api, Arguments(call, signatures.PARAMETERS.get(api, [])), result, method)


def _call_product(product: Product, method: Method, call: Invocation) -> Value:
    frame = call.frame
    if product.api == "chromadb.Schema":
        api = f"Schema.{method.name}"
        arguments = Arguments(call, signatures.PARAMETERS.get(api, []))
        frame.world.write((product, method.name), arguments.get("config"))
        return record(call, api, arguments, (product,), method)
    if product.api in _GIVE_RECORDS and method.name == "get" and not product.path:
        return containers.item(frame, (product,), call.argument(0))
    if method.name in ("update", "pop", "setdefault", "clear"):
        frame.world.write((product, "changed"), UNKNOWN)
    return UNKNOWN

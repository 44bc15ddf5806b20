"""A keyword that belongs to another library or another call, and that no release has taken.

Only well-known slips are listed: any other unknown keyword may be one of a newer release.
"""

from collections.abc import Iterator

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import NONE, External, Handle
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

# Each slip, with the keyword that takes the very same value, if there is one.
_WRITING = {
    **{name: f"{name}s" for name in ("id", "document", "embedding", "metadata")},
    **dict.fromkeys(["texts", "vectors", "embedding_function"], ""),
}
_PLACES = dict.fromkeys(["path", "persist_directory", "host", "port"], "")
SLIPS: dict[str, dict[str, str]] = {
    **dict.fromkeys(["Collection.add", "Collection.update", "Collection.upsert"], _WRITING),
    "Collection.get": {"id": "ids", "filter": "where", "n_results": "limit"},
    "Collection.delete": dict.fromkeys(["id", "filter"], ""),  # no fix may start deleting
    "Collection.query": {
        **dict.fromkeys(["k", "top_k", "n_result", "num_results"], "n_results"),
        **{name: f"{name}s" for name in ("query_text", "query_embedding")},
        **dict.fromkeys(["query", "queries", "embeddings", "filters", "embedding_function"], ""),
        "filter": "where",
    },
    **dict.fromkeys(["chromadb.Client", "chromadb.EphemeralClient"], _PLACES),
    "chromadb.PersistentClient": {"persist_directory": "path", "host": "", "port": ""},
    "chromadb.HttpClient": dict.fromkeys(["path", "persist_directory"], ""),
}


def _check(context: Context) -> Iterator[Report]:
    for call in context.calls(*SLIPS):
        node, slips = call.node, SLIPS[call.api]
        if not isinstance(node, nodes.Call):
            continue
        wrong = [(arg, arg.keyword) for arg in node.args if arg.keyword and arg.keyword in slips]
        if not wrong or not _is_surely_chromas(context, call, node):
            continue
        guards = context.guards
        if guards.is_version_checked(call.site) or guards.is_expected(call.site, "TypeError"):
            continue
        owner, _, name = call.api.partition(".")
        meant = [slips[keyword] for _, keyword in wrong]
        for arg, keyword in wrong:
            span, right = (arg.start, arg.start + len(keyword)), slips[keyword]
            is_free = right and meant.count(right) == 1 and right not in call.names
            fix = Fix(f"rename it to `{right}`", (Edit(*span, right),))
            yield Report(
                span,
                f"`{name}()` has no argument `{keyword}`",
                f"{'client' if owner == 'chromadb' else 'collection'}-argument-unknown",
                fix if is_free and not call.is_open else None,
            )


def _is_surely_chromas(context: Context, call: ApiCall, node: nodes.Call) -> bool:
    """Another store that reaches the same call may well take the keyword."""
    if call.is_direct and isinstance(node.func, nodes.Attribute):
        receivers = (atom for atom in context.value(node.func.value) if atom not in NONE)
        return all(isinstance(atom, Handle) and atom.origin for atom in receivers)
    return context.value(node.func) == (External(call.api),)


RULE = Rule(
    "CHR380",
    "borrowed-keyword",
    "a keyword from another library or call, such as `top_k` or `persist_directory`",
    _check,
    has_fix=True,
)

"""A method of LangChain's vector stores, called on a chromadb collection or client."""

from collections.abc import Iterator

from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions.evidence import class_name, handles, is_expected, is_patched
from chroma_lint.syntax import nodes

METHODS = {
    *("as_retriever", "add_documents", "add_texts", "from_documents", "from_texts"),
    *("similarity_search", "similarity_search_by_vector", "similarity_search_with_score"),
    *("similarity_search_with_relevance_scores", "max_marginal_relevance_search"),
}


def check(context: Context) -> Iterator[Report]:
    for call in context.facts.calls(context.unit):
        node = call.method.node if call.method and call.is_direct else None
        if not isinstance(node, nodes.Attribute) or node.attr not in METHODS:
            continue
        receivers = handles(context, node.value)
        # An annotation alone may be the mistake, and the object really LangChain's.
        if not receivers or not all(handle.origin for handle in receivers):
            continue
        if not is_expected(context, node, "AttributeError") and not is_patched(context, node.attr):
            yield Report(
                call.name_span,
                f"`{node.attr}()` is LangChain's: chromadb's `{class_name(receivers[0])}` lacks it",
                "collection-is-not-a-vector-store",
                handle=receivers[0],
            )


RULE = Rule(
    "CHR207", "borrowed-method", "a LangChain method on a chromadb collection or client", check
)

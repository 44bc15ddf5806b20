"""A keyword argument that the target version has removed, or does not take yet."""

from collections.abc import Iterator

from chroma_lint.flow.facts import ApiCall
from chroma_lint.kb import api
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions.evidence import class_name, external, handles, is_expected, lacks
from chroma_lint.syntax import nodes

_EMBEDDING_FUNCTIONS = "chromadb.utils.embedding_functions"


def check(context: Context) -> Iterator[Report]:
    for call in context.facts.calls(context.unit):
        node = call.node
        if not isinstance(node, nodes.Call) or not any(arg.keyword for arg in node.args):
            continue
        callees = _callees(context, call, node)
        for arg in node.args:
            keyword = arg.keyword or ""
            found = [api.absence(callee, keyword, context.target.version) for callee in callees]
            if found and found[0] and all(found) and not is_expected(context, node, "TypeError"):
                subject = f"argument `{keyword}` in `{callees[0].rpartition('.')[2]}`"
                yield Report(
                    (arg.start, arg.start + len(keyword)),
                    lacks(context, subject, found[0]),
                    "keyword-not-in-release",
                )


def _callees(context: Context, call: ApiCall, node: nodes.Call) -> list[str]:
    """Return the table's names for everything that may be called, or nothing if that is unsure."""
    if call.is_direct and isinstance(node.func, nodes.Attribute):
        receivers = handles(context, node.func.value)
        return [f"{class_name(handle)}.{node.func.attr}()" for handle in receivers]
    module, _, name = external(context, node.func).rpartition(".")
    if module.startswith(_EMBEDDING_FUNCTIONS):  # each class has a submodule too
        module = _EMBEDDING_FUNCTIONS
    return [f"{module}.{name}()"]


RULE = Rule(
    "CHR203", "keyword-not-in-version", "a keyword argument that the target version lacks", check
)

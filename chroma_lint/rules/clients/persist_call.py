"""`persist()`, which went in chromadb 0.4 and which langchain-chroma never had."""

from collections.abc import Iterator

from chroma_lint.findings import Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import NONE, Handle, Instance, Method
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients.openings import is_in_memory
from chroma_lint.syntax import nodes

_OWNERS = {
    "Client.persist": ("Client", "a client"),
    "Collection.persist": ("Collection", "a collection"),
    "langchain_chroma.persist": ("Chroma", "langchain-chroma's store"),
}


def check(context: Context) -> Iterator[Report]:
    for call in context.calls(*_OWNERS) if context.target.version >= (0, 4) else ():
        if (
            not _always_fails(context, call)
            or context.guards.is_version_checked(call.site)
            or context.guards.is_expected(call.site, "AttributeError")
        ):
            continue
        class_name, owner = _OWNERS[call.api]
        version = "" if class_name == "Chroma" else f" in {context.target}"
        yield Report(
            call.name_span,
            f"{owner} has no `persist()`{version}",
            "persist-removed",
            _fix(context, call),
            raises=f"AttributeError: '{class_name}' object has no attribute 'persist'",
            handle=call.receivers[0],
        )


def _always_fails(context: Context, call: ApiCall) -> bool:
    """Another alternative, such as langchain-community's store, may have the method."""
    unit, lookup = call.method or call.site
    if not isinstance(lookup, nodes.Attribute):
        return False
    owners = context.facts.value(unit, lookup.value)
    return all(isinstance(atom, Handle | Instance) or atom in NONE for atom in owners) and all(
        isinstance(atom, Method) and f"{getattr(atom.receiver, 'kind', '')}.persist" in _OWNERS
        for atom in context.facts.value(unit, lookup)
    )


def _fix(context: Context, call: ApiCall) -> Fix | None:
    unit, statement = context.unit, context.unit.parents[call.node]
    if not isinstance(call.node, nodes.Call) or not isinstance(statement, nodes.ExprStmt):
        return None
    if not call.is_direct or call.node.args or not edits.is_inert(call.node.func):
        return None
    if not (removal := edits.remove_statement(unit, statement)):
        return None
    if is_in_memory(context.facts, tuple(call.receivers)):
        reason = "the client is in memory, so the program then ends well and saves nothing"
        return Fix(f"remove the call; {reason}", removal, safe=False)
    return Fix("remove the call", removal)


RULE = Rule("CHR101", "persist-call", "`persist()`, which no longer exists", check, has_fix=True)

"""A method or attribute of a client or collection that the target version lacks."""

from collections.abc import Iterator
from functools import cache, partial

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.values import Handle
from chroma_lint.kb import api
from chroma_lint.kb.wording import Release
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.versions.evidence import class_name, handles, is_expected, is_patched, lacks
from chroma_lint.syntax import nodes

_RECORD = "attribute-not-in-release"
_CLASSES = ("Client", "AsyncClient", "Collection", "AsyncCollection")


@cache
def _missing_names(version: Release) -> frozenset[str]:
    found = frozenset(
        name
        for scope in _CLASSES
        for name in api.changing_names(scope)
        if api.absence(scope, name, version)
    )
    return found - {"persist"}  # it has a rule of its own


def _absence(context: Context, receivers: list[Handle], name: str) -> api.Absence | None:
    version = context.target.version
    are_collections = api.behaviour("list_collections gives", version) == "collections"
    found = [
        api.absence(class_name(handle), name, version)
        if are_collections or not handle.is_listed
        else None
        for handle in receivers
    ]
    return found[0] if found and all(found) else None


def check(context: Context) -> Iterator[Report]:
    missing = _missing_names(context.target.version)
    patched = cache(partial(is_patched, context))
    for node in context.facts.values(context.unit):
        if type(node) is not nodes.Attribute or node.attr not in missing:
            continue
        receivers = handles(context, node.value)
        absence = _absence(context, receivers, node.attr)
        if absence and not is_expected(context, node, "AttributeError") and not patched(node.attr):
            new = _successor(context, receivers, node.attr)
            yield Report(
                (node.name_start, node.end),
                lacks(context, f"`{class_name(receivers[0])}.{node.attr}`", absence),
                _RECORD,
                Fix(f"use `{new}`", (Edit(node.name_start, node.end, new),)) if new else None,
                help=f"use `{new}`" if new else None,
                handle=receivers[0],
            )
    if "__enter__" in missing:
        yield from _context_managers(context)


def _successor(context: Context, receivers: list[Handle], name: str) -> str | None:
    renames = api.renames()["attributes"]
    found = {renames.get(f"{class_name(handle)}.{name}") for handle in receivers}
    new: str | None = found.pop() if len(found) == 1 else None
    return new if new and not _absence(context, receivers, new.removesuffix("()")) else None


def _context_managers(context: Context) -> Iterator[Report]:
    values = context.facts.values(context.unit)
    if "with" not in context.unit.source.text or not any(
        type(atom) is Handle and atom.kind == "Client"
        for value in values.values()
        for atom in value
    ):
        return
    for item in context.unit.all_nodes:
        if isinstance(item, nodes.WithItem):
            receivers = handles(context, item.context)
            absence = _absence(context, receivers, "__enter__")
            if absence and _is_bare(context, item) and not is_expected(context, item, "TypeError"):
                message = lacks(context, "support for `with` on a client", absence)
                span = (item.context.start, item.context.end)
                yield Report(span, message, _RECORD, handle=receivers[0])


def _is_bare(context: Context, item: nodes.WithItem) -> bool:
    """The analysis sees through wrappers such as `nullcontext(client)`, which `with` does take."""
    calls = context.facts.calls(context.unit)
    is_constructor = any(call.node is item.context for call in calls)
    return is_constructor or all(
        handle.origin is not None and not isinstance(item.context, nodes.Call)
        for handle in handles(context, item.context)
    )


RULE = Rule(
    "CHR202",
    "attribute-not-in-version",
    "a method or attribute that the target version lacks",
    check,
    has_fix=True,
)

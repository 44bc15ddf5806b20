"""A client constructor, which is a function, in a place where Python needs a class."""

from collections.abc import Iterator

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow import handlers
from chroma_lint.flow.conditions import ancestors, is_in, last_name
from chroma_lint.flow.values import NONE, Atom, Class, External, Site
from chroma_lint.rules import edits, usage
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

_SYNC = ("Client", "EphemeralClient", "PersistentClient", "RustClient", "HttpClient", "CloudClient")
_TYPES = {
    **{f"chromadb.{name}": "ClientAPI" for name in _SYNC},
    "chromadb.AsyncHttpClient": "AsyncClientAPI",
    "chromadb.AdminClient": "AdminAPI",
}
_CHROMA_CLASSES = ("API", "Client", ".Collection", ".AsyncCollection", ".Settings")


def check(context: Context) -> Iterator[Report]:
    text = context.unit.source.text
    for node, value in context.facts.values(context.unit).items() if "Client" in text else ():
        factory = value[0] if len(value) == 1 else None
        if type(factory) is not External or factory.name not in _TYPES:
            continue
        if not isinstance(node, nodes.Name | nodes.Attribute) or text.startswith("(", node.end):
            continue
        site = context.site(node)
        place = _needs_class(context, site)
        if (
            place
            and _is_evaluated(context, site)
            and not handlers.is_handled(context.facts, site, "TypeError")
        ):
            yield Report(
                (node.start, node.end),
                f"`{factory.name}` is a function, not a class, so {place} raises TypeError",
                "client-factory-as-type",
                _fix(context, node, _TYPES[factory.name]) if place == "`|`" else None,
            )


def _needs_class(context: Context, site: Site) -> str | None:
    parents = context.unit.parents
    node, parent = site.node, parents[site.node]
    if isinstance(parent, nodes.BinOp) and parent.op == "|":
        other = parent.right if node is parent.left else parent.left
        return "`|`" if _is_plain_type(context, other) else None
    if isinstance(parent, nodes.Sequence) and parent.kind == "tuple":
        node, parent = parent, parents[parent]
    owner = parents.get(parent) if isinstance(parent, nodes.Arg) and not parent.keyword else None
    if isinstance(owner, nodes.Class):
        return "subclassing it"
    function = usage.called_with(context.facts, context.site(node)).removeprefix("builtins.")
    is_second = isinstance(owner, nodes.Call) and owner.args[1:] == [parent]
    return f"`{function}`" if is_second and function in ("isinstance", "issubclass") else None


def _is_plain_type(context: Context, node: nodes.Node) -> bool:
    """The constructs of `typing` accept a function beside `|`; classes and None do not."""
    if isinstance(node, nodes.BinOp):
        return _is_plain_type(context, node.left) and _is_plain_type(context, node.right)
    if isinstance(node, nodes.Constant):
        return node.value is None
    if isinstance(node, nodes.Subscript):
        return last_name(node.value) in ("list", "dict", "tuple", "set", "type")
    return all(map(_is_plain, context.value(node)))


def _is_plain(atom: Atom) -> bool:
    if not isinstance(atom, External):
        return isinstance(atom, Class) or atom in NONE
    package = atom.name.partition(".")[0]
    return package in ("builtins", "pathlib") or (
        package == "chromadb" and atom.name.endswith(_CHROMA_CLASSES)
    )


def _is_evaluated(context: Context, site: Site) -> bool:
    is_annotation = is_of_variable = False
    for parent, child in ancestors(site):
        if isinstance(parent, nodes.Other) and parent.kind == "type alias":
            return False
        if isinstance(parent, nodes.If) and last_name(parent.test) == "TYPE_CHECKING":
            if is_in(parent.body, child):
                return False
        elif child in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
            is_annotation, is_of_variable = True, isinstance(parent, nodes.Assign)
        elif is_of_variable and isinstance(parent, nodes.Scope):
            if isinstance(parent, nodes.Function):
                return False
            is_of_variable = False
    return not is_annotation or not any(
        isinstance(statement, nodes.ImportFrom)
        and statement.module == "__future__"
        and any(alias.name == "annotations" for alias in statement.names)
        for statement in context.unit.module.body
    )


def _fix(context: Context, node: nodes.Node, name: str) -> Fix | None:
    unit, message = context.unit, f"use `{name}`"
    outer = (parent for parent, _ in ancestors(context.site(node)))
    if isinstance(next(p for p in outer if not isinstance(p, nodes.BinOp)), nodes.Arg):
        return None  # in `isinstance`, the type of every client is not what was asked
    if isinstance(node, nodes.Attribute):
        is_package = context.value(node.value) == (External("chromadb"),)
        return (
            Fix(message, (Edit(node.name_start, node.end, f"api.{name}"),)) if is_package else None
        )
    renaming = Edit(node.start, node.end, name)
    imports = [
        statement
        for statement in unit.module.body
        if isinstance(statement, nodes.ImportFrom)
        and statement.module in ("chromadb", "chromadb.api")
        and statement.end < node.start
        and statement.names[0].name != "*"
    ]
    if any(a.name == name and not a.asname for statement in imports for a in statement.names):
        return Fix(message, (renaming,))
    is_free = name not in unit.module.binds and name not in unit.module.mentions
    addition = edits.append_item(unit, imports[0], name) if imports and is_free else None
    return Fix(message, (*addition, renaming)) if addition else None


RULE = Rule(
    "CHR109",
    "constructor-as-type",
    "a client constructor used as a type, where that fails at run time",
    check,
    has_fix=True,
)

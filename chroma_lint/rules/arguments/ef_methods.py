"""Newer releases call `name()` and `embed_query()`, which only Chroma's base class supplies."""

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.values import Instance
from chroma_lint.rules.arguments import bindings, classes
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.requests import CREATIONS, Request, requests
from chroma_lint.rules.base import Rule
from chroma_lint.syntax import nodes

_FIRST_CALLED = {"name": Span((1, 0, 12)), "embed_query": Span((1, 1, 0))}


def _check(request: Request) -> Problems:
    if request.method != "query":
        function = request.given("embedding_function")
        for problem in _lacking(request, function, "name"):
            if request.method == "get_or_create_collection" or _compares_names(request):
                yield problem
    elif (texts := request.given("query_texts")) and request.lacks("query_embeddings"):
        opening = request.opening()
        function = opening.given("embedding_function") if opening else None
        for problem in _lacking(request, function, "embed_query"):
            yield problem._replace(datum=texts)


def _compares_names(request: Request) -> bool:
    """Tell a `get_collection` of a collection that this file creates with a function."""
    name = request.given("name")
    if request.method != "get_collection" or name is None or name.text is None:
        return False
    for creation in requests(request.context, *CREATIONS):
        created, function = creation.given("name"), creation.get("embedding_function")
        if created and created.text == name.text and not creation.wrapper:
            return function is None or isinstance(function.atom, Instance)
    return False


@for_each_option
def _lacking(request: Request, datum: Datum, method: str) -> Problems:
    cls = classes.plain_class(request, datum.atom) if isinstance(datum.atom, Instance) else None
    if cls and cls.has("__call__") and not cls.has(method):
        yield Problem(
            datum,
            "ef-missing-name",
            f"the embedding function `{cls.name}` has no `{method}()`",
            _FIRST_CALLED[method],
            _subclassed(cls),
            edits_elsewhere=True,
        )


def _subclassed(cls: classes.PlainClass) -> Fix | None:
    unit, node = cls.site
    if unit is not cls.request.call.unit or not isinstance(node, nodes.Class) or node.bases:
        return None
    imports = [line for line in unit.module.body if isinstance(line, nodes.Import)]
    aliases = (alias for line in imports if line.end < node.start for alias in line.names)
    package = next(
        (alias.asname or alias.name for alias in aliases if alias.name == "chromadb"), ""
    )
    variables = bindings.variables(unit.module)
    end = node.name_start + len(node.name)
    if not package or len(variables[package].binders) > 1 or unit.source.text[end] != ":":
        return None
    # The base class turns what `__call__` returns into arrays, which only Chroma may be seeing.
    uses = [unit.parents[name] for name in variables[node.name].occurrences]
    is_safe = not cls.request.context.facts.world.index.importers(unit.path) and all(
        isinstance(use, nodes.Call)
        and getattr(unit.parents[use], "keyword", "") == "embedding_function"
        for use in uses
    )
    is_safe &= "self(" not in unit.text(node)
    why = "" if is_safe else "; other callers then get numpy arrays from it"
    base = f"({package}.EmbeddingFunction)"
    return Fix(f"subclass `chromadb.EmbeddingFunction`{why}", (Edit(end, end, base),), is_safe)


RULE = Rule(
    "CHR371",
    "embedding-function-methods",
    "an embedding function without the `name()` or `embed_query()` that Chroma calls",
    reports(_check, "get_or_create_collection", "get_collection", "query"),
    has_fix=True,
)

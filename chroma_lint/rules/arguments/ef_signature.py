"""An embedding function is an object whose class has `__call__(self, input)`."""

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.values import Class, External, Func, Instance, Partial, Site
from chroma_lint.rules.arguments import bindings, classes
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.requests import OPENINGS, Request
from chroma_lint.rules.base import Rule
from chroma_lint.syntax import nodes

_RECORD = "ef-call-signature"
_CHECKED = Span((0, 4, 16))
_WRAP = "wrap it in a subclass of `chromadb.EmbeddingFunction` with `__call__(self, input)`"
# Models of other libraries, by the start of their package's name and the end of their class's.
_FOREIGN = {
    "langchain": "Embeddings",
    "llama_index": "Embedding",
    "sentence_transformers": "SentenceTransformer",
}


def _check(request: Request) -> Problems:
    return _function(request, request.given("embedding_function"))


@for_each_option
def _function(request: Request, datum: Datum) -> Problems:
    atom = datum.atom
    if isinstance(atom, Instance):
        if cls := classes.plain_class(request, atom):
            yield from _instance(datum, cls)
    elif isinstance(atom, Class) or _is_chroma_class(datum):
        message = "the embedding function is a class, not an instance"
        yield _problem(datum, message, "call the class, and pass the instance")
    elif _is_function(datum):
        yield _problem(datum, "the embedding function is a plain function", _WRAP)
    elif any(datum.maker.startswith(s) and datum.maker.endswith(e) for s, e in _FOREIGN.items()):
        name = datum.maker.rpartition(".")[2]
        yield _problem(datum, f"`{name}` is not a Chroma embedding function", _WRAP)
    elif datum.is_not("None"):
        message = f"the embedding function is {datum.kind}"
        yield _problem(datum, message, "pass an instance of `chromadb.EmbeddingFunction`")


def _problem(datum: Datum, message: str, help_line: str | None) -> Problem:
    return Problem(datum, _RECORD, message, _CHECKED, help=help_line)


def _is_chroma_class(datum: Datum) -> bool:
    name = datum.atom.name if isinstance(datum.atom, External) else ""
    return name.startswith("chromadb.") and name.endswith("EmbeddingFunction")


def _is_function(datum: Datum) -> bool:
    """A decorator may have made an object of it."""
    target = datum.atom.target if isinstance(datum.atom, Partial) else datum.atom
    return isinstance(target, Func) and not target.node.decorators


def _instance(datum: Datum, cls: classes.PlainClass) -> Problems:
    if not cls.has("__call__"):
        yield _problem(datum, f"`{cls.name}` has no `__call__`", _WRAP)
    method = cls.method("__call__")
    names = [param.name for param in method.node.params] if method else []
    if method is None or names == ["self", "input"]:
        return
    message = f"`{cls.name}.__call__` takes ({', '.join(names)}), not (self, input)"
    problem = _problem(datum, message, None)
    if method.parent.unit is cls.request.call.unit and len(names) > 1:
        wrong = next((p for p in method.node.params if p.name not in ("self", "input")), None)
        place = Site(method.parent.unit, wrong) if wrong else None
        problem = problem._replace(
            place=place, fix=_renamed(cls.request, method), edits_elsewhere=True
        )
    yield problem


def _renamed(request: Request, method: Func) -> Fix | None:
    """Rename the one parameter, unless that could reach another variable or a caller's keyword."""
    node, unit = method.node, method.parent.unit
    if len(node.params) != 2 or node.params[0].name != "self" or "*" in node.params[1].kind:
        return None
    param, variables = node.params[1], bindings.variables(node)
    variable = variables[param.name]
    is_shadowed = any(
        binder is not param and not isinstance(binder, nodes.Assign) for binder in variable.binders
    )
    is_keyword = any(
        isinstance(part, nodes.Call)
        and any(arg.keyword == param.name for arg in part.args)
        and not node.start <= part.start < node.end
        for other in request.context.facts.units.values()
        if f"{param.name}=" in other.source.text.replace(" ", "")
        for part in other.all_nodes
    )
    if "input" in variables or is_shadowed or is_keyword or param.name in unit.module.shared:
        return None
    inside = [name for name in variable.occurrences if name.start >= node.body[0].start]
    changes = (Edit(place.start, place.end, "input") for place in (param, *inside))
    return Fix("rename the parameter to `input`", tuple(changes))


RULE = Rule(
    "CHR370",
    "embedding-function-signature",
    "an embedding function without `__call__(self, input)`",
    reports(_check, *OPENINGS),
    has_fix=True,
)

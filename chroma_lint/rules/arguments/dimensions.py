"""All the vectors of a collection have the length of the first one that was written."""

from collections.abc import Iterator

from chroma_lint.flow.conditions import ancestors, is_in
from chroma_lint.flow.values import Site
from chroma_lint.rules.arguments import bindings
from chroma_lint.rules.arguments.columns import vectors
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, reports
from chroma_lint.rules.arguments.releases import ALWAYS, RUST
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.syntax import nodes

# By what binds a collection's variable, and a block: the first vector that the block writes.
Written = dict[tuple[nodes.Node, nodes.Node], tuple[int, Datum]]


def _check_file(context: Context) -> Iterator[Report]:
    written: Written = {}
    return reports(lambda request: _check(request, written), *WRITES, "query")(context)


def _check(request: Request, written: Written) -> Problems:
    known = [vector for vector in vectors(request) if vector.length]
    if not known:
        return
    first = known[0]
    if odd := next((vector for vector in known if vector.length != first.length), None):
        message = f"one vector has {first.length} numbers, and another has {odd.length}"
        releases = RUST if request.method == "query" else ALWAYS
        yield Problem(odd, "embeddings-differ-in-length", message, releases, others=(first,))
        return
    call = request.call
    variable = _variable(request)
    if variable is None:
        return
    for _, statement in ancestors(call.site):
        for block in _blocks_of(Site(call.unit, statement)):
            end, earlier = written.get((variable, block), (0, first))
            if end <= call.node.start and earlier.length != first.length:
                message = (
                    f"a vector has {first.length} numbers, and those written to this collection"
                    f" before have {earlier.length}"
                )
                yield Problem(first, "dimension-mismatch", message, others=(earlier,))
                return
    statement = call.unit.parents[call.node]
    if isinstance(statement, nodes.Await):
        statement = call.unit.parents[statement]
    elif call.receivers[0].is_async:
        return  # it never runs
    if request.method in ("add", "upsert") and isinstance(statement, nodes.ExprStmt):
        for block in _blocks_of(Site(call.unit, statement)):
            written.setdefault((variable, block), (statement.end, first))


def _variable(request: Request) -> nodes.Node | None:
    """Return what binds the receiver, if it is a variable that holds one collection throughout."""
    call = request.call
    lookup = call.method.node if call.method and call.is_direct else None
    if not isinstance(lookup, nodes.Attribute) or not isinstance(lookup.value, nodes.Name):
        return None
    return bindings.binder(Site(call.unit, lookup.value))


def _blocks_of(site: Site) -> Iterator[nodes.Node]:
    """Yield the block that a statement stands in, as its first statement."""
    parent = site.unit.parents.get(site.node)
    for name in ("body", "orelse", "finalbody"):
        block = getattr(parent, name, None)
        if isinstance(block, list) and is_in(block, site.node):
            yield block[0]


RULE = Rule(
    "CHR324",
    "dimension-mismatch",
    "vectors of different lengths for one collection",
    _check_file,
)

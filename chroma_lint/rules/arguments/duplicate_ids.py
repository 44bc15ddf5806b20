"""An id stands once in a call."""

from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Rule
from chroma_lint.syntax import nodes

_RECORD = "ids-duplicate"


def _check(request: Request) -> Problems:
    # LangChain writes the records with metadata apart from those without.
    if not (request.wrapper and request.method in WRITES):
        yield from _duplicates(request, request.given("ids"))


@for_each_option
def _duplicates(request: Request, datum: Datum) -> Problems:
    if datum.type != "list":
        return
    is_repeated = len(datum.items) == 1 and (datum.length or 0) > 1
    if is_repeated and (datum.items[0].text is not None or isinstance(datum.node, nodes.BinOp)):
        yield Problem(datum, _RECORD, f"all {datum.length} ids are the same")
    seen = set()
    for item in datum.items:
        if item.text in seen:
            yield Problem(item, _RECORD, f"the id {item} is given twice")
        elif item.text is not None:
            seen.add(item.text)
    written = datum.node.items if isinstance(datum.node, nodes.Sequence) else []
    names = [node.id for node in written if isinstance(node, nodes.Name)]
    if datum.items and not seen and len(set(names)) < len(names):
        yield Problem(datum, _RECORD, "one variable is given as an id twice")


RULE = Rule(
    "CHR321",
    "duplicate-ids",
    "an id that stands twice in one call",
    reports(_check, *WRITES, "get", "delete"),
)

"""`n_results`, `limit` and `offset` are whole numbers within a range."""

from chroma_lint.rules.arguments import repairs
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import ALWAYS, RUST
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.rules.base import Rule

_MOST = 2**32 - 1
_RANGE = "limit-out-of-range"


def _check(request: Request) -> Problems:
    if request.method == "query":
        yield from _results(request, request.get("n_results"))
    elif request.method == "delete":
        yield from _deletions(request, request.given("limit"))
    else:
        for name in ("limit", "offset"):
            yield from _page(request, request.given(name), name)


@for_each_option
def _results(request: Request, datum: Datum) -> Problems:
    label, number = request.label("n_results"), datum.number
    if datum.is_not("int", "bool"):
        yield Problem(
            datum, "n-results-invalid", f"{label} is {datum}, not an int", fix=repairs.as_int(datum)
        )
    elif number is not None and number < 1:
        yield Problem(datum, "n-results-invalid", f"{label} is {datum}, and must be at least 1")
    elif number is not None and number > _MOST:
        yield Problem(datum, _RANGE, f"{label} is more than {_MOST:,}", RUST)


@for_each_option
def _page(request: Request, datum: Datum, name: str) -> Problems:
    number = datum.number
    if name == "offset" and not datum.truth:
        return  # Chroma reads it as `offset or 0`
    # These may stand for an int: Rust takes whatever has `__index__`.
    if datum.is_not("int", "bool", "None", "numpy array"):
        yield Problem(
            datum, _RANGE, f"`{name}` is {datum}, not an int", RUST, repairs.as_int(datum)
        )
    elif number is not None and not 0 <= number <= _MOST:
        releases = ALWAYS if name == "limit" and number < 0 else RUST
        yield Problem(datum, _RANGE, f"`{name}` is {datum}, outside 0 to {_MOST:,}", releases)


@for_each_option
def _deletions(request: Request, datum: Datum) -> Problems:
    if datum.type == "None" or request.context.target.version < (1, 5, 3):
        return  # before that, `delete` has no such parameter
    if datum.is_not("int") or not 0 <= (datum.number or 0) <= _MOST:
        yield Problem(datum, "delete-limit-invalid", f"`limit` is {datum}, not an int of 0 or more")
    elif datum.type and request.lacks("where", "where_document"):
        yield Problem(datum, "delete-limit-invalid", "`delete` has a `limit` and no filter")


RULE = Rule(
    "CHR311",
    "invalid-count",
    "an `n_results`, `limit` or `offset` that is not an int within range",
    reports(_check, "query", "get", "peek", "delete"),
    has_fix=True,
)

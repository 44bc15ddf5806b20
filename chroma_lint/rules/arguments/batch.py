"""One write takes no more records than SQLite has variables for."""

from chroma_lint.rules.arguments.columns import columns, record_count
from chroma_lint.rules.arguments.problems import Problem, Problems, reports
from chroma_lint.rules.arguments.releases import RUST
from chroma_lint.rules.arguments.requests import WRITES, Request
from chroma_lint.rules.base import Rule

# Rust brings its own SQLite. Before it, the limit depends on how Python's was built.
_MOST_RECORDS = 5461


def _check(request: Request) -> Problems:
    if request.deployments.isdisjoint(("rust", "server")):
        return
    for name, datum in columns(request).items():
        count = record_count(name, datum) or 0
        if count > _MOST_RECORDS:
            message = f"`{name}` has {count:,} records, more than {_MOST_RECORDS:,} in one call"
            yield Problem(datum, "batch-too-large", message, RUST)
            return


RULE = Rule(
    "CHR325", "batch-too-large", "more records than one call takes", reports(_check, *WRITES)
)

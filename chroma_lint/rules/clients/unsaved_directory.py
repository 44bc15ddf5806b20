"""A directory that is named for the data, on a client that never writes to it."""

from collections.abc import Iterator

from chroma_lint.findings import Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import Const, decided
from chroma_lint.flow.world import Passed
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.environment import may_be_set_outside
from chroma_lint.rules.clients.openings import Opening
from chroma_lint.syntax import nodes

_RECORD = "persist-directory-without-persistence"


def check(context: Context) -> Iterator[Report]:
    for call, opening in openings.openings(context):
        if opening.mode in ("given", "http"):
            report = _unused_argument(context, call, opening)
        else:
            report = _left_in_memory(context, call, opening)
        if report and not context.guards.is_version_checked(call.site):
            yield report


def _names_a_folder(passed: Passed | None) -> bool:
    return passed is not None and not all(
        isinstance(atom, Const) and atom.value in (None, "", ":memory:") for atom in passed.value
    )


def _span(call: ApiCall, passed: Passed | None) -> tuple[int, int]:
    return (passed.node.start, passed.node.end) if passed and passed.node else call.name_span


def _unused_argument(context: Context, call: ApiCall, opening: Opening) -> Report | None:
    """The stores take a directory even where they have no use for one."""
    if opening.path is None or not _names_a_folder(opening.path):
        return None
    span, name = _span(call, opening.path), opening.parameters.path
    if opening.mode == "http":
        if not openings.is_set(opening.path):
            return None
        return Report(
            span,
            f"nothing is saved in `{name}`: without a collection, this store connects over HTTP",
            _RECORD,
            help=f"use `ChromaVectorStore.from_params(collection_name=..., {name}=...)`",
        )
    wrapped = call.argument(opening.parameters.client)
    if not wrapped or not openings.is_in_memory(context.facts, wrapped.value):
        return None
    if may_be_set_outside(context.facts, context.unit, "is_persistent"):
        return None
    return Report(
        span,
        f"nothing is saved in `{name}`: `{opening.parameters.client}` wins, and it is in memory",
        _RECORD,
        help="build the client with `chromadb.PersistentClient(path=...)`",
    )


def _left_in_memory(context: Context, call: ApiCall, opening: Opening) -> Report | None:
    options = opening.options
    in_settings = options.fields.get("persist_directory")
    if opening.is_persistent is not False or "chroma_db_impl" in options.fields:
        return None
    if not _names_a_folder(opening.path or in_settings):
        return None
    if not opening.path and call.api.startswith("langchain") and not _is_only_source(call):
        return None
    # Another constructor may turn persistence on, or be the one that the directory is meant for.
    others = openings.sharers(context.facts, options)
    if any(other.api != call.api for other in others):
        return None
    wanted = options.fields.get("is_persistent")
    if wanted and decided(wanted.value) is not True:  # turned off on purpose
        return None
    span = openings.field_span(call, options, "persist_directory")
    if opening.mode == "memory":
        return Report(
            span,
            "nothing is saved in `persist_directory`: this constructor keeps data in memory",
            _RECORD,
            help="use `chromadb.PersistentClient(path=...)`",
        )
    if may_be_set_outside(context.facts, context.unit, "is_persistent"):
        return None
    return Report(
        _span(call, opening.path) if opening.path else span,
        "nothing is saved in `persist_directory`: the settings lack `is_persistent=True`",
        _RECORD,
        _fix(context, opening) if len(others) == 1 else None,
    )


def _is_only_source(call: ApiCall) -> bool:
    """Tell whether no calling context passes the store a directory of its own."""
    return not any(openings.given(use.event, "persist_directory") for use in call.uses)


def _fix(context: Context, opening: Opening) -> Fix | None:
    made = opening.options.made
    if made is None or made.unit is not context.unit or not isinstance(made.node, nodes.Call):
        return None
    addition = edits.add_keyword(context.unit, made.node, "is_persistent", "True")
    message = "add `is_persistent=True`; data then goes to disk, and the next run starts with it"
    return Fix(message, addition, safe=False) if addition else None


RULE = Rule(
    "CHR102",
    "directory-never-written",
    "a `persist_directory` in which nothing is saved",
    check,
    has_fix=True,
)

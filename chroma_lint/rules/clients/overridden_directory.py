"""A directory that is named for the data, while the client writes to another."""

from collections.abc import Iterator
from posixpath import isabs, normpath

from chroma_lint.findings import Edit, Fix
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import Const, constant
from chroma_lint.flow.world import Passed
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.openings import DEFAULT_PATH, Opening
from chroma_lint.syntax import nodes

_RECORD = "persistent-client-ignores-settings-directory"


def check(context: Context) -> Iterator[Report]:
    for call, opening in openings.openings(context):
        if opening.mode == "given":
            yield from _overridden_by_client(context, call, opening)
            continue
        wanted = opening.options.fields.get("persist_directory")
        if wanted is None or not opening.is_persistent or opening.folder is wanted:
            continue
        if _differ(wanted, opening.folder):
            source = f"`{opening.parameters.path}`" + ("" if opening.path else " by default")
            yield Report(
                openings.field_span(call, opening.options, "persist_directory"),
                "`persist_directory` in the settings is overwritten: data goes to"
                f" {_text(opening.folder)!r}, which is {source}",
                _RECORD,
                None if opening.path else _fix(context, call, opening),
            )


def _overridden_by_client(context: Context, call: ApiCall, opening: Opening) -> Iterator[Report]:
    name, wanted = opening.parameters.client, opening.path
    wrapped = call.argument(name)
    if wanted is None or wanted.node is None or wrapped is None or not _text(wanted):
        return
    found = [openings.openings_of(context.facts, atom) for atom in wrapped.value]
    ways = [way for each in found for way in each]
    if ways and all(found) and all(w.is_persistent and _differ(wanted, w.folder) for w in ways):
        yield Report(
            (wanted.node.start, wanted.node.end),
            f"`{opening.parameters.path}` is ignored: `{name}` wins, and writes to"
            f" {_text(ways[0].folder)!r}",
            _RECORD,
            help="give the folder to `chromadb.PersistentClient(path=...)` alone",
        )


def _text(folder: Passed | None) -> str | None:
    known = constant(folder.value) if folder else Const(DEFAULT_PATH, str)
    return known.value if known and isinstance(known.value, str) else None


def _differ(wanted: Passed, used: Passed | None) -> bool:
    first, second = _text(wanted), _text(used)
    if first is None:  # nobody computes a directory in order to get the default one
        return used is None and not all(isinstance(atom, Const) for atom in wanted.value)
    if second is None:
        return False
    first, second = (normpath(text.replace("\\", "/")) for text in (first, second))
    if isabs(first) != isabs(second):  # the working directory may make them one
        return not (first.endswith(f"/{second}") or second.endswith(f"/{first}"))
    return first != second


def _fix(context: Context, call: ApiCall, opening: Opening) -> Fix | None:
    found = _move(context, call, opening)
    reason = f"data then lives there, and what was written so far stays in {DEFAULT_PATH}"
    return Fix(f"pass the directory as `path`; {reason}", found, safe=False) if found else None


def _move(context: Context, call: ApiCall, opening: Opening) -> edits.Edits | None:
    unit, argument = context.unit, opening.event.arguments["settings"].node
    if argument is None or "path" in call.names or not isinstance(call.node, nodes.Call):
        return None
    settings = argument.value
    if nodes.dotted_name(settings):
        return edits.add_keyword(
            unit, call.node, "path", f"{unit.text(settings)}.persist_directory"
        )
    field = openings.inline_field(call, opening.options, "persist_directory")
    if field is None or not isinstance(settings, nodes.Call) or field not in settings.args:
        return None
    folder = unit.text(field).partition("=")[2].lstrip()
    if len(settings.args) == 1 and not edits.has_comment(unit, argument.start, argument.end):
        return (Edit(argument.start, argument.end, f"path={folder}"),)
    keeps_order = edits.is_inert(field) or all(
        edits.is_inert(arg) for arg in settings.args[: settings.args.index(field)]
    )
    removal = edits.remove_item(unit, settings, field)
    if not removal or not keeps_order:
        return None
    return (Edit(argument.start, argument.start, f"path={folder}, "), *removal)


RULE = Rule(
    "CHR103",
    "directory-overridden",
    "a `persist_directory` that the client's own path overrides",
    check,
    has_fix=True,
)

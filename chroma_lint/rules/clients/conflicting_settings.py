"""Settings that a constructor's own arguments, given or default, refuse or overwrite."""

from collections.abc import Iterator

from chroma_lint.findings import Fix
from chroma_lint.flow import handlers
from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import Box, constant, decided
from chroma_lint.rules import edits
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.openings import Opening
from chroma_lint.syntax import nodes

_ADDRESS = [("host", "chroma_server_host", "localhost"), ("port", "chroma_server_http_port", 8000)]
_OVERWRITTEN = [("ssl", "chroma_server_ssl_enabled"), ("headers", "chroma_server_headers")]
_SILENT_RECORD = "settings-overwritten-by-constructor"


def check(context: Context) -> Iterator[Report]:
    for call, opening in openings.openings(context):
        if opening.mode == "http" and opening.options.fields:
            yield from _refused(context, call, opening)
            yield from _overwritten(context, call, opening)
        elif opening.mode in ("persistent", "memory"):
            yield from _wrong_mode(context, call, opening)


def _refused(context: Context, call: ApiCall, opening: Opening) -> Iterator[Report]:
    for name, field, default in _ADDRESS:
        wanted, passed = opening.options.constant(field), openings.given(opening.event, name)
        known = constant(passed.value) if passed else None
        if not wanted or not wanted.value or (not known and (passed or opening.event.is_open)):
            continue
        used = known.value if known else default
        if str(used) == str(wanted.value):
            continue
        if not handlers.is_handled(context.facts, call.site, "ValueError"):
            yield Report(
                openings.field_span(call, opening.options, field),
                f"`{field}` is {wanted.value!r} but `{name}` is {used!r}"
                f"{'' if passed else ' by default'}, so the constructor raises ValueError",
                "settings-conflict-with-arguments",
                _pass_on(context, call, opening, name, field, ""),
            )


def _overwritten(context: Context, call: ApiCall, opening: Opening) -> Iterator[Report]:
    for name, field in _OVERWRITTEN:
        wanted, passed = opening.options.fields.get(field), opening.event.arguments.get(name)
        if wanted is None or (decided(passed.value) is not False if passed else call.is_open):
            continue
        if all(atom.slots if isinstance(atom, Box) else decided((atom,)) for atom in wanted.value):
            reason = "; that changes how the client connects"
            yield Report(
                openings.field_span(call, opening.options, field),
                f"`{field}` has no effect: the constructor overwrites it with its own `{name}`",
                _SILENT_RECORD,
                _pass_on(context, call, opening, name, field, reason),
                severity="warning",
            )


def _wrong_mode(context: Context, call: ApiCall, opening: Opening) -> Iterator[Report]:
    wanted = opening.options.constant("is_persistent")
    is_persistent = opening.mode == "persistent"
    if wanted is None or wanted.value is not (not is_persistent):
        return
    if any(other.api != call.api for other in openings.sharers(context.facts, opening.options)):
        return  # it is meant for the other constructor
    if not is_persistent and "persist_directory" in opening.options.fields:
        return  # reported as a directory in which nothing is saved
    yield Report(
        openings.field_span(call, opening.options, "is_persistent"),
        f"`is_persistent={wanted.value}` has no effect: this constructor"
        f" {'writes to disk' if is_persistent else 'keeps data in memory'}",
        _SILENT_RECORD,
        severity="warning",
        help="choose with the constructor: `PersistentClient` or `EphemeralClient`",
    )


def _pass_on(
    context: Context, call: ApiCall, opening: Opening, name: str, field: str, reason: str
) -> Fix | None:
    """Repeat a setting as the argument that was left at its default."""
    unit, settings = context.unit, opening.event.arguments[opening.parameters.settings].node
    if not isinstance(call.node, nodes.Call) or settings is None or name in call.names:
        return None
    inline = openings.inline_field(call, opening.options, field)
    if not call.api.startswith("chromadb.") or (inline and not edits.is_inert(inline)):
        return None
    if inline and not edits.has_comment(unit, inline.start, inline.end):
        value = unit.text(inline).partition("=")[2].lstrip()
    elif nodes.dotted_name(settings.value):
        value = f"{unit.text(settings.value)}.{field}"
    else:
        return None
    addition = edits.add_keyword(unit, call.node, name, value)
    return Fix(f"pass it as `{name}` too{reason}", addition, safe=not reason) if addition else None


RULE = Rule(
    "CHR105",
    "settings-conflict",
    "settings that conflict with a constructor's arguments",
    check,
    has_fix=True,
)

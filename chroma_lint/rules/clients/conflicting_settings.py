"""Settings that a constructor's own arguments, given or default, refuse or overwrite."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.findings import Fix
from chroma_lint.flow.facts import ApiCall, Facts
from chroma_lint.flow.values import Box, constant, decided
from chroma_lint.rules import edits, timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings, stores
from chroma_lint.rules.clients.openings import Opening
from chroma_lint.rules.timeline import Step
from chroma_lint.syntax import nodes

_HTTP = ("chromadb.HttpClient", "chromadb.AsyncHttpClient")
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
    calls = {call.node: call for call in context.calls(*_HTTP)}
    for first, second, name in _reuses(context.facts) if calls else ():
        if second.place.node in calls:
            yield Report(
                calls[second.place.node].name_span,
                f"these settings were given another `{name}` {stores.where(first, second)},"
                " so the constructor raises ValueError",
                "settings-conflict-with-arguments",
                help="give each client a `Settings` of its own: the constructor writes to it",
            )


@lru_cache(maxsize=1)
def _reuses(facts: Facts) -> list[tuple[Step, Step, str]]:
    """Find one `Settings` that is given to two HTTP clients with different addresses."""
    found = []
    for run in timeline.runs(facts):
        used: dict[Hashable, tuple[Step, Opening]] = {}
        for step in run:
            opening = stores.opening_at(facts, step)
            if not opening or opening.event.api not in _HTTP or not opening.options.made:
                continue
            key = stores.identity(step.place, opening.event.arguments["settings"])
            first, earlier = used.setdefault(key, (step, opening))
            for name, field, default in _ADDRESS if key and first is not step else ():
                addresses = {_address(each, name, default) for each in (earlier, opening)}
                if (
                    len(addresses - {None}) == 2
                    and opening.options.lacks(field)
                    and timeline.surely_precedes(first, step)
                    and not timeline.is_expected(facts, step, "ValueError")
                ):
                    found.append((first, step, name))
                    break
    return found


def _address(opening: Opening, name: str, default: object) -> str | None:
    passed = openings.given(opening.event, name)
    if passed is None:
        return None if opening.event.is_open else str(default)
    known = constant(passed.value)
    return str(known.value) if known else None


def _refused(context: Context, call: ApiCall, opening: Opening) -> Iterator[Report]:
    for name, field, default in _ADDRESS:
        wanted, used = opening.options.constant(field), _address(opening, name, default)
        if not wanted or not wanted.value or used in (None, str(wanted.value)):
            continue
        passed = openings.given(opening.event, name)
        if not context.guards.is_expected(call.site, "ValueError"):
            yield Report(
                openings.field_span(call, opening.options, field),
                f"`{field}` is {wanted.value} but `{name}` is {used}"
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

"""`reset()` on an embedded client that does not allow it. Over HTTP the server decides."""

from collections.abc import Iterator

from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.values import NONE, Atom, Handle, decided
from chroma_lint.kb import wording
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.rules.clients.environment import may_be_set_outside
from chroma_lint.syntax import nodes

_FIELD = "allow_reset"


def check(context: Context) -> Iterator[Report]:
    for call in context.calls("Client.reset"):
        refusing = [handle for handle in call.receivers if _refuses(context, handle)]
        others = [atom for atom in _receivers(context, call) if atom not in refusing]
        # Code that serves several embedded clients may well reset only those that allow it.
        if not refusing or not all(_is_remote(atom) for atom in others):
            continue
        handle = refusing[0]
        backend = handle.deployment if context.target.version >= (1, 0) else "segment"
        raised = wording.message("reset-disabled", backend, context.target.version)
        exception = raised.exception if raised else "ValueError"
        frames = [use.frame for use in call.uses if use.event.receiver == handle]
        if (
            context.guards.is_expected(call.site, exception)
            or _is_checked(context, call)
            or not any(context.guards.reaches(handle, others, call.site, f) for f in frames)
        ):
            continue
        yield Report(
            call.name_span,
            f"`reset()` {'may raise' if others else 'raises'}:"
            " the embedded client was built without `allow_reset=True`",
            "reset-disabled",
            raises=raised.last_line if raised else None,
            handle=handle,
        )


def _receivers(context: Context, call: ApiCall) -> list[Atom]:
    found: list[Atom] = [*call.receivers]
    if call.method is not None and isinstance(call.method.node, nodes.Attribute):
        found += context.facts.value(call.method.unit, call.method.node.value)
    return [atom for atom in dict.fromkeys(found) if atom not in NONE]


def _is_remote(atom: Atom) -> bool:
    return isinstance(atom, Handle) and atom.deployment in ("server", "remote", "cloud")


def _refuses(context: Context, handle: Handle) -> bool:
    ways = openings.openings_of(context.facts, handle)
    if not ways or not all(way.is_embedded for way in ways):
        return False
    if _FIELD in context.facts.world.assigned_attributes:  # as through `get_settings()`
        return False
    return all(
        decided(way.options.fields[_FIELD].value) is False
        if _FIELD in way.options.fields
        else not way.options.is_open and not may_be_set_outside(context.facts, context.unit, _FIELD)
        for way in ways
    )


def _is_checked(context: Context, call: ApiCall) -> bool:
    tests = (condition.test for condition in context.guards.conditions.at(call.site))
    return any(_FIELD in unit.text(node).lower() for unit, node in tests)


RULE = Rule(
    "CHR107", "reset-disabled", "`reset()` without `allow_reset`", check, severity="warning"
)

"""Decides which deployment, if any, refuses a use of a Cloud-only feature."""

from collections.abc import Collection, Iterator

from chroma_lint.flow import handlers
from chroma_lint.flow.values import NONE, Atom, Handle, Site
from chroma_lint.kb import wording
from chroma_lint.rules.base import Context, Report
from chroma_lint.rules.cloud.features import Feature, features
from chroma_lint.syntax import nodes

EMBEDDED = ("rust", "segment")
SERVER = ("server",)

_PLACES = {
    "rust": "an embedded client",
    "segment": "an embedded client",
    "server": "a single-node server",
}
_BY_HAND = "catch the error and copy the collection yourself, or use Chroma Cloud"


def reports(context: Context, backends: Collection[str], *records: str) -> Iterator[Report]:
    """Report the features that these backends refuse; an embedded client's refusal comes first."""
    if context.settings.deployment == "cloud":
        return
    for feature in features(context):
        if not records or feature.record in records:
            report = _refusal(context, feature, EMBEDDED)
            if backends == SERVER:
                report = None if report else _refusal(context, feature, SERVER)
            if report:
                yield report


def _backend(context: Context, atom: Atom) -> str | None:
    if not isinstance(atom, Handle):
        return None
    stated = context.settings.deployment
    if stated and atom.deployment in ("remote", "unknown"):
        # Whatever the setting says, HTTP is not embedded.
        is_http = atom.deployment == "remote" or atom.is_async
        return "server" if stated == "server" or is_http else "rust"
    return atom.deployment


def _receivers(context: Context, feature: Feature) -> list[Atom]:
    """Return everything that the method may be called on, Chroma's or not."""
    method = feature.call.method
    found: list[Atom] = [*feature.call.receivers]
    if method is not None and isinstance(method.node, nodes.Attribute):
        found += context.facts.value(method.unit, method.node.value)
    return [atom for atom in dict.fromkeys(found) if atom not in NONE]


def _refusal(context: Context, feature: Feature, backends: Collection[str]) -> Report | None:
    call, guards = feature.call, context.guards
    receivers = _receivers(context, feature)
    others = [atom for atom in receivers if _backend(context, atom) not in backends]
    site, method = call.site, call.api.partition(".")[2]
    for frame, event in feature.uses:
        handle = event.receiver
        backend = _backend(context, handle) if handle else None
        if not isinstance(handle, Handle) or backend is None or backend not in backends:
            continue
        if handle.is_async and feature.record == "attached-functions-local":
            continue  # AsyncCollection has no such methods, on any deployment
        # No message means that this version lacks the feature, or does not refuse it.
        message = wording.message(feature.record, backend, context.target.version, method)
        if message is None or _is_handled(context, feature, message.exception):
            continue
        if not guards.reaches(handle, others, site, frame):
            continue
        conditions = guards.conditions.at(site)
        is_certain = all(
            isinstance(other, Handle) and guards.was_chosen(other, [handle], conditions) is False
            for other in others
        )
        exception, place = message.exception.rpartition(".")[2], _PLACES[backend]
        is_fork = feature.record in ("fork-local", "fork-count-local")
        is_fixable = is_fork and call.is_direct and all(map(_can_be_copied, receivers))
        return Report(
            call.name_span,
            f"{feature.subject} raises {exception} on {place}"
            if is_certain
            else f"{feature.subject} may raise {exception}: {place} reaches it on some paths",
            feature.record,
            severity=None if is_certain else "warning",
            raises=message.last_line,
            help=_BY_HAND if feature.record == "fork-local" and not is_fixable else None,
            handle=handle,
            fork_call=call.node if is_fixable and isinstance(call.node, nodes.Call) else None,
        )
    return None


def _is_handled(context: Context, feature: Feature, exception: str) -> bool:
    sites: list[Site | None] = [feature.call.site, feature.call.method]
    return any(handlers.is_handled(context.facts, site, exception) for site in sites if site)


def _can_be_copied(atom: Atom) -> bool:
    return not isinstance(atom, Handle) or (atom.kind == "Collection" and not atom.is_async)

"""`get_or_create_collection` with a space that the collection, made earlier, does not have."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow.facts import Facts
from chroma_lint.rules import timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import stores
from chroma_lint.rules.results import spaces
from chroma_lint.rules.timeline import Step


def check(context: Context) -> Iterator[Report]:
    calls = {call.node: call for call in context.calls("Client.get_or_create_collection")}
    for first, second, space in _cases(context.facts) if calls else ():
        if call := calls.get(second.place.node):
            yield Report(
                call.name_span,
                f"{space!r} is ignored: the collection was opened {stores.where(first, second)}"
                " without it, and its space is fixed at creation",
                "get-or-create-ignores-space",
            )


@lru_cache(maxsize=1)
def _cases(facts: Facts) -> list[tuple[Step, Step, str]]:
    found: dict[Hashable, tuple[Step, Step, str]] = {}
    for run in stores.collection_runs(facts):
        made: dict[Hashable, Step] = {}
        for step, key in run:
            if step.name not in timeline.CREATIONS:
                continue
            first = made.setdefault(key, step)
            if first is step or first.event is None or step.event is None:
                continue
            has, wants = spaces.effective(first.event), spaces.requested(step.event)
            differs = wants is not None and wants != has and spaces.UNSURE not in (has, wants)
            if differs and timeline.surely_precedes(first, step):
                found.setdefault(step.place.node, (first, step, str(wants)))
    return list(found.values())


RULE = Rule(
    "CHR404",
    "space-already-set",
    "a space given to `get_or_create_collection` after the collection was made with another",
    check,
    severity="warning",
)

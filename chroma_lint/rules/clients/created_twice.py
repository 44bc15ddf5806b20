"""`create_collection` for a collection that the same process has surely made already."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import decided
from chroma_lint.kb import wording
from chroma_lint.rules import timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import stores
from chroma_lint.rules.timeline import Step

_RECORD = "collection-already-exists"


def check(context: Context) -> Iterator[Report]:
    calls = {call.node: call for call in context.calls("Client.create_collection")}
    for first, second in _repeats(context.facts) if calls else ():
        if (call := calls.get(second.place.node)) is None:
            continue
        # The class differs by backend and version, so a handler for any of them counts.
        raised = (
            wording.message(_RECORD, backend, context.target.version)
            for backend in ("rust", "segment", "server")
        )
        exceptions = ["ValueError", *(message.exception for message in raised if message)]
        if not any(timeline.is_expected(context.facts, second, name) for name in exceptions):
            message = f"this collection was created {stores.where(first, second)}, so this raises"
            yield Report(call.name_span, message, _RECORD)


@lru_cache(maxsize=1)
def _repeats(facts: Facts) -> list[tuple[Step, Step]]:
    found: dict[Hashable, tuple[Step, Step]] = {}
    for run in stores.collection_runs(facts):
        made: dict[Hashable, Step] = {}
        for step, key in run:
            if step.name in timeline.CREATIONS:
                if key in made and _must_be_new(step) and timeline.always_follows(made[key], step):
                    found.setdefault(step.place.node, (made[key], step))
                made[key] = step
    return list(found.values())


def _must_be_new(step: Step) -> bool:
    if step.name != "create_collection" or step.event is None or step.event.is_open:
        return False
    lenient = step.event.arguments.get("get_or_create")
    return lenient is None or decided(lenient.value) is False


RULE = Rule("CHR112", "created-twice", "`create_collection` for a collection that exists", check)

"""`add` for an id that the same process has surely added already, which Chroma drops."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow.facts import Facts
from chroma_lint.flow.literals import literal
from chroma_lint.rules import timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import stores
from chroma_lint.rules.clients.environment import is_test_file
from chroma_lint.rules.timeline import Step


def check(context: Context) -> Iterator[Report]:
    calls = {call.node: call for call in context.calls("Collection.add")}
    for first, second, taken in _repeats(context.facts) if calls else ():
        # Tests add an id twice to see that nothing happens.
        if (call := calls.get(second.place.node)) and not is_test_file(second.chain[0].frame.unit):
            yield Report(
                call.name_span,
                f"the id {taken!r} was added {stores.where(first, second)},"
                " so this record is dropped without an error",
                "add-existing-id-ignored",
            )


@lru_cache(maxsize=1)
def _repeats(facts: Facts) -> list[tuple[Step, Step, str]]:
    found: dict[Hashable, tuple[Step, Step, str]] = {}
    for run in stores.collection_runs(facts):
        added: dict[Hashable, Step] = {}
        for step, collection in run:
            for each in _ids(step):
                first = added.setdefault((collection, each), step)
                if (
                    first is not step
                    and step.place.node not in found
                    and timeline.always_follows(first, step)
                    and not timeline.is_expected(facts, first, "ValueError")
                ):
                    found[step.place.node] = (first, step, each)
    return list(found.values())


def _ids(step: Step) -> list[str]:
    passed = step.event.arguments.get("ids") if step.event and step.name == "add" else None
    ids = literal(passed.value) if passed else None
    return [each for each in (ids if isinstance(ids, list) else [ids]) if isinstance(each, str)]


RULE = Rule(
    "CHR406", "id-added-twice", "`add()` for an id that was added before", check, severity="warning"
)

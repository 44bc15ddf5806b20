"""A second client for one store, in one process, with other settings than the first."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow.facts import Facts
from chroma_lint.flow.world import Unit
from chroma_lint.rules import timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings, stores
from chroma_lint.rules.clients.environment import may_be_set_outside
from chroma_lint.rules.clients.openings import Opening, Options
from chroma_lint.rules.timeline import Step

# Fields whose default is the same in every release. Others count only when both are given.
_DEFAULTS = {
    "allow_reset": False,
    "anonymized_telemetry": True,
    "chroma_memory_limit_bytes": 0,
    "chroma_segment_cache_policy": None,
    "migrations": "apply",
}
_COMPARED = (*_DEFAULTS, "chroma_api_impl")


def check(context: Context) -> Iterator[Report]:
    if context.target.version < (0, 4, 15) or not context.calls(*openings.CONSTRUCTORS):
        return
    for first, second, field, key in _clashes(context.facts).get(context.unit, []):
        call = context.facts.call_at(second.place.site)
        if call and not context.guards.is_version_checked(call.site):
            kind = "an in-memory client" if key == stores.MEMORY else "a client for this path"
            yield Report(
                call.name_span,
                f"{kind} was built {stores.where(first, second)} with another `{field}`,"
                " so this raises ValueError",
                "instance-different-settings",
            )


@lru_cache(maxsize=1)
def _clashes(facts: Facts) -> dict[Unit, list[tuple[Step, Step, str, Hashable]]]:
    found: dict[Unit, list[tuple[Step, Step, str, Hashable]]] = {}
    is_ever_cleared = any(call.api.endswith("clear_system_cache") for call in facts.all_calls())
    for run in timeline.runs(facts):
        live: dict[Hashable, tuple[Step, Opening]] = {}
        for step in run:
            if step.name in timeline.CLOSINGS or (
                step.name == timeline.OUTSIDE and is_ever_cleared
            ):
                live.clear()
            opening = stores.opening_at(facts, step)
            if opening is None or opening.event.api.startswith("haystack"):
                continue  # Haystack's store builds its client when it is first used
            if (key := stores.store_key(step, opening)) is None:
                continue
            first, earlier = live.get(key, (step, opening))
            field = _difference(facts, step, earlier.options, opening.options)
            if field is None or not timeline.surely_precedes(first, step):
                live[key] = live[key] if key in live and field is None else (step, opening)
            elif not stores.may_be_gone(facts, first, step) and not timeline.is_expected(
                facts, step, "ValueError"
            ):
                found.setdefault(step.place.frame.unit, []).append((first, step, field, key))
    return found


def _difference(facts: Facts, step: Step, first: Options, second: Options) -> str | None:
    for field in _COMPARED:
        if field not in first.fields and field not in second.fields:
            continue
        values = [_value(options, field) for options in (first, second)]
        # Settings converts its input, so "true" may equal True.
        is_comparable = None in values or type(values[0]) is type(values[1])
        if ... in values or not is_comparable or values[0] == values[1]:
            continue
        uses_default = first.lacks(field) or second.lacks(field)
        if not uses_default or not may_be_set_outside(facts, step.place.frame.unit, field):
            return field
    return None


def _value(options: Options, field: str) -> object:
    """Return a field's value, or `...` if it is not known."""
    if options.lacks(field):
        return _DEFAULTS.get(field, ...)
    known = options.constant(field)
    return known.value if known else ...


RULE = Rule(
    "CHR106", "different-settings", "two clients on one path with different settings", check
)

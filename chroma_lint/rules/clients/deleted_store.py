"""A store that is opened again after its folder was deleted from under a live client."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import UNKNOWN
from chroma_lint.flow.world import Passed
from chroma_lint.rules import timeline
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import stores
from chroma_lint.rules.timeline import Step
from chroma_lint.syntax import nodes


def check(context: Context) -> Iterator[Report]:
    for removal, reopening in _cases(context.facts) if "rmtree" in context.unit.source.text else ():
        node = removal.place.node
        if removal.place.frame.unit is context.unit and isinstance(node, nodes.Call):
            yield Report(
                (node.func.start, node.func.end),
                "this deletes the folder of a live client; the one built"
                f" {stores.where(reopening, removal)} shares its engine, and cannot write",
                "readonly-after-rmtree",
            )


@lru_cache(maxsize=1)
def _cases(facts: Facts) -> list[tuple[Step, Step]]:
    found: dict[Hashable, tuple[Step, Step]] = {}
    for run in timeline.runs(facts):
        opened: dict[Hashable, Step] = {}
        removed: dict[Hashable, Step] = {}
        for step in run if any(step.name == timeline.RMTREE for step in run) else ():
            if step.name in (*timeline.CLOSINGS, timeline.OUTSIDE):
                opened, removed = {}, {}
            elif step.name == timeline.RMTREE:
                key = _removed_folder(step)
                if key in opened and timeline.surely_precedes(opened[key], step):
                    removed[key] = step
            elif (opening := stores.opening_at(facts, step)) and opening.is_persistent:
                key = stores.store_key(step, opening)
                if key is None or opening.event.api.startswith("haystack"):
                    continue
                removal = removed.pop(key, None)
                if removal and _is_sure(facts, opened[key], removal, step):
                    found.setdefault(removal.place.node, (removal, step))
                opened.setdefault(key, step)
    return list(found.values())


def _removed_folder(step: Step) -> Hashable | None:
    frame, node = step.place.frame, step.place.node
    if not isinstance(node, nodes.Call) or not node.args:
        return None
    argument = node.args[0]
    return stores.identity(step.place, Passed(frame.values.get(argument.value, UNKNOWN), argument))


def _is_sure(facts: Facts, first: Step, removal: Step, second: Step) -> bool:
    """The removal may be conditional, as under `if os.path.exists(path)`; the reopening not."""
    is_reopened = timeline.surely_precedes(second, removal) or timeline.surely_precedes(
        removal, second
    )
    return is_reopened and not stores.may_be_gone(facts, first, second)


RULE = Rule("CHR113", "live-store-deleted", "deleting the folder of a live client", check)

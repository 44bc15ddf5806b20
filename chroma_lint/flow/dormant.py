"""Wakes the Cloud-only calls that the project's own constants keep from running.

`if backup: docs.fork(...)` fails on the day that someone passes `backup=True`, so such a condition
guards nothing. It may, though, if it speaks of the feature, or if there is another kind of client
for it to stand for.
"""

import re

from chroma_lint.flow.conditions import Conditions
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import Site
from chroma_lint.flow.world import World
from chroma_lint.project.scans import UNIQUE_METHODS
from chroma_lint.syntax import nodes

_OTHER_CLIENT = re.compile(r"CloudClient|HttpClient|chroma_cloud|chroma_api_impl|host ?=")
_ABOUT_THE_FEATURE = re.compile(r"fork|cloud|support|can_|indexing|attach", re.IGNORECASE)


def wake(world: World) -> None:
    units = [
        u
        for path, u in world.units.items()
        if path in world.reported and world.index.scans[path].has_unique_method
    ]
    if not units or any(
        unit.uses_chroma and _OTHER_CLIENT.search(unit.source.text) for unit in world.units.values()
    ):
        return
    facts = Facts(world)
    conditions = Conditions(facts)
    for unit in units:
        reached = facts.values(unit)
        world.undecided.update(
            test.node
            for node in unit.all_nodes
            if getattr(node, "attr", "") in UNIQUE_METHODS and node not in reached
            for test, _ in conditions.at(Site(unit, node))
            if not isinstance(test.node, nodes.Constant)
            and not _ABOUT_THE_FEATURE.search(test.unit.text(test.node))
        )
        for frame in facts.frames(unit):
            if not world.undecided.isdisjoint(frame.values):
                world.stale[frame] = None
    world.settle()

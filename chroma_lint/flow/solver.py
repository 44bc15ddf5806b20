"""Runs the analysis: from the files that import Chroma, out to those that its values reach.

A survey comes first. It tells no calls apart, so it is quick, and it finds out which files and
functions matter. The exact run then starts afresh on those, since cells never shrink and the
survey's still hold guesses about code that it took up later.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from chroma_lint.flow import dispatch, dormant, entries, statements
from chroma_lint.flow.idleness import idle_functions
from chroma_lint.flow.relevance import Relevance
from chroma_lint.flow.widening import widen
from chroma_lint.flow.world import Frame, Unit, World
from chroma_lint.project.imports import ModuleIndex
from chroma_lint.syntax import nodes


def analyse(
    index: ModuleIndex, reported: Collection[str], load: Callable[[Sequence[str]], Iterable[Unit]]
) -> World:
    """Analyse what can affect these files. `load` parses; a broken file is an empty module."""
    index.focus_on(reported)
    survey = _new_world(index, reported, Relevance(), is_survey=True)
    relevance, paths = survey.relevance, index.seeds()
    while paths or any(map(relevance.includes, relevance.passed_over)):
        _add(survey, load(paths))
        paths = widen(survey)
    relevance.idle |= idle_functions(survey)
    world = _new_world(index, reported, relevance, is_survey=False)
    _add(world, sorted(survey.units.values(), key=lambda unit: unit.path))
    dormant.wake(world)
    return world


def _new_world(
    index: ModuleIndex, reported: Collection[str], relevance: Relevance, *, is_survey: bool
) -> World:
    return World(index, _execute, dispatch.call, dispatch.attribute, relevance, is_survey, reported)


def _outermost_functions(body: Iterable[nodes.Node]) -> Iterator[nodes.Function]:
    for node in body:
        if isinstance(node, nodes.Function):
            yield node
        elif isinstance(node, nodes.Class | nodes.If | nodes.Try | nodes.Handler | nodes.With):
            yield from _outermost_functions(nodes.children(node))


def _execute(frame: Frame) -> None:
    if isinstance(frame, entries.Entry):
        entries.run_entry(frame)
    else:
        statements.execute(frame)


def _add(world: World, units: Iterable[Unit]) -> None:
    for unit in units:
        frame = Frame(world, unit, unit.module, None)
        world.units[unit.path], world.modules[unit.path] = unit, frame
        world.assigned_attributes.update(unit.module.attributes)
        for function in _outermost_functions(unit.module.body):
            for name in function.changes:
                world.assigners.setdefault(name, []).append((unit, function))
        world.roots[frame] = world.stale[frame] = None
        world.touch(("module", unit.path))
    for func in [func for func in world.relevance.passed_over if world.relevance.includes(func)]:
        del world.relevance.passed_over[func]
        world.touch(("passed over", func))
    world.settle()
    entries.start_uncalled(world)

"""Runs the analysis: from the files that import Chroma, out to those that its values reach."""

from collections.abc import Callable, Iterable, Sequence

from chroma_lint.flow import dispatch, entries, statements
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.widening import files_to_add
from chroma_lint.flow.world import Frame, Unit, World
from chroma_lint.project.imports import ModuleIndex


def analyse(index: ModuleIndex, load: Callable[[Sequence[str]], Iterable[Unit]]) -> Facts:
    """Analyse a project. `load` parses files, and gives an empty module for one that is broken."""
    world = _new_world(index)
    paths = index.seeds()
    rounds = 0
    while paths:
        _add(world, load(paths))
        paths = files_to_add(world)
        rounds += 1
    if rounds > 1:
        # Cells never shrink, so they still hold guesses about files that were read later.
        units = sorted(world.units.values(), key=lambda unit: unit.path)
        world = _new_world(index)
        _add(world, units)
    return Facts(world)


def _new_world(index: ModuleIndex) -> World:
    return World(index, _execute, dispatch.call, dispatch.attribute)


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
        world.roots[frame] = world.stale[frame] = None
        world.touch(("module", unit.path))
    world.settle()
    entries.start_uncalled(world)

"""Splices fixes into a source, and keeps only those that leave it sound."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from chroma_lint.findings import Edit, Fix
from chroma_lint.project.sources import Cell, Source
from chroma_lint.syntax.limits import with_deep_stack


def apply_fixes(source: Source, fixes: Sequence[Fix]) -> tuple[Source, list[Fix]]:
    """Apply each fix that overlaps no earlier one and breaks nothing. Return those applied."""
    chosen = _compatible(source, fixes)
    if not chosen:
        return source, []
    return with_deep_stack(lambda: _apply_sound(source, chosen))


def _compatible(source: Source, fixes: Sequence[Fix]) -> list[Fix]:
    chosen = []
    taken: set[Edit] = set()
    spans: list[tuple[int, int]] = []
    for fix in fixes:
        new = sorted({edit for edit in fix.edits if edit not in taken})
        if (
            any(source.text[edit.start : edit.end] != edit.content for edit in fix.edits)
            and all(_fits(source, edit) and not _overlaps(spans, edit) for edit in new)
            and all(left.end <= right.start for left, right in pairwise(new))
        ):
            chosen.append(fix)
            taken.update(new)
            for edit in new:
                insort(spans, (edit.start, edit.end))
    return chosen


def _fits(source: Source, edit: Edit) -> bool:
    """Say whether an edit lies within the text, or one cell, and the file can hold its content."""
    cell = source.cell(edit.start)
    if not 0 <= edit.start <= edit.end <= (cell.end if cell else len(source.text)):
        return False
    try:
        if not cell:  # JSON can escape any character
            edit.content.encode(source.encoding)
    except UnicodeError:
        return False
    return True


def _overlaps(spans: list[tuple[int, int]], edit: Edit) -> bool:
    """Edits may touch. Insertions at one offset all apply, in the order in which they came."""
    index = bisect_left(spans, (edit.start, edit.end))
    return any(
        start < edit.end and edit.start < end for start, end in spans[max(index - 1, 0) : index + 1]
    )


def _apply_sound(source: Source, fixes: list[Fix]) -> tuple[Source, list[Fix]]:
    fixed = _splice(source, fixes)
    broken = _broken_parts(fixed)
    already_broken = _broken_parts(source) if broken else set()
    if broken <= already_broken:
        return fixed, fixes

    def sound_among(kept: list[Fix], suspects: list[Fix]) -> list[Fix]:
        """Add to `kept` by halves, so that one bad fix among many costs few parses."""
        if _broken_parts(_splice(source, kept + suspects)) <= already_broken:
            return kept + suspects
        if len(suspects) == 1:
            return kept
        middle = len(suspects) // 2
        return sound_among(sound_among(kept, suspects[:middle]), suspects[middle:])

    kept = sound_among([], fixes)
    return (_splice(source, kept) if kept else source), kept


def _broken_parts(source: Source) -> set[int]:
    """Return the numbers of the cells that do not parse; 0 stands for a whole file."""
    from chroma_lint.syntax.parsing import summarise

    cells = (source.cell(offset) for _, offset in summarise(source).problems)
    return {cell.number if cell else 0 for cell in cells}


def _splice(source: Source, fixes: Sequence[Fix]) -> Source:
    unique = dict.fromkeys(edit for fix in fixes for edit in fix.edits)
    edits = sorted(unique, key=lambda edit: (edit.start, edit.end))
    pieces, done = [], 0
    for edit in edits:
        pieces += [source.text[done : edit.start], edit.content]
        done = edit.end
    text = "".join([*pieces, source.text[done:]])
    cells = None if source.cells is None else tuple(_moved_cells(source, edits))
    return replace(source, text=text, cells=cells)


def _moved_cells(source: Source, edits: Sequence[Edit]) -> Iterable[Cell]:
    growth = dict.fromkeys(source.cells or (), 0)
    for edit in edits:
        if cell := source.cell(edit.start):
            growth[cell] += len(edit.content) - (edit.end - edit.start)
    shift = 0
    for cell, grown in growth.items():
        yield Cell(cell.number, cell.start + shift, cell.end + shift + grown)
        shift += grown

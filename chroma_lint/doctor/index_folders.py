"""Decides whether a collection's index folder should exist, and what its absence costs.

Every release creates the folder with the first applied write, but saves the index into it only
every `sync_threshold` writes. Until then the vectors are in the queue, from which Chroma
rebuilds. From 0.5.6 it trims the queue after saving, so the folder becomes the only copy.
"""

import sqlite3
from pathlib import Path

from chroma_lint.doctor.catalog import Entry
from chroma_lint.doctor.contents import vectors_in_queue
from chroma_lint.doctor.problems import Cause, Problem

_ID_MAP = "index_metadata.pickle"  # written at each save; never opened here, as a pickle is code
_GRAPH_FILES = ("header.bin", "data_level0.bin", "length.bin", "link_lists.bin")
_NEVER_EMPTY = (_ID_MAP, "header.bin", "data_level0.bin")


def index_problem(
    db: sqlite3.Connection, store: Path, entry: Entry, *, applied_records: int, was_saved: bool
) -> Problem | None:
    if entry.index_segment is None or not applied_records:
        return None
    folder = store / str(entry.index_segment)
    subject = f"the index folder of collection '{entry.name}' ({entry.index_segment})"
    if (folder / _ID_MAP).is_file():
        broken = [name for name in (_ID_MAP, *_GRAPH_FILES) if not _is_usable(folder / name)]
        if not broken:
            return None
        message = f"{subject} cannot be loaded; missing or empty: {', '.join(broken)}"
        return Problem("error", message, Cause.INDEX_MISSING)
    if folder.is_dir() and not was_saved:
        return None
    # Opening the store makes the folder again, without what was in it.
    state = f"has lost {_ID_MAP}" if folder.is_dir() else "is missing"
    if lost := applied_records - vectors_in_queue(db, entry):
        message = f"{subject} {state}: {lost:,} of {applied_records:,} records have no vector"
        return Problem("error", message, Cause.INDEX_MISSING)
    message = f"{subject} {state}, but the write queue still holds every vector"
    return Problem("warning", message, Cause.INDEX_MISSING)


def _is_usable(file: Path) -> bool:
    return file.is_file() and (file.name not in _NEVER_EMPTY or file.stat().st_size > 0)

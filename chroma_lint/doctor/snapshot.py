"""Reads what is committed in a SQLite file, without changing or creating any file beside it.

`mode=ro` is not enough for that: on a database in WAL mode it creates -wal and -shm files, and
writes to the -shm file. `immutable=1` is not right either: it ignores locks and the WAL.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from chroma_lint.doctor.problems import CannotContinue, Cause
from chroma_lint.errors import UserError

T = TypeVar("T")

LOCK_SECONDS = 15
_ATTEMPTS = 3
_MAGIC = b"SQLite format 3\0"
_WAL_FLAG_OFFSET = 19
_DATA_SUFFIXES = ("", "-journal", "-wal")


def read_database(file: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    """Call `read` inside one read transaction."""
    file = file.resolve()  # SQLite keeps its side files beside the target of a link
    for _ in range(_ATTEMPTS):
        before = _fingerprint(file)
        options = _in_place_options(file)
        if options is not None and "immutable" not in options:
            try:
                return _read(file, options, read)
            except sqlite3.OperationalError as error:
                # A writer died and left a journal that must be rolled back first.
                if getattr(error, "sqlite_errorname", "") != "SQLITE_READONLY_ROLLBACK":
                    raise
                options = None
        # No lock protects these two ways, so what they give counts only if nothing moved.
        try:
            result = _read(file, options, read) if options else _read_copy(file, read)
        except (sqlite3.DatabaseError, FileNotFoundError):
            if _fingerprint(file) == before:
                raise
        else:
            if _fingerprint(file) == before:
                return result
    raise UserError(f"{file} kept changing while it was read; try again")


def _in_place_options(file: Path) -> str | None:
    """The URI options that read the file where it is, or None if only a copy can be read."""
    with file.open("rb") as stream:
        header = stream.read(100)
    # Checked here because SQLite deletes the journal of an empty file, even when read-only.
    if not header.startswith(_MAGIC):
        what = "not a SQLite database" if header else "empty"
        raise CannotContinue(f"{file} is {what}", Cause.CORRUPT_STORE)
    if _beside(file, "-wal").exists():
        return "mode=ro&readonly_shm=1" if _beside(file, "-shm").exists() else None
    if header[_WAL_FLAG_OFFSET : _WAL_FLAG_OFFSET + 1] == b"\x02":
        return "mode=ro&immutable=1"  # WAL mode without a WAL file: nobody has it open
    return "mode=ro"  # Chroma's own mode


def _read(file: Path, options: str, read: Callable[[sqlite3.Connection], T]) -> T:
    uri = f"{file.as_uri()}?{options}"
    with closing(sqlite3.connect(uri, uri=True, timeout=LOCK_SECONDS, isolation_level=None)) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        db.execute("BEGIN")
        return read(db)


def _read_copy(file: Path, read: Callable[[sqlite3.Connection], T]) -> T:
    """Let SQLite recover a private copy, as it will recover the original for Chroma."""
    with tempfile.TemporaryDirectory(prefix="chroma-lint-") as scratch:
        for part in (_beside(file, suffix) for suffix in _DATA_SUFFIXES):
            if part.exists():
                shutil.copyfile(part, Path(scratch, part.name))
        return _read(Path(scratch, file.name), "mode=rw", read)


def _beside(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


def _fingerprint(file: Path) -> list[tuple[int, int] | None]:
    marks: list[tuple[int, int] | None] = []
    for suffix in _DATA_SUFFIXES:
        try:
            status = _beside(file, suffix).stat()
            marks.append((status.st_size, status.st_mtime_ns))
        except FileNotFoundError:  # a live writer's journal comes and goes
            marks.append(None)
    return marks

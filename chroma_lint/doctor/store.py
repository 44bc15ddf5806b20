"""Checks a persist directory. It never opens a client, which could migrate the store."""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from chroma_lint.doctor import catalog
from chroma_lint.doctor.contents import read_contents, read_positions
from chroma_lint.doctor.index_folders import index_problem
from chroma_lint.doctor.problems import CannotContinue, Cause, Problem
from chroma_lint.doctor.snapshot import LOCK_SECONDS, read_database
from chroma_lint.errors import UserError

DATABASE = "chroma.sqlite3"
PAGE_CHECK_BYTES = 200_000_000  # checking every page of a larger file takes many seconds
_INDEX_FOLDERS = "????????-????-????-????-????????????"
_OLD_LAYOUT = ("chroma-collections.parquet", "chroma-embeddings.parquet", "index/index_*.bin")


@dataclass(frozen=True)
class Collection:
    name: str
    id: str
    tenant: str
    database: str
    records: int
    queued_writes: int
    dimension: int | None
    space: str
    embedding_function: str | None
    metadata_keys: dict[str, list[str]]
    index_folder: str | None


@dataclass(frozen=True)
class Store:
    path: str
    size_bytes: int | None = None
    writable: bool | None = None
    layout: str | None = None
    """None if the store could not be read."""
    all_pages_checked: bool = False
    tenants: list[catalog.Tenant] = field(default_factory=list)
    collections: list[Collection] = field(default_factory=list)


def store_folder(given: str) -> Path:
    """The absolute folder that --path means. It may name the SQLite file instead."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path raises for an unknown ~name)
    if not given or not path.exists():
        raise UserError(f"--path: {str(path.absolute()) if given else ''!r} does not exist")
    if path.is_dir():
        return path.resolve()
    if path.name != DATABASE:
        raise UserError(f"--path: {path.absolute()} is a file; give the folder with {DATABASE}")
    return path.parent.resolve()


def check_store(folder: Path) -> tuple[Store, list[Problem]]:
    store = Store(str(folder))
    try:
        old_layout = _old_layout_problem(folder)
        if not (folder / DATABASE).is_file():
            return store, [old_layout or _no_store_problem(folder)]
        paths = _own_paths(folder)
        read_only = [path for path in paths if not os.access(path, os.W_OK) and path.exists()]
        store = replace(store, size_bytes=_total_size(paths), writable=not read_only)
        store, problems = _read_store(folder, store)
    except CannotContinue as stop:
        return store, [stop.problem]
    except PermissionError as error:
        message = f"this user may not read {error.filename}"
        return store, [Problem("error", message, Cause.NO_PERMISSION)]
    if read_only:
        message = f"this user may not write to {read_only[0]}"
        problems.append(Problem("error", message, Cause.NO_PERMISSION))
    return store, [old_layout, *problems] if old_layout else problems


def _old_layout_problem(folder: Path) -> Problem | None:
    if not any(any(folder.glob(pattern)) for pattern in _OLD_LAYOUT):
        return None
    if (folder / DATABASE).is_file():
        message = f"{folder} also holds pre-0.4 DuckDB and Parquet files, which chromadb ignores"
        return Problem("warning", message, Cause.OLD_LAYOUT)
    message = f"{folder} has the pre-0.4 DuckDB and Parquet layout, which later releases don't read"
    return Problem("error", message, Cause.OLD_LAYOUT)


def _no_store_problem(folder: Path) -> Problem:
    message = f"{folder} is not a Chroma store: it has no {DATABASE}"
    if nearby := [*folder.parent.glob(DATABASE), *sorted(folder.glob(f"*/{DATABASE}"))]:
        message += f"; did you mean {nearby[0].parent}?"
    return Problem("error", message, Cause.NO_STORE)


def _own_paths(folder: Path) -> list[Path]:
    """The folder and what Chroma keeps in it. It may be a project's root, full of other things."""
    patterns = (DATABASE, f"{DATABASE}-*", _INDEX_FOLDERS, f"{_INDEX_FOLDERS}/*")
    return [folder, *(path for pattern in patterns for path in sorted(folder.glob(pattern)))]


def _total_size(paths: list[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):  # a live writer's journal comes and goes
            total += path.stat().st_size if path.is_file() else 0
    return total


def _read_store(folder: Path, store: Store) -> tuple[Store, list[Problem]]:
    file = folder / DATABASE
    unknown = f"{file} is a SQLite file, but not in a Chroma layout that doctor knows"
    try:
        return read_database(file, lambda db: _describe(db, folder, store))
    except catalog.UnknownLayout as error:
        raise CannotContinue(f"{unknown} ({error})", Cause.UNKNOWN_LAYOUT) from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        name = getattr(error, "sqlite_errorname", None)
        if name is None:  # Python could not decode some text, and its message quotes the text
            message = f"{file} is corrupt: it holds text that is not UTF-8"
            raise CannotContinue(message, Cause.CORRUPT_STORE) from error
        if str(error).startswith("no such "):
            raise CannotContinue(f"{unknown} ({error})", Cause.UNKNOWN_LAYOUT) from error
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise CannotContinue(f"{file} is corrupt: {error}", Cause.CORRUPT_STORE) from error
        if name.startswith("SQLITE_BUSY"):
            raise UserError(f"another process kept {file} locked for {LOCK_SECONDS} s") from error
        raise UserError(f"cannot read {file}: {error}") from error


def _describe(db: sqlite3.Connection, folder: Path, store: Store) -> tuple[Store, list[Problem]]:
    is_small = (folder / DATABASE).stat().st_size <= PAGE_CHECK_BYTES
    if is_small:
        _check_pages(db)
    layout = catalog.read_layout(db)
    entries = catalog.read_entries(db)
    contents = read_contents(db, entries)
    positions = read_positions(db)
    collections, problems = [], []
    for entry in entries:
        held = contents[entry.id]
        collections.append(
            Collection(
                name=entry.name,
                id=entry.id,
                tenant=entry.tenant,
                database=entry.database,
                records=held.records,
                queued_writes=held.queued_writes,
                dimension=entry.dimension,
                space=entry.space,
                embedding_function=entry.embedding_function,
                metadata_keys={
                    key: sorted(kind) for key, kind in sorted(held.metadata_keys.items())
                },
                index_folder=entry.index_segment,
            )
        )
        was_saved = bool(positions.get(entry.index_segment))
        if problem := index_problem(
            db, folder, entry, applied_records=held.applied_records, was_saved=was_saved
        ):
            problems.append(problem)
    described = replace(
        store,
        layout=layout,
        all_pages_checked=is_small,
        tenants=catalog.read_tenants(db),
        collections=collections,
    )
    return described, problems


def _check_pages(db: sqlite3.Connection) -> None:
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    # Damaged pages are reported under a line of stars. Other verdicts are about the full-text
    # index, on which SQLite releases disagree, and Chroma brings a SQLite of its own.
    if verdict.startswith("***"):
        error = sqlite3.DatabaseError(verdict.splitlines()[-1])
        error.sqlite_errorname = "SQLITE_CORRUPT"
        raise error

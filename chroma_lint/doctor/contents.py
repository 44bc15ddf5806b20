"""Counts records and lists metadata keys, as a client would find them after opening the store.

A write is committed to the queue first and applied to the collection's tables afterwards. What
is queued beyond a collection's position is replayed here, in memory.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from chroma_lint.doctor.catalog import Entry, UnknownLayout, columns

_ADD, _UPDATE, _UPSERT, _DELETE = range(4)
_INTERNAL_PREFIX = "chroma:"  # documents and URIs are stored as metadata under it
_QUEUE_COLLECTION = "substr(q.topic, -36)"  # a topic ends in the collection's UUID

Types = dict[str, str]
"""One record's metadata keys, with the type of each."""


@dataclass
class Contents:
    applied_records: int = 0
    records: int = 0
    queued_writes: int = 0
    metadata_keys: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def read_positions(db: sqlite3.Connection) -> dict[str | None, int]:
    """The last queue entry that each segment has saved. Before 1.0 it is a big-endian blob."""
    return {
        segment: int.from_bytes(position, "big") if isinstance(position, bytes) else position or 0
        for segment, position in db.execute("SELECT segment_id, seq_id FROM max_seq_id")
    }


def read_contents(db: sqlite3.Connection, entries: list[Entry]) -> dict[str, Contents]:
    """By collection id. Each large table is read once, however many collections there are."""
    counts = dict(db.execute("SELECT segment_id, count(*) FROM embeddings GROUP BY segment_id"))
    segments = {entry.id: entry.metadata_segment for entry in entries}
    contents = {
        key: Contents(applied_records=counts.get(segment, 0), records=counts.get(segment, 0))
        for key, segment in segments.items()
    }
    sources = _metadata_sources(db)

    db.execute("CREATE TEMP TABLE rewritten (id INTEGER PRIMARY KEY)")
    replayed: dict[tuple[str, str], Types | None] = {}
    for collection, record, operation, metadata in _queued_writes(db, entries):
        if (collection, record) not in replayed:
            replayed[collection, record] = _take_stored(db, sources, segments[collection], record)
        before = replayed[collection, record]
        after = replayed[collection, record] = _apply(before, operation, metadata)
        contents[collection].queued_writes += 1
        contents[collection].records += (after is not None) - (before is not None)
    for (collection, _), types in replayed.items():
        for key, kind in (types or {}).items():
            if not key.startswith(_INTERNAL_PREFIX):
                contents[collection].metadata_keys[key].add(kind)

    by_segment = {segment: contents[key] for key, segment in segments.items()}
    for table, type_sql in sources.items():
        # CROSS JOIN keeps the planner reading the metadata table in storage order.
        for segment, key, kind in db.execute(
            f"SELECT DISTINCT e.segment_id, m.key, {type_sql} FROM {table} m"
            " CROSS JOIN embeddings e ON e.id = m.id"
            f" WHERE m.key NOT GLOB '{_INTERNAL_PREFIX}*'"
            + (" AND m.id NOT IN temp.rewritten" if replayed else "")
        ):
            if segment in by_segment and kind:
                by_segment[segment].metadata_keys[str(key)].add(kind)
    return contents


def vectors_in_queue(db: sqlite3.Connection, entry: Entry) -> int:
    """How many of the collection's applied records the queue could put back into an index."""
    query = (
        "SELECT count(DISTINCT q.id) FROM embeddings_queue q"
        " CROSS JOIN embeddings e ON e.segment_id = ? AND e.embedding_id = q.id"
        f" WHERE {_QUEUE_COLLECTION} = ? AND q.operation IN ({_ADD}, {_UPSERT})"
    )
    return int(db.execute(query, [entry.metadata_segment, entry.id]).fetchone()[0])


def _metadata_sources(db: sqlite3.Connection) -> dict[str, str]:
    """Each table that holds metadata, with the SQL that names the type of its row `m`."""
    kinds = {
        "string_value": "str",
        "int_value": "int",
        "float_value": "float",
        "bool_value": "bool",
    }
    sources = {}
    for table, label in (("embedding_metadata", "{}"), ("embedding_metadata_array", "list[{}]")):
        if present := columns(db, table):
            cases = " ".join(
                f"WHEN m.{column} IS NOT NULL THEN '{label.format(kind)}'"
                for column, kind in kinds.items()
                if column != "bool_value" or column in present  # 0.4.0 has no booleans
            )
            sources[table] = f"CASE {cases} END"
    return sources


def _queued_writes(
    db: sqlite3.Connection, entries: list[Entry]
) -> Iterator[tuple[str, str, int, str | None]]:
    positions = read_positions(db)
    db.execute("CREATE TEMP TABLE applied (collection TEXT PRIMARY KEY, position INTEGER)")
    db.executemany(
        "INSERT INTO temp.applied VALUES (?, ?)",
        # The first write sets the dimension. Leaving out collections without one spares
        # reading the queue from its start, and before 0.5.6 it holds every write ever made.
        [
            (entry.id, positions.get(entry.metadata_segment, 0))
            for entry in entries
            if entry.dimension is not None
        ],
    )
    yield from db.execute(
        "SELECT a.collection, q.id, q.operation, q.metadata FROM embeddings_queue q"
        f" CROSS JOIN temp.applied a ON a.collection = {_QUEUE_COLLECTION}"
        " WHERE q.seq_id > (SELECT min(position) FROM temp.applied) AND q.seq_id > a.position"
        " ORDER BY q.seq_id"
    )


def _take_stored(
    db: sqlite3.Connection, sources: dict[str, str], segment: str | None, record: str
) -> Types | None:
    """Return a record's stored keys, and leave its rows out of the later scan."""
    query = "SELECT id FROM embeddings WHERE segment_id = ? AND embedding_id = ?"
    row = db.execute(query, [segment, record]).fetchone()
    if row is None:
        return None
    db.execute("INSERT INTO temp.rewritten VALUES (?)", row)
    return {
        str(key): kind
        for table, type_sql in sources.items()
        for key, kind in db.execute(f"SELECT key, {type_sql} FROM {table} m WHERE id = ?", row)
        if kind
    }


def _apply(record: Types | None, operation: int, metadata: str | None) -> Types | None:
    """A record after one write. None means that it does not exist."""
    if operation == _DELETE:
        return None
    if operation not in (_UPSERT, _ADD if record is None else _UPDATE):
        return record  # Chroma ignores adding an id that exists, and updating one that doesn't
    types = dict(record or {})
    try:
        changes = dict(json.loads(metadata or "{}"))
    except (ValueError, TypeError) as error:
        raise UnknownLayout("a queued write's metadata is not a JSON object") from error
    for key, value in changes.items():
        if value is None or value == []:
            types.pop(key, None)
        elif isinstance(value, list):
            types[key] = f"list[{type(value[0]).__name__}]"
        else:
            types[key] = type(value).__name__
    return types

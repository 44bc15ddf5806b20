"""Reads tenants, databases and each collection's settings, in every layout since 0.4.0."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any

_REQUIRED_TABLES = (
    "collections",
    "segments",
    "segment_metadata",
    "embeddings",
    "embedding_metadata",
    "embeddings_queue",
    "max_seq_id",
)
# Before 0.4.15 there were no tenants. Upgrading moves everything into these.
_DEFAULT_TENANT, _DEFAULT_DATABASE = "default_tenant", "default_database"


class UnknownLayout(Exception):
    """A sound SQLite file that does not hold what Chroma writes."""


@dataclass(frozen=True)
class Tenant:
    name: str
    databases: list[str]


@dataclass(frozen=True)
class Entry:
    """A collection as the catalog describes it."""

    id: str
    name: str
    tenant: str
    database: str
    dimension: int | None
    space: str
    embedding_function: str | None
    metadata_segment: str | None
    index_segment: str | None
    """Also the name of its index folder."""


def columns(db: sqlite3.Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])}


def read_layout(db: sqlite3.Connection) -> str:
    """Name the newest series of releases that has opened the store."""
    for table in _REQUIRED_TABLES:
        if not columns(db, table):
            raise UnknownLayout(f"no such table: {table}")
    if "topic" in columns(db, "collections"):
        return "0.4"
    # 1.0.0 brought the migration that made this column an integer.
    query = "SELECT 1 FROM pragma_table_info('max_seq_id') WHERE name = 'seq_id' AND type = 'BLOB'"
    return "0.5-0.6" if db.execute(query).fetchone() else "1.x"


def read_tenants(db: sqlite3.Connection) -> list[Tenant]:
    if not columns(db, "tenants"):
        return [Tenant(_DEFAULT_TENANT, [_DEFAULT_DATABASE])]
    query = "SELECT name FROM databases WHERE tenant_id = ? ORDER BY name"
    return [
        Tenant(str(tenant), [str(name) for (name,) in db.execute(query, [tenant])])
        for (tenant,) in db.execute("SELECT id FROM tenants ORDER BY id")
    ]


def read_entries(db: sqlite3.Connection) -> list[Entry]:
    present = columns(db, "collections")
    database_id, config, schema = (
        column if column in present else "NULL"
        for column in ("database_id", "config_json_str", "schema_str")
    )
    homes = {None: (_DEFAULT_TENANT, _DEFAULT_DATABASE)}
    if "database_id" in present:
        databases = db.execute("SELECT id, tenant_id, name FROM databases")
        homes = {key: (str(tenant), str(name)) for key, tenant, name in databases}
    segments = "SELECT collection, id FROM segments WHERE "
    metadata_segments = dict(db.execute(segments + "scope = 'METADATA'"))
    index_segments = dict(db.execute(segments + "type LIKE '%/hnsw-local-persisted'"))
    old_spaces = dict(
        db.execute(
            "SELECT s.collection, m.str_value FROM segment_metadata m"
            " JOIN segments s ON s.id = m.segment_id WHERE m.key = 'hnsw:space'"
        )
    )
    entries = []
    query = f"SELECT id, name, dimension, {database_id}, {config}, {schema} FROM collections"
    for key, name, dimension, home, config_text, schema_text in db.execute(query):
        if home not in homes:
            continue  # left behind by a deleted database: no client can reach it
        if not isinstance(dimension, int | None):
            raise UnknownLayout("a dimension is not a number")
        space, function = _stored_settings(config_text, schema_text)
        entries.append(
            Entry(
                id=str(key),
                name=str(name),
                tenant=homes[home][0],
                database=homes[home][1],
                dimension=dimension,
                # 0.x builds the index from the segment's metadata. The configuration that it
                # stores says "l2" regardless, and the collection's metadata can be replaced.
                space=str(old_spaces.get(key) or space or "l2"),
                embedding_function=function,
                metadata_segment=metadata_segments.get(key),
                index_segment=index_segments.get(key),
            )
        )
    return sorted(entries, key=lambda entry: (entry.tenant, entry.database, entry.name))


def _stored_settings(config_text: str | None, schema_text: str | None) -> tuple[Any, str | None]:
    """The space and the embedding function: in the schema if there is one, else the config."""
    try:
        config, schema = json.loads(config_text or "{}"), json.loads(schema_text or "{}")
    except (ValueError, TypeError) as error:
        raise UnknownLayout("a collection's configuration is not JSON") from error
    index = _dig(schema, "keys", "#embedding", "float_list", "vector_index", "config")
    # Not config["hnsw"]: SegmentAPI stores that on 1.x, and builds its index without it.
    space = _dig(index, "space") or _dig(config, "vector_index", "hnsw", "space")
    # Only the name is taken: a function's own configuration may hold a key.
    functions = [_dig(index, "embedding_function"), _dig(config, "embedding_function")]
    names = [str(name) for function in functions if (name := _dig(function, "name"))]
    is_legacy = any(_dig(function, "type") == "legacy" for function in functions)
    return space, names[0] if names else "legacy" if is_legacy else None


def _dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data

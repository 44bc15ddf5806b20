"""What the wrappers must do on a real Chroma. Each case takes a client with an empty database.

It needs only chromadb, so that any release can run it: `python copy_cases.py GUARDS FOLDER PORT`.
"""

import contextlib
import logging
import runpy
import sys
import traceback
import uuid
import warnings
from unittest import mock

import chromadb
import numpy as np
from chromadb.config import Settings
from chromadb.utils import embedding_functions

ROOT_KEY = "chroma-lint:fork-root"
BACKENDS = ["embedded", "segment", "server"]
VERSION = tuple(int(part) for part in chromadb.__version__.split("."))
QUICK_INDEX = {"hnsw:construction_ef": 4, "hnsw:M": 4}
CASES = []


def case(function):
    CASES.append(function)
    return function


def connect(backend, folder, port):
    """Return a client in a tenant and database of its own, neither of them the default."""
    home = {"tenant": f"tenant-{uuid.uuid4()}", "database": "shelf"}
    if backend == "server":
        client = chromadb.HttpClient(host="127.0.0.1", port=port)
    else:
        implementation = {"chroma_api_impl": "chromadb.api.segment.SegmentAPI"}
        settings = Settings(**(implementation if backend == "segment" else {}))
        client = chromadb.PersistentClient(f"{folder}/{backend}", settings)
    client._server.create_tenant(home["tenant"])
    client._server.create_database(home["database"], home["tenant"])
    client.set_tenant(**home)
    return client


class Plain:
    def __init__(self):
        self.calls = 0

    def __call__(self, input):
        self.calls += 1
        return [np.array([len(text), 1], dtype=np.float32) for text in input]

    def embed_query(self, input):
        return self(input)

    def name(self):
        return "plain"

    def is_legacy(self):
        return True


class Legacy(chromadb.EmbeddingFunction):
    calls = 0

    def __init__(self):
        pass

    def __call__(self, input):
        type(self).calls += 1
        return [np.array([len(text), 1], dtype=np.float32) for text in input]


class Known(Legacy):
    builds = 0

    @staticmethod
    def name():
        return "known"

    def get_config(self):
        return {"model": "small"}

    def default_space(self):
        return "cosine"

    @staticmethod
    def build_from_config(config):
        Known.builds += 1
        return Known()


def make(client, name="docs", size=3, **options):
    options.setdefault("embedding_function", None)
    collection = client.create_collection(name, **options)
    for start in range(0, size, 5000):
        numbers = range(start, min(start + 5000, size))
        collection.add(
            ids=[f"id{number}" for number in numbers],
            embeddings=[[float(number + 1), float(number % 7)] for number in numbers],
        )
    return collection


def names(client):
    return sorted(collection.name for collection in client.list_collections())


def is_segment(client):
    return type(client._server).__name__ == "SegmentAPI"


@contextlib.contextmanager
def raises(kind, text=""):
    try:
        yield
    except kind as error:
        assert text in str(error), repr(error)
    else:
        raise AssertionError(f"{kind.__name__} was not raised")


def builds_functions_to_read(client):
    """Such a Chroma cannot even open a collection whose stored function is not registered."""
    return is_segment(client) or VERSION < (1, 0, 21)


def settings_of(model):
    """Before schemas, having no stored function is spelt as None or as "legacy"."""
    settings = model.configuration_json
    if VERSION < (1, 3) and settings["embedding_function"] is None:
        return {**settings, "embedding_function": {"type": "legacy"}}
    return settings


def assert_faithful(client, source, copy):
    home = {"tenant": client.tenant, "database": client.database}
    old, new = (client._server.get_collection(c.name, **home) for c in (source, copy))
    assert new.id == copy.id != old.id
    assert (copy.tenant, copy.database) == (source.tenant, source.database)
    assert copy.metadata == new.metadata == {ROOT_KEY: str(old.id), **(old.metadata or {})}
    assert settings_of(copy) == settings_of(new) == settings_of(old)
    schemas = [getattr(model, "serialized_schema", None) for model in (old, new, copy._model)]
    assert schemas[0] == schemas[1] == schemas[2]
    assert new.dimension == old.dimension
    ids = source.get(include=[])["ids"]
    assert copy.get(include=[])["ids"] == ids
    for start in range(0, len(ids), 5000):
        fields = ["embeddings", "documents", "metadatas", "uris"]
        left, right = (c.get(ids[start : start + 5000], include=fields) for c in (source, copy))
        np.testing.assert_allclose(left.pop("embeddings"), right.pop("embeddings"), rtol=1e-5)
        assert left == right


@case
def empty(client, fork, count):
    source = make(client, size=0)
    assert_faithful(client, source, fork(source, "copy"))
    assert names(client) == ["copy", "docs"]


@case
def emptied_keeps_its_dimension(client, fork, count):
    source = make(client)
    source.delete(ids=["id0", "id1", "id2"])
    copy = fork(source, "copy")
    assert_faithful(client, source, copy)
    with raises(Exception, "dimension"):
        copy.add(ids=["wide"], embeddings=[[1.0, 2.0, 3.0]])
    copy.add(ids=["new"], embeddings=[[1.0, 2.0]])
    assert copy.query(query_embeddings=[[1.0, 1.0]], n_results=1)["ids"] == [["new"]]


@case
def more_than_one_batch(client, fork, count):
    # SegmentAPI indexes record by record, which is slow; two pages do for it.
    size, pages = (1001, 2) if is_segment(client) else (5462, 6)
    source = make(client, size=size, metadata=QUICK_INDEX)
    with mock.patch.object(client._server, "_add", wraps=client._server._add) as add:
        copy = fork(source, "copy")
    assert add.call_count == pages
    assert_faithful(client, source, copy)


@case
def missing_and_mixed_fields(client, fork, count):
    source = make(client)
    source.add(ids=["text"], embeddings=[[3.0, 4.0]], documents=["naïve\n"])
    source.add(ids=["blank"], embeddings=[[3.0, 4.0]], documents=[""])
    source.add(ids=["uri"], embeddings=[[3.0, 4.0]], uris=["a.png"])
    values = {"s": "x", "i": 2**40, "f": 1.0, "b": False}
    if VERSION >= (1, 5) and not is_segment(client):
        values["list"] = ["a", "b"]
    source.add(ids=["all"], embeddings=[[3.0, 4.0]], uris=["b.png"], metadatas=[values])
    copy = fork(source, "copy")
    assert_faithful(client, source, copy)
    [copied] = copy.get("all")["metadatas"]
    assert {key: (type(v), v) for key, v in copied.items()} == {
        key: (type(v), v) for key, v in values.items()
    }


@case
def vectors_stay_with_their_ids_after_changes(client, fork, count):
    source = make(client, size=12, metadata={"hnsw:batch_size": 3, "hnsw:sync_threshold": 5})
    source.delete(["id2", "id7"])
    source.upsert(ids=["id7", "id0", "a"], embeddings=[[8.0, 0.0], [-1.0, -1.0], [0.5, 0.5]])
    expected = {f"id{n}": [n + 1, n % 7] for n in range(1, 12) if n != 2}
    copy = fork(source, "copy")
    copied = {
        key: copy.get(key, include=["embeddings"])["embeddings"][0].tolist()
        for key in copy.get()["ids"]
    }
    assert copied == {**expected, "id0": [-1, -1], "a": [0.5, 0.5]}


@case
def data_loader(client, fork, count):
    source = make(client, size=0, data_loader=lambda uris: [uri.upper() for uri in uris])
    source.add(ids=["a"], embeddings=[[1.0, 2.0]], uris=["a.png"])
    assert fork(source, "copy").get(include=["data"])["data"] == ["A.PNG"]


def _assert_same_distances(client, fork, **options):
    source = make(client, size=20, **options)
    copy = fork(source, "copy")
    assert_faithful(client, source, copy)
    old, new = (c.query(query_embeddings=[[3.0, 4.1]], n_results=3) for c in (source, copy))
    assert old["ids"] == new["ids"]
    np.testing.assert_allclose(old["distances"], new["distances"], atol=1e-5)


@case
def index_settings_in_metadata(client, fork, count):
    metadata = {"hnsw:space": "cosine", "hnsw:M": 24, "hnsw:search_ef": 55, "owner": "ann"}
    _assert_same_distances(client, fork, metadata=metadata)


@case
def index_settings_in_configuration(client, fork, count):
    hnsw = {"space": "ip", "max_neighbors": 24, "ef_construction": 77, "sync_threshold": 500}
    _assert_same_distances(client, fork, configuration={"hnsw": hnsw}, metadata={"year": 2024})


@case
def index_settings_changed_since(client, fork, count):
    source = make(client, metadata={"hnsw:space": "cosine", "hnsw:search_ef": 55})
    changes = None if is_segment(client) else {"hnsw": {"ef_search": 66}}
    client.get_collection("docs", None).modify(metadata={"new": 1}, configuration=changes)
    copy = fork(source, "copy")
    assert_faithful(client, source, copy)
    old, new = (c.query(query_embeddings=[[3.0, 4.1]], n_results=3) for c in (source, copy))
    np.testing.assert_allclose(old["distances"], new["distances"], atol=1e-5)


@case
def schema(client, fork, count):
    if VERSION < (1, 3):
        return
    embedding_functions.register_embedding_function(Known)
    schema = chromadb.Schema()
    schema.create_index(chromadb.VectorIndexConfig(space="cosine", embedding_function=Known()))
    schema.delete_index(chromadb.StringInvertedIndexConfig(), key="secret")
    _assert_same_distances(client, fork, schema=schema, metadata={"owner": "ann"})


@case
def embedding_functions_are_kept_and_not_called(client, fork, count):
    for function in [Plain(), Legacy(), Known()]:
        name = type(function).__name__
        source = make(client, name, size=0, embedding_function=function)
        source.add(ids=["a", "b"], documents=["short", "much longer"])
        calls, builds = function.calls, Known.builds
        copy = fork(source, f"{name}-copy")
        assert function.calls == calls
        assert Known.builds == builds or builds_functions_to_read(client)
        assert_faithful(client, source, copy)
        assert copy.query(query_texts=["brief"], n_results=1)["ids"] == [["a"]]
        assert function.calls == calls + 1
    assert embedding_functions.known_embedding_functions["known"] is Known


@case
def stored_function_that_is_not_registered(client, fork, count):
    make(client, embedding_function=Known())
    source = client.get_collection("docs", None)
    with mock.patch.dict(embedding_functions.known_embedding_functions):
        if not builds_functions_to_read(client):
            del embedding_functions.known_embedding_functions["known"]
        copy = fork(source, "copy")
    assert_faithful(client, source, copy)
    assert copy.configuration_json["embedding_function"]["config"] == {"model": "small"}


@case
def default_function_stays_the_default(client, fork, count):
    source = client.create_collection("docs")
    source.add(ids=["a"], embeddings=[[1.0, 2.0]], documents=["never embedded"])
    assert_faithful(client, source, fork(source, "copy"))


@case
def default_function_beside_other_settings(client, fork, count):
    default = {"embedding_function": embedding_functions.DefaultEmbeddingFunction()}
    _assert_same_distances(client, fork, metadata={"hnsw:space": "cosine"}, **default)


@case
def lands_beside_the_source(client, fork, count):
    source = make(client)
    client._server.create_database("other", client.tenant)
    client.set_database("other")
    fork(source, "copy")
    assert (names(client), count(source)) == ([], 1)
    client.set_database("shelf")
    assert names(client) == ["copy", "docs"]


@case
def bad_names_fail_as_chroma_says(client, fork, count):
    source, taken = make(client), make(client, "taken", size=1)
    for name, text in [("taken", "already exists"), ("docs", "already exists"), ("!", "name")]:
        with raises(Exception, text):
            fork(source, name)
    assert (names(client), source.count(), taken.count()) == (["docs", "taken"], 3, 1)


@case
def failure_leaves_nothing(client, fork, count):
    source = make(client)
    for method in ["_modify", "_add", "get_collection"]:
        for failure in [OSError, KeyboardInterrupt]:
            with mock.patch.object(client._server, method, side_effect=failure), raises(failure):
                fork(source, "copy")
            assert (names(client), count(source)) == (["docs"], 0)


def _during_copy(client, action):
    """Run an action as another writer would: after the ids are listed, before they are read."""
    size = client.get_max_batch_size()
    actions = [action]

    def get_max_batch_size():
        while actions:
            actions.pop()()
        return size

    return mock.patch.object(client._server, "get_max_batch_size", get_max_batch_size)


@case
def records_deleted_during_the_copy(client, fork, count):
    source = make(client)
    with _during_copy(client, lambda: source.delete(["id1"])), raises(RuntimeError, "docs"):
        fork(source, "copy")
    assert names(client) == ["docs"]


@case
def name_taken_during_the_copy(client, fork, count):
    source = make(client)
    with _during_copy(client, lambda: make(client, "copy", size=1)), raises(Exception):
        fork(source, "copy")
    assert (names(client), client.get_collection("copy", None).count()) == (["copy", "docs"], 1)


@case
def renamed_or_deleted_source(client, fork, count):
    source = make(client)
    client.get_collection("docs", None).modify(name="moved")
    make(client, "docs", size=1, metadata={"impostor": True})
    copy = fork(source, "copy")
    assert (copy.count(), copy.metadata) == (3, {ROOT_KEY: str(source.id)})
    client.delete_collection("moved")
    with raises(Exception, "does not exist"):
        fork(source, "again")
    with raises(Exception, "does not exist"):
        count(source)
    assert names(client) == ["copy", "docs"]


@case
def counts_the_whole_tree(client, fork, count):
    root, other = make(client, metadata={"owner": "ann"}), make(client, "other")
    assert count(root) == 0
    child = fork(root, "child")
    grandchild = fork(child, "grandchild")
    stranger = fork(other, "stranger")
    assert [count(c) for c in (root, child, grandchild, other, stranger)] == [2, 2, 2, 1, 1]
    assert client.get_collection("docs", None).metadata == {"owner": "ann"}
    child.modify(name="renamed")
    client.delete_collection("docs")
    assert [count(c) for c in (child, grandchild, make(client, "docs"))] == [2, 2, 0]
    client.delete_collection("grandchild")
    assert count(child) == 1


@case
def the_key_alone_makes_a_member(client, fork, count):
    source = make(client)
    copy = fork(source, "copy")
    make(client, "lookalike", size=0, metadata=copy.metadata)
    assert count(source) == 2
    copy.modify(metadata={"replaced": True})
    assert (count(source), count(copy)) == (1, 0)


@case
def half_a_copy_has_neither_the_name_nor_the_key(client, fork, count):
    source, seen = fork(make(client), "first"), []
    with _during_copy(client, lambda: seen.extend([names(client), count(source)])):
        copy = fork(source, "second")
    assert seen == [["docs", "first", f"partial-copy-{copy.id}"], 1]


@case
def copy_is_independent(client, fork, count):
    source = make(client)
    copy = fork(source, "copy")
    copy.delete(["id0"])
    source.delete(["id1", "id2"])
    assert (source.name, source.get()["ids"]) == ("docs", ["id0"])
    assert (copy.name, copy.get()["ids"]) == ("copy", ["id1", "id2"])


@case
def many_collections(client, fork, count):
    first = fork(make(client, size=0), "first")
    for number in range(105):
        make(client, f"filler{number}", size=0)
    last = make(client, "last", size=0)
    assert [count(fork(last, "last-copy")), count(fork(first, "second"))] == [1, 2]


@case
def logs_the_copy(client, fork, count):
    with mock.patch.object(logging.Logger, "handle") as handle:
        fork(make(client), "copy")
    logged = [(call.args[0].levelname, call.args[0].getMessage()) for call in handle.call_args_list]
    assert ("WARNING", "This Chroma cannot fork: copied 3 records from docs to copy") in logged


def main(guards, folder, port):
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    wrappers = runpy.run_path(guards)
    failures = 0
    for backend in BACKENDS:
        for check in CASES:
            try:
                client = connect(backend, folder, int(port))
                check(client, wrappers["fork_or_copy"], wrappers["count_forks"])
            except Exception:
                failures += 1
                print(backend, check.__name__, traceback.format_exc(limit=-4))
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

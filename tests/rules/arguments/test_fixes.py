"""Each fix gives the text that is expected, and turns a failing program into one that runs."""

import json

import pytest

from chroma_lint.engine.fixing import fix
from chroma_lint.engine.linter import Linter
from tests.projects import write
from tests.rules.arguments import oracle

ADD = 'docs.add(ids=["n"], embeddings=[[1.0, 0.0]], metadatas={})'
CREATE = 'client.create_collection("fresh", {})'
OWN_CLASS = """\
class Own{}:
    def __call__(self, {}):
        return [[float(len(text)), 1.0] for text in {}]
client.get_or_create_collection("fresh", embedding_function=Own()).query(query_texts="a")"""
SAFE = [
    (
        'docs.query(query_embedding=[1.0, 0.0], k=1, filter={"k": 1})',
        'docs.query(query_embeddings=[1.0, 0.0], n_results=1, where={"k": 1})',
    ),
    (
        'docs.add(id="n", embedding=[1.0, 0.0], document="a", metadata={"k": 1})',
        'docs.add(ids="n", embeddings=[1.0, 0.0], documents="a", metadatas={"k": 1})',
    ),
    ('docs.get(id="a", n_results=1)', 'docs.get(ids="a", limit=1)'),
    ('docs.get(where={"k": 1, "j": 2})', 'docs.get(where={"$and": [{"k": 1}, {"j": 2}]})'),
    (
        "docs.get(where={\r\n\t'k': 1,  # one\r\n\t'j': (2),\r\n})",
        "docs.get(where={'$and': [\r\n\t{'k': 1},  # one\r\n\t{'j': (2)},\r\n]})",
    ),
    (
        'docs.get(where={"j": 1, "k": {"$gt": 0, "$lt": 2}})',
        'docs.get(where={"$and": [{"j": 1}, {"$and": [{"k": {"$gt": 0}}, {"k": {"$lt": 2}}]}]})',
    ),
    (
        'w = {"k": 1, "j": 2}\ndocs.get(where=w)\ndocs.delete(where=w)',
        'w = {"$and": [{"k": 1}, {"j": 2}]}\ndocs.get(where=w)\ndocs.delete(where=w)',
    ),
    (
        'docs.get(where_document={"$contains": "a", "$not_contains": "b"})',
        'docs.get(where_document={"$and": [{"$contains": "a"}, {"$not_contains": "b"}]})',
    ),
    ('docs.get(where={"$or": [{"k": 1}]})', 'docs.get(where={"k": 1})'),
    ('docs.get(where={"k": {"neq": 1}})', 'docs.get(where={"k": {"$ne": 1}})'),
    (
        'docs.get(where={"OR": [{"k": 1}, {"k": 2}]})',
        'docs.get(where={"$or": [{"k": 1}, {"k": 2}]})',
    ),
    ('docs.get(where={"k": {"$in": (1, 2)}})', 'docs.get(where={"k": {"$in": [1, 2]}})'),
    ("docs.get(where=globals().get('w') or {})", "docs.get(where=globals().get('w') or None)"),
    ('docs.get(include=["ids", "documents"])', 'docs.get(include=["documents"])'),
    ('docs.get(include=["ids"])', "docs.get(include=[])"),
    ('docs.get(include="metadata")', 'docs.get(include=["metadatas"])'),
    ('docs.get(**{"include": ("uris", "ids")})', 'docs.get(**{"include": ["uris"]})'),
    ('docs.query(query_texts="a", n_results="2")', 'docs.query(query_texts="a", n_results=2)'),
    ("docs.get(ids=(1, 2))", 'docs.get(ids=["1", "2"])'),
    ("import uuid\ndocs.get(ids=[uuid.uuid4()])", "import uuid\ndocs.get(ids=[str(uuid.uuid4())])"),
    (ADD.format("[{}]"), ADD.format("[None]")),
    (ADD.format('[{"a": None, "b": 1, "c": None}]'), ADD.format('[{"b": 1}]')),
    (CREATE.format("metadata={}"), CREATE.format("metadata=None")),
    (
        CREATE.format('metadata={"hnsw:space": "Cosine", "hnsw:ef_search": "20"}'),
        CREATE.format('metadata={"hnsw:space": "cosine", "hnsw:search_ef": 20}'),
    ),
    (
        CREATE.format('configuration={"hnsw": {"space": "dot", "M": 8}}'),
        CREATE.format('configuration={"hnsw": {"space": "ip", "max_neighbors": 8}}'),
    ),
    (
        OWN_CLASS.format("", "texts", "texts"),
        OWN_CLASS.format("(chromadb.EmbeddingFunction)", "input", "input"),
    ),
]
UNSAFE = [
    ('docs.get(where={"k": [1, 2]})', 'docs.get(where={"k": {"$in": [1, 2]}})'),
    ('docs.get(where_document="rose")', 'docs.get(where_document={"$contains": "rose"})'),
    ('docs.get(include=["uris", "distances"])', 'docs.get(include=["uris"])'),
    ("docs.delete(ids=[1])", 'docs.delete(ids=["1"])'),
    ('docs.modify(metadata={"hnsw:space": "ip", "a": 1})', 'docs.modify(metadata={"a": 1})'),
]
LEFT_ALONE = [
    "docs.delete(where={})",
    'w = {"k": 1, "j": 2}\ndocs.get(where=w)\nprint(w["k"])',
    'def search(w):\n    docs.get(where=w)\nsearch({"k": 1, "j": 2})',
    'docs.get(where={"k": 1, "j": 2, **globals()})',
    'docs.get(where={"k": {"$gt": 0,  # low\n"$lt": 2}})',
    'docs.get(where={"$and": [  # one for now\n{"k": 1}]})',
    "docs.get(where={  # nothing yet\n})",
    'docs.get(where={"k": {"$like": "a%"}})',
    'pair = ("a"), ("b")\ndocs.get(ids=pair)',
    ADD.format('[{"a": None}]'),
    ADD.format('[{"a": 1 if input() else None, "b": 1}]'),
    CREATE.format('metadata={"hnsw:ef_search": 5, "hnsw:search_ef": 9}'),
    "class Own:\n    def __call__(self, texts):\n        return input(texts)\n"
    'client.create_collection("fresh", embedding_function=Own())',
    "class Own:\n    def __call__(self, texts): ...\nOwn()(texts=[])\n"
    'client.create_collection("fresh", embedding_function=Own())',
]


def fixed(root, program, **flags):
    """Return a program after fixing, and the codes that remain."""
    write(root, {"main.py": (oracle.SETUP + program).encode()})
    outcome = fix(Linter({"no_cache": True, **flags}), [root])
    text = outcome.files[0].content.decode() if outcome.files else oracle.SETUP + program
    codes = [finding.code for finding in outcome.remaining if finding.code.startswith("CHR3")]
    return text.removeprefix(oracle.SETUP), codes


@pytest.mark.parametrize(("before", "after"), SAFE)
def test_safe_fix(tmp_path, before, after):
    assert fixed(tmp_path, before) == (after, [])


@pytest.mark.parametrize(("before", "after"), UNSAFE)
def test_unsafe_fix_waits_to_be_asked_for(tmp_path, before, after):
    assert fixed(tmp_path, before)[0] == before
    assert fixed(tmp_path, before, unsafe_fixes=True) == (after, [])


@pytest.mark.parametrize("program", LEFT_ALONE)
def test_reported_without_a_fix(tmp_path, program):
    text, codes = fixed(tmp_path, program, unsafe_fixes=True)
    assert text == program
    assert codes


def test_a_constant_that_another_module_may_import_is_not_rewritten(tmp_path):
    write(tmp_path, {"other.py": "from main import W\n"})
    program = 'W = {"k": 1, "j": 2}\ndocs.get(where=W)'
    assert fixed(tmp_path, program) == (program, ["CHR301"])


def test_real_chroma_refuses_each_program_before_its_fix_and_runs_it_after(tmp_path):
    before, after = zip(*SAFE, *UNSAFE, strict=True)
    assert None not in oracle.errors(before, tmp_path)
    assert oracle.errors(after, tmp_path) == [None] * len(after)


def test_joined_conditions_must_all_hold(tmp_path):
    program, _ = fixed(
        tmp_path, 'assert docs.get(where={"k": {"$gt": 1, "$lt": 9}})["ids"] == ["b"]'
    )
    assert oracle.errors([program], tmp_path / "store") == [None]


def test_a_notebook_is_fixed_in_its_cell(tmp_path):
    cells = [oracle.SETUP, 'docs.get(where={"k": 1, "j": 2}, include=["ids"])']
    listed = [{"cell_type": "code", "metadata": {}, "source": cell} for cell in cells]
    notebook = {"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    write(tmp_path, {"main.ipynb": json.dumps(notebook).encode()})
    [file] = fix(Linter({"no_cache": True}), [tmp_path]).files
    source = "".join(json.loads(file.content)["cells"][1]["source"])
    assert source == 'docs.get(where={"$and": [{"k": 1}, {"j": 2}]}, include=[])'

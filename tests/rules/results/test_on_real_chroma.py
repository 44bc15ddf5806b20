"""Each reported program goes wrong as the finding says, and does the right thing once fixed."""

import pytest

from tests.rules.clients.checking import Program, check_program


def filled(arguments=""):
    return (
        f"client = chromadb.Client()\ndocs = client.create_collection('abc', {arguments})\n"
        "docs.add(ids=['a', 'b'], embeddings=[[3.0, 4.0], [0.0, 1.0]], documents=['x', 'y'])\n"
    )


DISTANCE = "print(abs(round(docs.query(query_embeddings=[[6.0, 8.0]])['distances'][0][0])))"
PROGRAMS = {
    "no-include": Program(
        "CHR401",
        filled() + "rows = docs.get()\nprint(len(rows['embeddings']), rows['documents'])",
        "TypeError",
        "2 ['x', 'y']",
    ),
    "two-fields": Program(
        "CHR401",
        filled() + "hits = docs.query(query_embeddings=[[3.0, 4.0]], include=[])\n"
        "print(hits['documents'][0][0], hits['distances'][0][0])",
        "TypeError",
        "x 0.0",
    ),
    "shared-list": Program(
        "CHR401",
        filled() + "FEW = ['uris']\nprint(docs.get(include=FEW)['documents'][0], FEW)",
        "TypeError",
        "x ['uris']",
    ),
    "silent-none": Program(
        "CHR401",
        filled() + "print(docs.get(include=[])['documents'])",
        "None",
        "['x', 'y']",
        is_safe=False,
    ),
    "distances-of-get": Program("CHR401", filled() + "docs.get()['distances']", "KeyError"),
    **{
        name: Program("CHR402", filled(arguments) + DISTANCE + more, "25", "0", is_safe=False)
        for name, arguments, more in [
            ("key", "metadata={'hnsw_space': 'cosine'}", ""),
            ("key-in-use", "metadata={'metric': 'cosine'}", "\ndocs.metadata['metric']"),
            ("configuration", "configuration={'hnsw:space': 'cosine'}", ""),
        ]
    },
    "outranked": Program(
        "CHR402",
        filled("metadata={'hnsw:space': 'cosine'}, configuration={'hnsw': {'ef_search': 9}}")
        + DISTANCE,
        "25",
    ),
    "membership": Program(
        "CHR403",
        filled() + "c = client.list_collections()\nprint('abc' in c, c[0] == 'abc')",
        "False False",
        "True True",
        is_safe=False,
    ),
    "order": Program(
        "CHR405",
        filled() + "ids = ['b', 'a']\nrows = docs.get(ids)\n"
        "print(dict(zip(ids, rows['documents']))['b'])",
        "x",
        "y",
        is_safe=False,
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(tmp_path, runner, name):
    check_program(tmp_path, runner, PROGRAMS[name])

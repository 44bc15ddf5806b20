import json

import pytest

from tests.projects import write
from tests.rules.versions.programs import PROGRAMS, SETUP, findings, fixed

OLD = "InvalidCollectionException"
IMPORT = f"from chromadb.errors import {OLD}"
ENUM = "from chromadb.api.types import IncludeEnum\n"
LOOKUP = "try:\n\tEphemeralClient().get_collection('a')\nexcept ValueError as error:\n\tpass\n"


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.body[:60])
def test_what_the_fix_writes(program, tmp_path):
    text, version = SETUP + program.body, program.fails_on[-1]
    mended = fixed(tmp_path, text, version, unsafe_fixes=True)
    if program.fixed is None:
        assert mended == text
    else:
        assert program.fixed in mended
        assert findings(tmp_path, {"main.py": mended}, version) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"{IMPORT}  # {OLD}\n{OLD}()\n",
            f"from chromadb.errors import NotFoundError  # {OLD}\nNotFoundError()\n",
        ),
        (
            f"{IMPORT} as Gone\nGone()\n",
            "from chromadb.errors import NotFoundError as Gone\nGone()\n",
        ),
        (
            f"{IMPORT}, NotFoundError\n{OLD}()\n",
            "from chromadb.errors import NotFoundError\nNotFoundError()\n",
        ),
        (
            f"{IMPORT}\n__all__ = ['{OLD}']\n",
            f"from chromadb.errors import NotFoundError as {OLD}\n__all__ = ['{OLD}']\n",
        ),
        (
            f"{IMPORT}\nNotFoundError = {OLD}\n",
            f"from chromadb.errors import NotFoundError as {OLD}\nNotFoundError = {OLD}\n",
        ),
        (
            "from chromadb.api.types import ID, IncludeEnum\nIncludeEnum.data\n",
            'from chromadb.api.types import ID\n"data"\n',
        ),
        (f"{ENUM}kinds: list[IncludeEnum] = [IncludeEnum.data]\n", None),
        (f'{ENUM}f"{{IncludeEnum.data}}"\n', None),
        (f"{ENUM}(IncludeEnum  # why\n.data)\n", None),
    ],
)
def test_renames(before, after, tmp_path):
    assert fixed(tmp_path, before) == (after or before)


def test_a_name_that_another_file_imports_is_kept(tmp_path):
    write(tmp_path, {"user.py": f"import chromadb\nfrom main import {OLD}\n"})
    assert f"NotFoundError as {OLD}\n{OLD}()" in fixed(tmp_path, f"{IMPORT}\n{OLD}()\n")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_handlers_class_is_imported_once(newline, tmp_path):
    head = "from chromadb import EphemeralClient  # local\n"
    after = head + "from chromadb.errors import NotFoundError\n"
    after += LOOKUP.replace("ValueError", "(ValueError, NotFoundError)") * 2
    before = head + LOOKUP * 2
    assert fixed(tmp_path, before.replace("\n", newline)) == after.replace("\n", newline)


def test_another_not_found_error_is_not_hidden(tmp_path):
    text = "from chromadb import EphemeralClient\nfrom openai import NotFoundError\n" + LOOKUP
    assert fixed(tmp_path, text) == text


def test_a_notebook_whose_import_ends_a_cell(tmp_path):
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": source}
        for source in ("from chromadb import EphemeralClient", LOOKUP)
    ]
    text = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    first, second = json.loads(fixed(tmp_path, text, name="main.ipynb"))["cells"]
    assert "".join(first["source"]).endswith("Client\nfrom chromadb.errors import NotFoundError")
    assert "(ValueError, NotFoundError)" in "".join(second["source"])


@pytest.mark.parametrize(
    "body",
    [
        "for c in client.list_collections():\n    if c == 'docs': client.reset()",  # unsafe
        "keep = input().split()\nfor c in client.list_collections():\n"
        "    if c not in keep: client.delete_collection(c)",  # it would delete them all
        "def drop(name):\n    client.delete_collection(name)\ndrop(client.list_collections()[0])",
        "if docs.peek()['embeddings']: pass",  # the call would run twice
        "len = 3\nif got['embeddings']: pass",
    ],
)
def test_reported_without_a_safe_fix(body, tmp_path):
    assert len(findings(tmp_path, body)) == 1
    assert fixed(tmp_path, SETUP + body) == SETUP + body

from pathlib import Path

import pytest

from tests.projects import lint
from tests.rules.clients.checking import fixed, found_marks, marked_projects

HEAD = "import chromadb\nclient = chromadb.HttpClient()\ndocs = client.get_collection('abc')\n"


@pytest.mark.parametrize(
    ("name", "files", "marks"), marked_projects(Path(__file__).with_name("cases.txt"))
)
def test_project_gets_exactly_its_marks(tmp_path, name, files, marks):
    assert found_marks(tmp_path, name, files, marks) == marks


@pytest.mark.parametrize(("version", "count"), [("0.5.23", 1), ("0.6.3", 0), ("1.0.21", 1)])
def test_only_0_6_lists_names(tmp_path, version, count):
    source = HEAD + "'abc' in client.list_collections()\n"
    findings = lint(tmp_path, source, select=["CHR403"], chromadb_version=version)
    assert [f"chromadb {version} (from " in f.message for f in findings] == [True] * count


def test_include_grows_by_a_line_and_keeps_comments(tmp_path):
    call = "rows = docs.get(\r\n\tinclude=[\r\n\t\t'uris',  # why\r\n{}\t],\r\n)\r\n"
    call += "rows['documents'][0]\r\n"
    assert fixed(tmp_path, HEAD + call.format("")) == (
        HEAD + call.format('\t\t"documents",\r\n'),
        [],
    )

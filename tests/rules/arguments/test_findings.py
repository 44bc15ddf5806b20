from pathlib import Path

import pytest

from tests.projects import lint, read_cases
from tests.rules.arguments.comparison import reported

CASES = list(read_cases(Path(__file__).with_name("cases.txt")))
DOCS = 'import chromadb\ndocs = chromadb.EphemeralClient().create_collection("docs")\n'


def own(findings):
    return [finding for finding in findings if finding.code.startswith(("CHR3", "CHR9"))]


@pytest.mark.parametrize(("files", "marks"), [c[1:] for c in CASES], ids=[c[0] for c in CASES])
def test_marked_lines_and_no_others_are_reported(tmp_path, files, marks):
    found = [((f.source.path.name, f.location.row), f.code) for f in own(lint(tmp_path, files))]
    assert sorted(found) == sorted(marks.items())


@pytest.mark.parametrize(
    ("statement", "fails_on", "works_on"),
    [
        ("docs.get(where={})", "0.5.17", "0.5.16"),
        ("docs.get(ids=[])", "0.5.17", "0.5.16"),
        ("docs.get(where={'a': {'$contains': 'x'}})", "1.4.1", "1.5.0"),
        ("docs.get(where_document={'$regex': 'abc'})", "1.0.8", "1.0.9"),
        ("docs.update(ids='a', metadatas={'a': ['x']})", "1.4.1", "1.5.0"),
        ("docs.update(ids='a', metadatas={'a': None})", "1.0.8", "1.0.9"),
        ("docs.update(ids='a', metadatas={'#a': 1})", "1.1.0", "1.0.21"),
        (f"client.create_collection('{'n' * 64}')", "1.0.6", "1.0.7"),
        ("client.create_collection('abc', {'hnsw:space': 'ip'})", "1.2.0", "0.4.24"),
    ],
)
def test_a_finding_that_depends_on_the_version_names_it(tmp_path, statement, fails_on, works_on):
    [[message]] = reported(tmp_path, [statement], chromadb_version=fails_on)
    assert f"chromadb {fails_on} (from " in message
    assert reported(tmp_path, [statement], chromadb_version=works_on) == [[]]


def test_positions_mean_what_they_do_in_the_target_release(tmp_path):
    calls = [f"docs.query([[1.0, 0.0]], None, None, None, {count})" for count in (5, 0)]
    assert reported(tmp_path, calls, chromadb_version="1.0.7") == [
        [],
        ["`n_results` is 0, and must be at least 1"],
    ]
    assert reported(tmp_path, calls[:1], chromadb_version="1.0.8") == [
        ["`ids` is an int, not a list of strings"]
    ]


def test_a_finding_sits_on_the_value_or_on_the_name_that_brings_it(tmp_path):
    source = f'{DOCS}BAD = ["ids"]\ndocs.get(include=BAD)\ndocs.get(include=["uris", "ids"])\n'
    spans = [f.source.text[f.start : f.end] for f in own(lint(tmp_path, source))]
    assert spans == ["BAD", '"ids"']


def test_values_that_share_parts_or_hold_themselves_are_read_in_bounded_time(tmp_path):
    doubling = "".join(f'w{n + 1} = {{"$and": [w{n}, w{n}]}}\n' for n in range(60))
    looped = 'def again(w):\n    docs.get(where=w)\n    again({"$or": [w, w]})\nagain({"a": 1})\n'
    source = f'{DOCS}w0 = {{"a": 1}}\n{doubling}docs.get(where=w60)\n{looped}'
    assert own(lint(tmp_path, source)) == []

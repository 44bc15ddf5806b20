"""Runs programs on real Chroma before and after `chroma-lint check --fix`."""

import json
import runpy
import subprocess
import sys

import pytest
from chromadb.errors import ChromaError
from click.testing import CliRunner

from chroma_lint.cli import main
from tests.fixes import copy_cases
from tests.fixes.fixing import notebook, ruff_complaints

CLIENTS = {
    "embedded": "chromadb.PersistentClient(FOLDER)",
    "segment": "chromadb.PersistentClient(\n"
    '    FOLDER, chromadb.Settings(chroma_api_impl="chromadb.api.segment.SegmentAPI")\n)',
    "server": 'chromadb.HttpClient(host="127.0.0.1", port=PORT)',
}
SETUP = """\
import uuid

import chromadb

name = str(uuid.uuid4())
client = CLIENT
docs = client.create_collection(name, metadata={"hnsw:space": "cosine"})
docs.add(ids=["near", "parallel"], embeddings=[[1.0, 0.5], [9.0, 9.0]])
"""
USE = """\
before = docs.fork_count()
copy = docs.fork(f"{name}-a").fork(new_name=f"{name}-b")
found = copy.query(query_embeddings=[[1.0, 1.0]], n_results=1)["ids"]
print(before, docs.fork_count(), copy.fork_count(), found)
"""
PRINTED = "0 2 2 [['parallel']]\n"


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def setup(tmp_path, monkeypatch, chroma_server):
    """`setup(backend)` is the first half of a program, to be saved in the current folder."""
    monkeypatch.chdir(tmp_path)

    def text(backend):
        client = CLIENTS[backend].replace("PORT", str(chroma_server))
        return SETUP.replace("CLIENT", client.replace("FOLDER", json.dumps(str(tmp_path / "db"))))

    return text


@pytest.mark.parametrize("backend", CLIENTS)
def test_a_program_fails_before_the_fix_and_runs_after(backend, setup, tmp_path, capsys):
    program = tmp_path / "program.py"
    program.write_text(setup(backend) + USE)
    with pytest.raises(ChromaError if backend == "server" else NotImplementedError, match="ork"):
        runpy.run_path(str(program))

    assert check(program).exit_code == 1
    assert check("--fix", program).exit_code == 0
    fixed = program.read_bytes()
    runpy.run_path(str(program))
    assert capsys.readouterr().out == PRINTED

    assert check(program).exit_code == check("--fix", program).exit_code == 0
    assert program.read_bytes() == fixed


def test_fixed_code_is_clean_and_needs_only_chromadb(setup, tmp_path):
    program = tmp_path / "program.py"
    program.write_text(setup("embedded").replace(str(tmp_path), ".") + USE)
    assert check("--fix", program).exit_code == 0
    assert ruff_complaints(tmp_path, [program.read_text()], formatted=True) == ""
    launch = "import runpy, sys; sys.modules['chroma_lint'] = None; runpy.run_path('program.py')"
    done = subprocess.run([sys.executable, "-c", launch], capture_output=True, text=True)
    assert done.stdout == PRINTED
    assert done.stderr.count("This Chroma cannot fork: copied 2 records") == 2


def test_the_diff_is_what_the_fix_writes(setup, tmp_path):
    original = f"# coding: latin-1\n{setup('embedded')}# é\n{USE}".replace("\n", "\r\n")
    program = tmp_path / "program.py"
    program.write_bytes(original.encode("latin-1"))
    diff = check("--diff", "program.py").stdout_bytes
    assert program.read_bytes() == original.encode("latin-1")
    check("--fix", "program.py")
    subprocess.run(["git", "apply", "--reverse", "-"], input=diff, check=True)
    assert program.read_bytes() == original.encode("latin-1")


def test_a_guards_module(setup, tmp_path, monkeypatch, capsys):
    (tmp_path / "pyproject.toml").write_text('[tool.chroma-lint]\nguards-module = "own_guards"\n')
    printed = CliRunner().invoke(main, ["guards"]).output
    (tmp_path / "own_guards.py").write_text(printed)
    (tmp_path / "program.py").write_text(setup("embedded") + USE)
    assert check("--fix").exit_code == check().exit_code == 0
    assert (tmp_path / "own_guards.py").read_text() == printed
    assert "def " not in (tmp_path / "program.py").read_text()
    monkeypatch.syspath_prepend(tmp_path)
    runpy.run_path("program.py")
    assert capsys.readouterr().out == PRINTED


def test_a_call_added_later_reuses_the_wrappers(setup, tmp_path):
    program = tmp_path / "program.py"
    program.write_text(setup("embedded") + USE)
    check("--fix", program)
    fixed = program.read_text()
    program.write_text(f'{fixed}copy.fork("again")\n')
    assert check("--fix", program).exit_code == 0
    assert program.read_text() == f'{fixed}_fork_or_copy(copy, "again")\n'


def test_a_suppressed_call_is_left_and_brings_no_wrapper(setup, tmp_path):
    program = tmp_path / "program.py"
    program.write_text(setup("embedded") + 'docs.fork("a").fork_count()\ndocs.fork("b")  # noqa\n')
    assert check("--fix", "--ignore", "CHR002", program).exit_code == 0
    fixed = program.read_text()
    assert fixed.endswith('_fork_or_copy(docs, "a").fork_count()\ndocs.fork("b")  # noqa\n')
    assert "count_forks" not in fixed


def test_a_notebook(setup, tmp_path, capsys):
    path = tmp_path / "study.ipynb"
    original = notebook("%pip install chromadb", setup("embedded"), USE, "print(copy.count())")
    path.write_text(json.dumps(original, indent=1))
    assert check("--fix", path).exit_code == check(path).exit_code == 0
    cells = json.loads(path.read_text())["cells"]
    unchanged = [new == old for new, old in zip(cells, original["cells"], strict=True)]
    assert unchanged == [True, True, False, True]
    namespace = {"__name__": "__main__"}
    for cell in cells[1:]:
        exec("".join(cell["source"]), namespace)
    assert capsys.readouterr().out == f"{PRINTED}2\n"


LIBRARY = """\
import chromadb


def fork(collection, name):
    return collection.fork(name)


def count(collection):
    return collection.fork_count()


def main():
    docs = chromadb.PersistentClient().get_collection("docs")
    fork(docs, "copy")
    count(docs)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "library.py"
    path.write_text(LIBRARY)
    assert check("--fix", path).exit_code == 0
    namespace = {"__name__": "library", "folder": path.parent}
    exec(path.read_text(), namespace)
    return namespace


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("backend", copy_cases.BACKENDS)
@pytest.mark.parametrize("case", copy_cases.CASES)
def test_fixed_code_copies_faithfully(case, backend, library, chroma_server):
    client = copy_cases.connect(backend, library["folder"], chroma_server)
    case(client, library["fork"], library["count"])

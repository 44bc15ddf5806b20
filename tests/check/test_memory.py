"""A linter that is asked again, as by an editor, answers as a new one would."""

import pytest

from chroma_lint.engine import memory
from chroma_lint.engine.linter import Linter
from tests.projects import CLIENT, write

FILES = {
    "pyproject.toml": "",
    "store.py": CLIENT + "client = chromadb.EphemeralClient()\nclient.reset()\n",
    "job.py": "import store\n\ndef run(docs):\n    docs.get(include=['ids'])\n",
    "other.py": "import job, store\n",
}


class Editing:
    def __init__(self, root):
        self.root, self.linter = write(root, FILES), Linter({"no_cache": True})
        self.open = {root / name: FILES[name].encode() for name in ("store.py", "job.py")}

    def codes(self, **edits):
        self.open |= {self.root / f"{name}.py": text.encode() for name, text in edits.items()}
        paths = [self.root / "store.py", self.root / "job.py"]
        kept, new = (
            [(finding.source.path, finding.start, finding.code) for finding in found]
            for linter in (self.linter, Linter({"no_cache": True}))
            for found in [linter.check(paths, self.open)]
        )
        assert kept == new
        return [(path.stem, code) for path, _, code in kept]


@pytest.fixture
def editing(tmp_path):
    return Editing(tmp_path)


def test_an_unparsed_file_that_starts_to_matter(editing):
    (reset,) = editing.codes()
    calling = FILES["other.py"] + "job.run(store.docs)\n"
    assert [name for name, _ in editing.codes(other=calling)] == ["job", "store"]
    assert editing.codes(other=FILES["other.py"]) == [reset]


def test_changes_on_disk(editing):
    assert editing.codes()
    write(editing.root, {".env": "ALLOW_RESET=1\n"})
    assert editing.codes() == []
    write(editing.root, {"other.py": FILES["other.py"] + "job.run(store.docs)\n"})
    assert editing.codes()
    (editing.root / "other.py").unlink()
    assert editing.codes() == []


def test_what_a_rule_searched_for_in_an_unparsed_file(editing):
    assert editing.codes()
    assert editing.codes(other=FILES["other.py"] + "environ['ALLOW_RESET'] = '1'\n") == []


def test_a_package_that_becomes_installable(editing):
    write(editing.root, {"far/away/kit/__init__.py": CLIENT, "app/main.py": ""})
    main = editing.root / "app/main.py"
    text = {main: b"from kit import docs\ndocs.fork('copy')\n"}
    assert editing.linter.check([main], text) == []
    write(editing.root, {"far/away/pyproject.toml": ""})
    assert [finding.code for finding in editing.linter.check([main], text)] == ["CHR001"]


def test_an_edit_that_cannot_matter_needs_no_analysis(editing, monkeypatch):
    paths = [editing.root / "store.py", editing.root / "other.py"]
    before = editing.linter.check(paths, editing.open)
    monkeypatch.delattr(memory, "analyse")
    editing.open[paths[1]] = f"{FILES['other.py']}print(1)\n".encode()
    assert len(editing.linter.check(paths, editing.open)) == len(before) == 1

import json
import os

import pytest

from tests.projects import CLIENT, FORK, JSON, reported

REFUSED = {
    "syntax": (CLIENT + "def f(:\n", "syntax error"),
    "indentation": (CLIENT + "if x:\n    a\n  b\n", "syntax error"),
    "unclosed-string": (CLIENT + 'x = """', "syntax error"),
    "undecodable": (CLIENT.encode() + b"# \xe9\n", "line 3 is not valid utf-8"),
    "unknown-encoding": (b"# coding: klingon\n" + CLIENT.encode(), "klingon"),
    "not-a-text-encoding": (b"# coding: hex\n" + CLIENT.encode(), "cannot be decoded"),
    "utf-16": (CLIENT.encode("utf-16"), "UTF-16"),
    "too-large": (CLIENT + "x = 1\n" * 900_000, "larger than 5 MB"),
    "brackets": (CLIENT + "x = " + "[" * 50_000 + "]" * 50_000, "nested more than 200"),
    "in-f-string": (CLIENT + 'f"{' + "(" * 90_000 + "1" + ")" * 90_000 + '}"', "nested"),
    "unary": (CLIENT + "x = " + "-" * 500_000 + "1", "nested too deeply"),
    "calls": (CLIENT + "x = a" + ".b()" * 100_000, "nested too deeply"),
    "lambdas": (CLIENT + "x = " + "lambda a, b: " * 100_000 + "1", "nested too deeply"),
    "conditionals": (CLIENT + "x = " + "a if b else " * 100_000 + "1", "nested too deeply"),
    "elifs": (CLIENT + "if a: pass\n" + "elif a: pass\n" * 50_000, "nested too deeply"),
}
ACCEPTED = {
    "brackets": "x = " + "[" * 190 + "]" * 190,
    "sum": "x = a" + " + a" * 2_500,
    "calls": "x = a" + ".b()" * 1_000,
    "strings": "x = (" + '"a" ' * 2_000 + ")",
    "elifs": "if a: pass\n" + "elif a: pass\n" * 1_000,
    "many-lambdas": "x = [" + "lambda: 1, " * 6_000 + "]",
    "nested-loops": "".join(f"{' ' * n}for a in b:\n{' ' * n} c = [c]\n" for n in range(90)),
    "nested-handlers": "".join(f"{' ' * n}try:\n" for n in range(90))
    + f"{' ' * 90}c = [c]\n"
    + "".join(f"{' ' * n}except A: c = 1\n{' ' * n}finally: c = [c]\n" for n in range(89, -1, -1)),
    "nested-comprehensions": "x = " + "[" * 90 + "docs" + " for a in b if a]" * 90,
    "nested-annotations": "from typing import Optional\nx: " + "Optional[" * 90 + "int" + "]" * 90,
    "nested-choices": "docs.get(where=" + "(a or " * 150 + "{'a': 1}" + " if b else c)" * 150 + ")",
    "nested-functions": "".join(f"{' ' * n}def f(x):\n" for n in range(90))
    + "".join(f"{' ' * n}f(docs); f([x])\n" for n in range(90, -1, -1)),
    "doubling-calls": "".join(f"def f{n}(x): f{n + 1}(x); f{n + 1}([x])\n" for n in range(300))
    + "f0(docs)",
    "objects-that-build-each-other": "class A:\n    def __init__(self, x): self.x = x\n"
    + "".join(f"    def m{n}(self): return A({n}).x, A(self).m{n // 2}()\n" for n in range(60)),
    "huge-number": "x = " + "9" * 10_000,
    "surrogate": "docs.get(ids=['\\ud800'], limit=1e999)",
    "self-containing": "a = []\na.append(a)\nb = {'b': a}\nb['b'] = b\ndocs.get(where=b)",
    "class-cycle": "class A: pass\nfor _ in a:\n    class A(A): pass\nA().x",
    "newer-syntax": 'type X[T] = list[T]\nf"{a["b"]}"\nt"{a}"',
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_analysed_names_the_cause(check, name):
    content, cause = REFUSED[name]
    result = check({"bad.py": content, "good.py": FORK}, *JSON)
    bad, good = json.loads(result.stdout)
    assert (bad["code"], good["code"]) == ("CHR900", "CHR001")
    assert cause in bad["message"]
    assert check({}).exit_code == 1


@pytest.mark.parametrize("name", ACCEPTED)
def test_extreme_but_valid_code_is_analysed(check, name):
    result = check({"a.py": f"{FORK}{ACCEPTED[name]}\n"}, *JSON, "--select", "CHR0,CHR900")
    assert reported(result) == ["a.py:3 CHR001"]


def test_a_syntax_error_has_its_position(check):
    assert reported(check({"a.py": CLIENT + "\nx = 1 1\ny = 2\n"}, *JSON)) == ["a.py:4 CHR900"]


def test_a_broken_file_that_has_nothing_to_do_with_chroma_is_left_alone(check):
    assert check({"a.py": CLIENT, "old.py": "print 'chromadb is next'\n"}).exit_code == 0


def test_a_broken_file_that_imports_a_collection_is_reported(check):
    files = {"db.py": CLIENT, "jobs.py": "from db import docs\ndocs.get(\n"}
    assert reported(check(files, *JSON)) == ["jobs.py:2 CHR900"]


def test_pipes_broken_links_and_link_loops_are_passed_over(check, tmp_path):
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "gone.py").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(".")
    assert reported(check({"a.py": FORK}, *JSON)) == ["a.py:3 CHR001"]
    assert check({}, "pipe.py").exit_code == 2


def test_a_fault_in_the_analysis_is_one_line(check, monkeypatch):
    monkeypatch.setattr("chroma_lint.engine.memory.analyse", lambda *args: 1 / 0)
    result = check({"a.py": FORK})
    assert result.exit_code == 2
    assert "ZeroDivisionError" in result.output
    assert "Traceback" not in result.output

import ast
from pathlib import Path

import pytest

import chroma_lint
from chroma_lint.project.sources import Source
from chroma_lint.syntax import nodes
from chroma_lint.syntax.parsing import summarise
from chroma_lint.syntax.summary import from_json, to_json

AWKWARD = """\
try: a.b()
except E : c.d()  # c.d() "
\x0cx = (  # x (
    (f).g ( h = 1, *i ) [1:2, ::j] . k
)
y = f"{a!r} # {b:>{c}} {{d}} {e=}" "#"; z.fork()
def f(a, /, b: int = 1, *c, d, **e) -> (r): return [i async for i in (j) if k]
match m:
    case {"a": n, **o} | P(q=[_, *r]) as s if t: u.v()
with (a as b, c as d): print(lambda f=1: f, not a in b, 1 if a else 2)
"""
OWN_CODE = sorted(Path(chroma_lint.__file__).parent.glob("flow/*.py"))[:6]
COMPARED = (ast.Call, ast.Attribute, ast.Name, ast.Dict, ast.Assign, ast.Compare, ast.Subscript)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [AWKWARD, *(path.read_text() for path in OWN_CODE)], ids=len)
def test_positions_agree_with_pythons_own_parser(text, ending):
    source = Source(Path("a.py"), text.replace("\n", ending))
    summary = from_json(to_json(summarise(source)))
    assert summary.problems == []
    ours = {
        (*source.position(n.start), *source.position(n.end)) for n in nodes.walk(summary.module)
    }
    theirs = {
        (n.lineno, n.col_offset + 1, n.end_lineno, n.end_col_offset + 1)
        for n in ast.walk(ast.parse(text))
        if isinstance(n, COMPARED)
    }
    assert theirs - ours == set()


def test_positions_after_a_field_that_libcst_does_not_round_trip():
    text = 'f"{a!r }"; docs.fork()'
    call = summarise(Source(Path("a.py"), text)).module.body[1].value
    assert text[call.start : call.end] == "docs.fork()"

import re
from pathlib import Path

import pytest

from chroma_lint.project.sources import Source
from chroma_lint.syntax import pieces
from chroma_lint.syntax.parsing import summarise
from chroma_lint.syntax.summary import to_json

SOUND = '''\
"""An example:

def inside_a_string(): ...

class Too: ...
"""
import os

@first

@second
def decorated(): os.a()

async def later():
    text = """

def again():
"""

class Last: x = 1
'''
ENDINGS = ["", "\ndef f(:\n    pass\n", "\ndef f():\n", "\ndef f(): '''\n", "\nclass C:\n  a\n b\n"]


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("ending", ENDINGS)
def test_pieces_give_what_the_whole_gives(monkeypatch, ending, newline, is_long):
    source = Source(Path("a.py"), (SOUND + ending).replace("\n", newline))
    if is_long:
        monkeypatch.setattr(pieces, "_LONG", 0)
    in_pieces = summarise(source)
    monkeypatch.setattr(pieces, "_DEFINITION", re.compile("(?!)"))
    assert to_json(in_pieces) == to_json(summarise(source))
    assert bool(in_pieces.problems) == bool(ending)


def test_an_edit_leaves_the_other_definitions_parsed():
    before = list(pieces.parse_pieces(SOUND, is_edited=True))
    after = list(pieces.parse_pieces(SOUND.replace("x = 1", "x = 2"), is_edited=True))
    assert [old is new for old, new in zip(before, after, strict=True)].count(False) == 1

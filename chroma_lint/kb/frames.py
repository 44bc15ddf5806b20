"""Finds the user's own failing line among the frames of a traceback."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_PLACES = (
    r'File "(?P<file>[^"\n]{1,500})", line (?P<line>[0-9]{1,7})',
    r"^(?P<file>Cell In ?\[[0-9]{1,7}\]), line (?P<line>[0-9]{1,7})",
    r"^File (?P<file>.{1,500}?):(?P<line>[0-9]{1,7})(?:, in |$)",  # IPython 8
    r"^(?P<file>\S{1,500}\.py|<ipython-input-[\w-]{1,40}>) in \S",  # IPython 7 and Colab
    r"^│ (?P<file>\S.{0,500}?):(?P<line>[0-9]{1,7}) ?in",  # rich
    r"^(?P<file>\S.{0,500}?\.py):(?P<line>[0-9]{1,7}):(?: in |(?P<below> ?\w{0,80}$))",  # pytest
)
_PLACE = [re.compile(place) for place in _PLACES]
_ARROW = re.compile(r"(?:-{1,9}>|│ ❱) +(?P<line>[0-9]{1,7}) (?P<code>.*)")
# In a narrow terminal, rich continues a long path on the next line of its box.
_BOXED_PATH = re.compile(r"^(?:│ [^ ❱\n].{0,500}\n){2,20}", re.MULTILINE)
_LIBRARY = re.compile(
    r"(?:site|dist)-packages/|/lib/python[0-9]|/python[0-9.]*/lib/|^<frozen |(?:^|/)chromadb/"
    r"|\.pyx$|/bin/[\w-]+$",
    re.IGNORECASE,
)


class Frame(NamedTuple):
    file: str
    line: int | None
    code: str


def failing_line(frames: str) -> Frame | None:
    """The innermost frame that is not in an installed package or the standard library."""
    own = [frame for frame in _read(frames) if not _LIBRARY.search(frame.file.replace("\\", "/"))]
    return own[-1] if own else None


def _read(frames: str) -> Iterator[Frame]:
    frames = _BOXED_PATH.sub(_join_box_lines, frames)
    lines = [line[:1000] for line in frames.split("\n")]
    places = [
        (number, found)
        for number, line in enumerate(lines)
        if (found := next(filter(None, (place.search(line) for place in _PLACE)), None))
    ]
    bounds = [-1, *(number for number, _ in places), len(lines)]
    for index, (number, place) in enumerate(places):
        named = place.groupdict()
        line = int(named["line"]) if "line" in named else None
        after = lines[number + 1 : bounds[index + 2]]
        if named.get("below") is not None:  # pytest's long layout puts the code first
            marked = [text[1:] for text in lines[bounds[index] + 1 : number] if text[:1] == ">"]
            code = marked[-1] if marked else ""
        elif arrow := next(filter(None, map(_ARROW.match, after)), None):
            line, code = int(arrow["line"]), arrow["code"].strip("│ ")
        else:
            # A log prefix that stands before the place stands before the code too.
            prefix = lines[number][: place.start()].rstrip()
            code = after[0][len(prefix) :] if after else ""
        yield Frame(place["file"], line, code.strip())


def _join_box_lines(lines: re.Match[str]) -> str:
    return "│ " + "".join(line.strip("│ ") for line in lines[0].splitlines()) + "\n"

"""The text that an editor has open, and the protocol's positions in it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from lsprotocol import types

from chroma_lint.fixes.diffs import Change, changes

BOM = "\ufeff"

# Not `str.splitlines`, which also splits at a form feed or U+2028.
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Text:
    content: str
    encoding: str  # whose units the editor counts columns in

    @cached_property
    def lines(self) -> list[str]:
        """With their endings. The last has none, and may be empty."""
        end = max(self.content.rfind("\n"), self.content.rfind("\r")) + 1
        return [*_LINE.findall(self.content, 0, end), self.content[end:]]

    @cached_property
    def starts(self) -> list[int]:
        """Where each line starts, and then where the text ends."""
        return [0, *accumulate(map(len, self.lines))]

    def row(self, offset: int) -> int:
        return bisect_right(self.starts, offset, hi=len(self.lines)) - 1

    def position(self, offset: int) -> types.Position:
        row = self.row(offset)
        codec, width = _CODECS[self.encoding]
        before = self.content[self.starts[row] : offset].encode(codec, "surrogatepass")
        return types.Position(row, len(before) // width)

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def edits_to(self, content: str) -> list[types.TextEdit]:
        """Replace only the lines that differ, so that the cursor and marks stay where they are."""
        new = Text(content, self.encoding).lines
        return [
            types.TextEdit(
                self.range(self.starts[removed.start], self.starts[removed.stop]),
                "".join(new[added.start : added.stop]),
            )
            for removed, added in changes(self.lines, new)
        ]


@dataclass(frozen=True)
class Document:
    """One version of an open file. An edit makes a new one, so a running check is not disturbed."""

    uri: str
    path: Path
    root: Path  # of its project
    version: int
    text: Text
    is_saved: bool = True


class Drift:
    """Finds a place of the text that was analysed in the text that the editor has now."""

    def __init__(self, analysed: str, current: Text) -> None:
        self._mark = BOM if current.content.startswith(BOM) else ""  # the engine drops it
        self._old, self._new = Text(self._mark + analysed, current.encoding), current
        self._changes: list[Change] = (
            [] if self._old == current else changes(self._old.lines, current.lines)
        )

    def range(self, start: int, end: int) -> types.Range | None:
        """Return None if any of its lines was edited."""
        old = self._old.range(start + len(self._mark), end + len(self._mark))
        shift = 0
        for removed, added in self._changes:
            if removed.start > old.end.line:
                break
            if removed.stop > old.start.line:
                return None
            shift = added.stop - removed.stop
        return types.Range(
            types.Position(old.start.line + shift, old.start.character),
            types.Position(old.end.line + shift, old.end.character),
        )

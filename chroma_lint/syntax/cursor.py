"""Finds each token of a tree in the text that it was parsed from.

LibCST's own PositionProvider costs five parses, and its columns shift on lines that LibCST does
not round-trip. Following the text while the tree is walked in source order is exact and cheap.
"""

import re

_LINE_END = re.compile(r"[\r\n]|\Z")


class Cursor:
    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self.offset = offset

    def take(self, token: str) -> int:
        """Move past the next `token` outside comments, and return where it starts.

        Every word, string and bracket must be taken in turn. Only punctuation may be passed over,
        so any "#" on the way starts a comment.
        """
        text, offset = self.text, self.offset
        start = text.index(token, offset)
        while start != offset and (comment := text.find("#", offset, start)) >= 0:
            line_end = _LINE_END.search(text, comment)
            assert line_end is not None
            offset = line_end.end()
            if start < offset:
                start = text.index(token, offset)
        self.offset = start + len(token)
        return start

    def take_literal(self, token: str) -> int:
        """Like `take`, for text inside a string, where "#" means nothing."""
        start = self.text.index(token, self.offset)
        self.offset = start + len(token)
        return start

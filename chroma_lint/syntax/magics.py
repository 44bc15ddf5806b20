"""Hides IPython's own syntax from the parser, keeping every offset."""

import re

from chroma_lint.syntax.lexical import COMMENT, STRING

# The cell magics whose body is Python that runs in the notebook's namespace.
_PYTHON_CELLS = {"time", "timeit", "capture", "prun", "debug"}
_CELL_MAGIC = re.compile(r"(?:\s*+#[^\n]*+)*+\s*+%%(\w+)")
_REST = r"(?:\\\r?\n|[^\r\n])*+"
_MAGIC = re.compile(
    rf"[ \t]*+(?:(?P<target>[\w., ]++=[ \t]*+)?(?P<magic>[%!]{_REST})"
    rf"|(?P<bare>(?:\?|[\w.*]++\?|(?:pip|conda|cd|ls|cat|mkdir|rm) ++[-\w.~/]){_REST}))"
)
_TOKEN = re.compile(rf"{STRING}|{COMMENT}|\\\r?\n|[(\[{{]|[)\]}}]|\n|\Z")


def mask_magics(cell: str) -> str:
    """Return Python of the same length, with a placeholder for each magic or shell line."""
    if (magic := _CELL_MAGIC.match(cell)) and magic[1] not in _PYTHON_CELLS:
        return re.sub(r"[^\r\n]", " ", cell)
    pieces, start = [], 0
    while start < len(cell):
        end = start
        if found := _MAGIC.match(cell, start):
            hidden_start, end = found.span("magic" if found["magic"] else "bare")
            # "_" is a name that holds nothing known; the rest of the line becomes a comment.
            rest = re.sub(r"[^\r\n]", "#", cell[hidden_start + 1 : end])
            pieces += [cell[start:hidden_start], "_", rest]
        start = _end_of_logical_line(cell, end)
        pieces.append(cell[end:start])
    return "".join(pieces)


def _end_of_logical_line(cell: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(cell, start):
        if token[0] in ("(", "[", "{"):
            depth += 1
        elif token[0] in (")", "]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth <= 0:
            return token.end()
    return len(cell)

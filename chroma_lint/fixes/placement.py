"""Finds where top-level code can be inserted: after the imports, and before its first use."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from chroma_lint.project.sources import Source
from chroma_lint.syntax import nodes
from chroma_lint.syntax.lexical import COMMENT
from chroma_lint.syntax.magics import mask_magics

_BREAK = r"(?:\r\n|\r|\n)"
_NEWLINE = re.compile(_BREAK)
_LINE = re.compile(rf"[^\r\n]*+{_BREAK}")
_REST_OF_LOGICAL_LINE = re.compile(rf"(?:[^\r\n#\\]++|\\{_BREAK})*+(?:{COMMENT})?{_BREAK}")
_PATH_CHANGES = ("sys.path.insert", "sys.path.append", "sys.path.extend")
_CODING = re.compile(r"[ \t\f]*#.*?coding[:=]")


class Place(NamedTuple):
    """The start of a line between two top-level statements."""

    offset: int
    newline: str
    indent: str
    blank_lines: int | None  # those just above; None at the very top, where none are wanted


class Block(NamedTuple):
    """A file, or one cell of a notebook with its magics masked. Offsets are the source's."""

    start: int
    text: str
    body: list[nodes.Node]
    indent: str  # IPython runs a cell that is indented as a whole

    def line_end(self, statement: nodes.Node, following: nodes.Node) -> int | None:
        """Return where a statement's logical line ends, unless the next statement shares it."""
        span = statement.end - self.start, following.start - self.start
        found = _REST_OF_LOGICAL_LINE.match(self.text, *span)
        return found and self.start + found.end()


def module_level(statement: nodes.Node) -> Iterator[nodes.Node]:
    """Yield a statement and those in its branches, but not those in functions or classes."""
    pending = [statement]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, nodes.If | nodes.Try | nodes.Handler | nodes.With):
            pending.extend(nodes.children(node))


def block_up_to(source: Source, module: nodes.Module, use: int) -> Block:
    """Return the file or cell that holds an offset, with its statements as far as that."""
    cell = source.cell(use)
    start = cell.start if cell else 0
    text = mask_magics(source.text[start : cell.end]) if cell else source.text
    body = [node for node in module.body if start <= node.start <= use]
    indent = text[: body[0].start - start].rpartition("\n")[2] if cell else ""
    return Block(start, text, body, indent if indent.isspace() else "")


def after_imports(source: Source, block: Block) -> Place | None:
    """Return the place after the last import that comes before the block's last statement."""
    body = block.body
    required = _opening_statements(source, block)
    imports = [index + 1 for index, node in enumerate(body[:-1]) if _imports(node)]
    wanted = max([required, *imports])
    # Semicolons may join the last import to other statements, the first use among them.
    for index in [*range(wanted, len(body)), *range(wanted - 1, required - 1, -1)]:
        if place := before(block, index):
            return place
    return None


def before(block: Block, index: int, *, skip_blank_lines: bool = True) -> Place | None:
    """Return the place above a statement and its comments, if the statement starts a line."""
    statement = block.body[index]
    start = block.line_end(block.body[index - 1], statement) if index else block.start
    if start is None:
        return None
    gap = block.text[start - block.start : statement.start - block.start]
    lines = _LINE.findall(gap)
    while lines and lines[-1].strip() == "\\":  # the statement's logical line starts up here
        lines.pop()
    above = _lines_after_code(lines, block.indent) if index else _header_lines(lines)
    blank_lines = len(above) - len(_without_final_blanks(above))
    if index and not skip_blank_lines:
        above, blank_lines = _without_final_blanks(above), 0
    offset = start + sum(map(len, above))
    is_top = not index and not "".join(above).strip()
    return Place(offset, _newline(block, offset), block.indent, None if is_top else blank_lines)


def _opening_statements(source: Source, block: Block) -> int:
    """Count the statements that work only at the top: docstring, cell magic and `__future__`."""
    count = 0
    for index, node in enumerate(block.body):
        value = node.value if isinstance(node, nodes.ExprStmt) and not index else None
        if (
            (isinstance(value, nodes.Constant) and isinstance(value.value, str))
            or (value and source.text.startswith("%%", node.start))
            or (isinstance(node, nodes.ImportFrom) and node.module == "__future__")
        ):
            count = index + 1
    return count


def _imports(statement: nodes.Node) -> bool:
    """A change to `sys.path` counts, since the guards module may be found only through it."""
    for node in module_level(statement):
        call = node.value if isinstance(node, nodes.ExprStmt) else None
        callee = nodes.dotted_name(call.func) if isinstance(call, nodes.Call) else None
        if isinstance(node, nodes.Import | nodes.ImportFrom) or callee in _PATH_CHANGES:
            return True
    return False


def _lines_after_code(lines: list[str], indent: str) -> list[str]:
    """Return the lines that go with the code above: its own comments, then blank lines."""
    nested = [row + 1 for row, line in enumerate(lines) if re.match(rf"{indent}[ \t]+#", line)]
    count = max([0, *nested])
    for row, (line, following) in enumerate(pairwise([*lines, "code"])):
        if row >= count and not line.strip() and following.strip():
            return lines[: row + 1]
    return lines[:count]


def _header_lines(lines: list[str]) -> list[str]:
    """Return the comments that open a file: shebang, coding line, licence, script metadata."""
    count = max([0, *(row + 1 for row, line in enumerate(lines) if not line.strip())])
    is_cut_short = count == 1 and len(lines) > 1 and _CODING.match(lines[1])
    return lines[:count] if count and not is_cut_short else lines


def _without_final_blanks(lines: list[str]) -> list[str]:
    return lines[: max([0, *(row + 1 for row, line in enumerate(lines) if line.strip())])]


def _newline(block: Block, offset: int) -> str:
    """Return the ending of the line above, or else the first one."""
    found = _NEWLINE.findall(block.text, max(offset - block.start - 2, 0), offset - block.start)
    first = _NEWLINE.search(block.text)
    return str(found[-1]) if found else first[0] if first else "\n"

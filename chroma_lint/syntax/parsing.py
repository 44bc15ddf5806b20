"""Parses a source with LibCST. Import this late: LibCST takes longer to load than a warm run."""

import re

import libcst as cst

from chroma_lint.project.sources import Source, UnreadableError
from chroma_lint.syntax import nodes
from chroma_lint.syntax.limits import check_nesting
from chroma_lint.syntax.magics import mask_magics
from chroma_lint.syntax.statements import block
from chroma_lint.syntax.summary import Summary
from chroma_lint.syntax.walk import Walk


def summarise(source: Source) -> Summary:
    """Parse a file, or each cell of a notebook on its own. Call it under `with_deep_stack`."""
    if source.cells is None:
        text, spans = source.text, [(0, len(source.text))]
    else:
        spans = [(cell.start, cell.end) for cell in source.cells]
        text = "".join(f"{mask_magics(source.text[start:end])}\n" for start, end in spans)
    walk = Walk(text)
    body: list[nodes.Node] = []
    problems = []
    for start, end in spans:
        try:
            body += _lower(walk, start, end, dedent=source.cells is not None)
        except UnreadableError as error:
            problems.append((error.cause, error.offset))
    shared, attributes = sorted(walk.shared), sorted(walk.attributes)
    module = nodes.Module(0, len(text), "", 0, body, *walk.names.listed(), shared, attributes)
    return Summary(module, problems)


def _lower(walk: Walk, start: int, end: int, *, dedent: bool) -> list[nodes.Node]:
    check_nesting(walk.text, start, end)
    code = walk.text[start:end]
    # IPython runs a cell that is indented as a whole.
    header = "if 1:\n" if dedent and re.match(r"(?:\s*\n)?[ \t]+[^\s#]", code) else ""
    try:
        statements = cst.parse_module(header + code).body
    except cst.ParserSyntaxError as error:
        offset = _offset(header + code, error.raw_line, error.raw_column) - len(header)
        cause = re.sub(
            r"^(?:parser|tokenizer) error: | at (?:byte range )?[\d.:]+$", "", error.message
        )
        raise UnreadableError(f"syntax error: {cause}", start + max(offset, 0)) from error
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, UnicodeError) as error:
        raise UnreadableError(f"syntax error: {error}", start) from error
    if header and isinstance(statements[0], cst.If):
        statements = [*statements[0].body.body, *statements[1:]]
    walk.offset = start
    try:
        return block(walk, statements)
    except (KeyError, ValueError) as error:  # a node or spelling that a newer LibCST has added
        raise UnreadableError(
            "it uses syntax that chroma-lint does not know", walk.offset
        ) from error


def _offset(code: str, row: int, column: int) -> int:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", code)
    return min(sum(map(len, lines[: row - 1])) + column, len(code.rstrip()))

"""Parses code a top-level definition at a time.

Parsing takes over 100 times the memory of the text, so the longest definition sets the peak. And
an editor's next version of a file costs only the definitions that changed.
"""

import re
from collections.abc import Iterator, Sequence

import libcst as cst

from chroma_lint.project.sources import UnreadableError

_DEFINITION = re.compile(r"\n\r?\n(?=def |async def |class |@)")
_LONG = 500_000  # characters; building the trees of this many takes seconds

Statements = Sequence[cst.BaseStatement]

_last_edited: dict[str, Statements] = {}  # the pieces of one version of one file


def parse_pieces(code: str, *, is_edited: bool) -> Iterator[Statements]:
    """Yield the statements in order. Raises UnreadableError with an offset into `code`."""
    known = dict(_last_edited)
    keeps = is_edited and len(code) <= _LONG
    if keeps:
        _last_edited.clear()
    cuts = [0, *(found.end() for found in _DEFINITION.finditer(code)), len(code)]
    if len(code) > _LONG and _seems_broken(code):
        cuts = [0, len(code)]
    first, count, last = 0, 1, len(cuts) - 1
    while first < last:
        stop = min(first + count, last)
        piece = code[cuts[first] : cuts[stop]]
        try:
            statements = known.get(piece) or _parse(piece)
        except UnreadableError as error:
            if stop == last:
                raise UnreadableError(error.cause, cuts[first] + error.offset) from error
            count *= 4  # the cut may have been inside a string
        else:
            if keeps:
                _last_edited[piece] = statements
            yield statements
            first, count = stop, 1


def _seems_broken(code: str) -> bool:
    """LibCST builds no tree if it meets a fault, so with one added it only checks the syntax."""
    ending = "\npass\n"
    try:
        _parse(f"{code}{ending}=")
    except UnreadableError as error:
        return error.offset < len(code) + len(ending)
    return False


def _parse(code: str) -> Statements:
    try:
        return cst.parse_module(code).body
    except cst.ParserSyntaxError as error:
        cause = re.sub(
            r"^(?:parser|tokenizer) error: | at (?:byte range )?[\d.:]+$", "", error.message
        )
        offset = _offset(code, error.raw_line, error.raw_column)
        raise UnreadableError(f"syntax error: {cause}", offset) from error
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, UnicodeError) as error:
        raise UnreadableError(f"syntax error: {error}", 0) from error


def _offset(code: str, row: int, column: int) -> int:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", code)
    return min(sum(map(len, lines[: row - 1])) + column, len(code.rstrip()))

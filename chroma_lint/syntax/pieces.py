"""Parses code a top-level definition at a time.

A LibCST tree takes some 250 times the memory of its text, so a long file's is never held whole. And
an editor's next version of a file costs only the definitions that changed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import libcst as cst

from chroma_lint.project.sources import UnreadableError

_DEFINITION = re.compile(r"\n\r?\n(?=def |async def |class |@)")
_LONG = 500_000  # characters; building the trees of this many takes seconds

Statements = Sequence[cst.BaseStatement]


def parse_pieces(code: str, *, is_edited: bool) -> Iterator[Statements]:
    """Yield the statements in order. Raises UnreadableError with an offset into `code`."""
    parse = _parse_and_keep if is_edited else _parse
    cuts = [0, *(found.end() for found in _DEFINITION.finditer(code)), len(code)]
    if len(code) > _LONG and _seems_broken(code):
        cuts = [0, len(code)]
    first, count, last = 0, 1, len(cuts) - 1
    while first < last:
        stop = min(first + count, last)
        try:
            statements = parse(code[cuts[first] : cuts[stop]])
        except UnreadableError as error:
            if stop == last:
                raise UnreadableError(error.cause, cuts[first] + error.offset) from error
            count *= 4  # the cut may have been inside a string
        else:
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


_parse_and_keep = lru_cache(maxsize=512)(_parse)


def _offset(code: str, row: int, column: int) -> int:
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", code)
    return min(sum(map(len, lines[: row - 1])) + column, len(code.rstrip()))

"""Edits that turn `receiver.method(arguments)` into `function(receiver, arguments)`."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from chroma_lint.findings import Edit
from chroma_lint.syntax import nodes
from chroma_lint.syntax.lexical import COMMENT

_CLOSER = re.compile(rf"{COMMENT}|(\))")
_REST_OF_LINE = re.compile(r"[ \t\f]*+(?:\r\n|\r|\n)")
# Between a receiver and its arguments, all of this goes. Brackets make a backslash needless.
_DROPPED = re.compile(rf"({COMMENT})|[^\s#]")
_SPACE_AT_LINE_END = re.compile(rf"({COMMENT})|(?<![ \t\f])[ \t\f]++(?=[\r\n])")
_NEXT_LINE_BLANK = re.compile(r"(\r\n|\r(?!\n)|\n)[\r\n]+")
_ECHO = re.compile(r"([\s)]*+)(=\s*+)([!:}])")


def to_function_calls(text: str, chain: Sequence[tuple[nodes.Call, str]]) -> list[Edit]:
    """Rewrite calls that start at one offset, innermost first, each to the function beside it.

    The receivers and arguments are not touched, so other edits may lie inside them.
    """
    opening, edits = "", []
    for call, function in chain:
        edit, reuses_bracket = _join_arguments(text, call)
        opening = function + ("" if reuses_bracket else "(") + opening
        edits.append(edit)
    start = chain[0][0].start
    if start and f"_{text[start - 1]}".isidentifier():  # as in `return(docs).fork(name)`
        opening = f" {opening}"
    # Taking in the first character puts this after whatever else is inserted at that offset.
    return [Edit(start, start + 1, opening + text[start]), *edits]


def _join_arguments(text: str, call: nodes.Call) -> tuple[Edit, bool]:
    """Replace `.method(` with a comma; also say if the receiver's "(" now opens the call."""
    assert isinstance(call.func, nodes.Attribute)
    receiver = call.func.value
    start, end = receiver.end, call.open + 1
    closers = [found.end() for found in _CLOSER.finditer(text, start, end) if found[1]]
    kept = closers if isinstance(receiver, nodes.Yield) else closers[:-1]
    if line_end := _REST_OF_LINE.match(text, end):
        end = line_end.end()
    head = text[start : kept[-1]] if kept else ""
    gap = _DROPPED.sub(lambda found: found[1] or "", text[start + len(head) : end])
    gap = _SPACE_AT_LINE_END.sub(lambda found: found[1] or "", gap)
    gap = _NEXT_LINE_BLANK.sub(r"\1", gap)
    if not gap.strip(" \t\f"):
        gap = " " if call.args and not text[end].isspace() else ""
    if call.func.end <= start + len(head):  # as in `((docs.fork))(name)`
        name = call.func.name_start - start
        head = re.sub(rf"({COMMENT})|\.", r"\1", head[:name]) + head[call.func.end - start :]
    return Edit(start, end, head + ("," if call.args else "") + gap), len(kept) < len(closers)


class Echo(NamedTuple):
    """An f-string field such as `{x.fork_count()=}`, which prints its own code."""

    start: int
    end: int
    edits: tuple[Edit, ...]  # these spell the code out as text; none if that cannot be done


def find_echoes(text: str, module: nodes.Module) -> list[Echo]:
    """Return the outermost echoing fields, in order."""
    quotes: dict[nodes.Node, str] = {}
    echoes, pending = [], list[nodes.Node]([module])
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Other) and node.kind == "echoed field":
            echoes.append(Echo(node.start, node.end, _spell_out(text, node, quotes.get(node))))
            continue
        if isinstance(node, nodes.FString):
            quote = text[node.start : node.start + 3].lstrip("fFrR")[:1]
            quotes.update(dict.fromkeys(node.parts, quote))
        pending.extend(nodes.children(node))
    return sorted(echoes)


def echo_around(echoes: Sequence[Echo], call: nodes.Call) -> Echo | None:
    index = bisect_right(echoes, call.start, key=lambda echo: echo.start)
    return echoes[index - 1] if index and call.end <= echoes[index - 1].end else None


def _spell_out(text: str, field: nodes.Other, quote: str | None) -> tuple[Edit, ...]:
    equals = _ECHO.match(text, field.parts[0].end)
    if not (equals and quote) or text[field.start - 1] == "\\":
        return ()
    code = text[field.start + 1 : equals.end(2)]
    if any(character in code for character in f"{quote}{{}}\\#\r\n"):
        return ()
    conversion = "!r" if equals[3] == "}" else ""
    return Edit(field.start, field.start, code), Edit(*equals.span(2), conversion)

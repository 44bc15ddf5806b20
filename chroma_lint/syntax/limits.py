"""Refuses nesting that would overflow the parser's stack, and supplies a stack for the rest."""

import re
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from chroma_lint.project.sources import UnreadableError
from chroma_lint.syntax.lexical import COMMENT, STRING

MAX_BRACKETS = 200  # Python's own limit
MAX_CHAIN = 5_000  # operators, calls or `elif`s in a row; Python gives up near 3,000

_STACK_BYTES = 256 * 1024 * 1024 - 4096  # Windows allows just under 256 MB
_RECURSION_LIMIT = 100_000
_DEEP = "deep stack"
_ONE_AT_A_TIME = threading.Lock()

_TOKEN = re.compile(
    rf"(?P<string>{STRING})|{COMMENT}|\\\r?\n|(?P<open>[(\[{{])|(?P<close>[)\]}}])"
    r"|(?P<comma>[,;])|(?P<newline>[\r\n])"
    r"|(?P<link>[-+*/%@&|^~.]|<<|>>|\b(?:and|or|not|else|await|lambda|for|yield)\b)"
)
_STATEMENT = re.compile(r"\n *+(?:def|class|return|import|raise|try|with|assert)\b")
_SURELY_FITS = 300_000  # characters that the stack holds even if strings mislead the quick test
_BRANCH = re.compile(r"(?<![^\r\n])([ \t\f]*+)(el)?if\b")

T = TypeVar("T")


def check_nesting(text: str, start: int, end: int) -> None:
    """Raise UnreadableError if `text[start:end]` nests past the limits."""
    # No expression goes on past a statement's keyword, so in most files all are plainly short.
    parts = _STATEMENT.split(text[start:end])
    if end - start > _SURELY_FITS or not all(map(_is_shallow, parts)):
        _check_expressions(text, start, end)
    if text.count("elif", start, end) > MAX_CHAIN:
        runs: dict[str, int] = {}
        for branch in _BRANCH.finditer(text, start, end):
            runs[branch[1]] = runs.get(branch[1], 0) + 1 if branch[2] else 0
            if runs[branch[1]] > MAX_CHAIN:
                cause = f"an `if` is nested too deeply: more than {MAX_CHAIN:,} `elif` branches"
                raise UnreadableError(cause, branch.end(1))


def _is_shallow(code: str) -> bool:
    if len(code) <= MAX_BRACKETS:
        return True
    return len(code) <= 2 * MAX_CHAIN and sum(map(code.count, "([{")) <= MAX_BRACKETS


def _check_expressions(text: str, start: int, end: int) -> None:
    outer: list[int] = []  # the length of the chain at each open bracket
    chain = floor = 0
    for token in _TOKEN.finditer(text, start, end):
        kind = token.lastgroup
        if kind == "open":
            outer += [floor, chain]
            chain = floor = chain + 1
            if len(outer) > 2 * MAX_BRACKETS:
                cause = f"brackets are nested more than {MAX_BRACKETS} deep"
                raise UnreadableError(cause, token.start())
        elif kind == "close" and outer:
            chain, floor = outer.pop() + 1, outer.pop()
        elif kind == "comma":
            chain = floor
        elif kind == "newline" and not outer:
            chain = floor = 0
        elif kind == "link":
            chain += 1
            if token[0] in ("lambda", "for"):  # these go on nesting past a comma
                floor += 1 if outer and token[0] == "for" else _lambda_nests(text, token.start())
        elif kind == "string" and token.end() - token.start() > MAX_CHAIN:
            _check_fields(text, token)
        if chain > MAX_CHAIN:
            cause = f"an expression is nested too deeply: more than {MAX_CHAIN:,} operations"
            raise UnreadableError(cause, token.start())


def _lambda_nests(text: str, start: int) -> bool:
    """Tell a lambda that is the body or default of another from the next one in a list."""
    return text[max(0, start - 80) : start].rstrip().endswith((":", "="))


def _check_fields(text: str, string: re.Match[str]) -> None:
    """The fields of a long f-string are code too."""
    if re.search("[fFtT]", text[max(0, string.start() - 2) : string.start()]):
        for field in re.compile(r"\{[^}]*+").finditer(text, string.start(), string.end()):
            if len(field[0]) > MAX_CHAIN:
                _check_expressions(text, *field.span())


def with_deep_stack(work: Callable[[], T]) -> T:
    """Run `work` in a thread whose stack holds any tree that `check_nesting` lets through."""
    if threading.current_thread().name == _DEEP:
        return work()
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    # The limit is the whole interpreter's. Left high, it would let ordinary stacks overflow.
    with _ONE_AT_A_TIME:
        usual_limit = sys.getrecursionlimit()
        usual_size = threading.stack_size(_STACK_BYTES)
        sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
        try:
            thread = threading.Thread(target=run, name=_DEEP, daemon=True)  # Ctrl-C must end it
            thread.start()
            threading.stack_size(usual_size)
            thread.join()
        finally:
            threading.stack_size(usual_size)
            sys.setrecursionlimit(usual_limit)
    if errors:
        raise errors[0]
    return results[0]

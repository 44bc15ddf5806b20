"""Message patterns: the part of regex syntax that Python and JavaScript read alike.

A pattern is searched for, case-sensitively, in `plain_message(text)`. It has no anchors and no
unbounded repeats, so the work at each place in the text has a fixed ceiling.
"""

import re

# The most ways in which a pattern may try to match at one place: two gaps of 200 characters.
MAX_PATHS = 50_000

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")
_TOKEN = re.compile(
    r"""
      (?P<literal> [^\\^$.*+?()[\]{}|] | \\[\\^$.*+?()[\]{}|/] )
    | (?P<set> \. | \[ \^?+ (?: [^\\[\]] | \\[\\[\]^.-] )+ \] )
    | (?P<open> \(\?[:!] )
    | (?P<close> \) )
    | (?P<either> \| )
    | (?P<optional> \? )
    | (?P<repeat> \{ (?P<least>[0-9]{1,4}) (?: , (?P<most>[0-9]{1,4}) )? \} )
    """,
    re.VERBOSE,
)
_ALLOWED = "use text, ., [sets], (?:a|b), (?!a), ? and bounded repeats such as .{1,200}"


def plain_message(text: str) -> str:
    """Drop colour codes, and turn each run of white space into one space."""
    return " ".join(_COLOUR.sub("", text).split())


def literal_pattern(text: str) -> str:
    """Return the pattern for exactly this text. `re.escape` writes escapes that JS refuses."""
    return _SPECIAL.sub(r"\\\g<0>", plain_message(text))


def check_pattern(pattern: str) -> str:
    """Return the pattern, or raise ValueError with the reason why it is not allowed."""
    if pattern != plain_message(pattern):
        raise ValueError("messages are matched with single spaces and no colour codes")
    position, depth, paths, previous = 0, 0, 1, None
    while position < len(pattern):
        token = _TOKEN.match(pattern, position)
        if token is None:
            raise ValueError(f"{pattern[position : position + 2]!r} is not allowed; {_ALLOWED}")
        kind = token.lastgroup
        if previous is None and kind != "literal":
            raise ValueError("a pattern must start with plain text")
        if kind == "repeat":
            if previous not in ("literal", "set"):
                raise ValueError("only a single character or a [set] may be repeated")
            paths *= int(token["most"] or token["least"]) - int(token["least"]) + 1
        elif kind == "optional" and previous not in ("literal", "set", "close"):
            raise ValueError("? must follow a character, a [set] or a group")
        elif kind == "either" and depth == 0:
            raise ValueError("alternatives go in a group: (?:a|b)")
        elif kind in ("optional", "either"):
            paths *= 2
        depth += (kind == "open") - (kind == "close")
        position, previous = token.end(), kind
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise ValueError(str(error)) from error
    if compiled.search(""):
        raise ValueError("the pattern matches every message")
    if paths > MAX_PATHS:
        raise ValueError("the pattern could backtrack badly; use fewer or shorter repeats")
    return pattern

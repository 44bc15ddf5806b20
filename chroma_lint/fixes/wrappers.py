"""The text of the wrappers in `guards.py`, fitted to the file that receives them."""

import builtins
import re
from collections.abc import Container
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from chroma_lint.syntax import nodes
from chroma_lint.syntax.lexical import STRING_OR_COMMENT


class Wrapper(NamedTuple):
    name: str  # in guards.py
    method: str  # the method of Collection that it stands in for
    params: tuple[str, ...]  # those of the method


WRAPPERS = {
    "fork": Wrapper("fork_or_copy", "fork", ("new_name",)),
    "fork_count": Wrapper("count_forks", "fork_count", ()),
}

_MARK = "(from chroma-lint)"
_LINE_LENGTH = 88  # the default of ruff and black
_BUILTINS = set(dir(builtins)) - {"None", "True", "False"}


@cache
def guards_text() -> str:
    """Return the module that `chroma-lint guards` prints."""
    return files("chroma_lint.fixes").joinpath("guards.py").read_text(encoding="utf-8")


def definition(wrapper: Wrapper, name: str, annotation: str, shadowed: Container[str]) -> str:
    """Return a wrapper's `def`. It imports for itself the builtins that the file has `shadowed`."""
    [text] = [
        part.rstrip("\n") + "\n"
        for part in guards_text().split("\n\n\n")
        if part.startswith(f"def {wrapper.name}(")
    ]
    if hidden := [builtin for builtin in _builtins_used(text) if builtin in shadowed]:
        lines = text.splitlines(keepends=True)
        last = max(row for row, line in enumerate(lines) if line.startswith("    import "))
        lines.insert(last + 1, _builtins_import(hidden))
        text = "".join(lines)
    return text.replace(wrapper.name, name, 1).replace('"chromadb.Collection"', annotation)


def _builtins_import(names: list[str]) -> str:
    line = f"    from builtins import {', '.join(names)}"
    if len(line) <= _LINE_LENGTH:
        return f"{line}\n"
    return "    from builtins import (\n" + "".join(f"        {n},\n" for n in names) + "    )\n"


def _builtins_used(text: str) -> list[str]:
    body = STRING_OR_COMMENT.sub("", text.partition('"""\n')[2])
    return sorted(set(re.findall(r"(?<![\w.])[A-Za-z]\w*", body)) & _BUILTINS)


def is_wrapper(node: nodes.Node, wrapper: Wrapper) -> bool:
    """Tell one of ours, even renamed or reformatted, from a user's function of the same name."""
    if not isinstance(node, nodes.Function) or node.is_async or node.decorators:
        return False
    docstring = node.body[0].value if isinstance(node.body[0], nodes.ExprStmt) else None
    return (
        isinstance(docstring, nodes.Constant)
        and _MARK in " ".join(str(docstring.value).split())
        and wrapper.method in node.mentions
        and tuple(param.name for param in node.params) == ("collection", *wrapper.params)
    )

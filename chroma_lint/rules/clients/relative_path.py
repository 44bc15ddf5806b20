"""A store whose place depends on the folder from which the program is started."""

from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from chroma_lint.flow.values import Const, External, Value
from chroma_lint.rules.base import Context, Report, Rule
from chroma_lint.rules.clients import openings
from chroma_lint.syntax import nodes

_KEEP_THE_START = ("pathlib.Path", "os.path.join", "os.fspath", "builtins.str")


def check(context: Context) -> Iterator[Report]:
    for call, opening in openings.openings(context):
        if not opening.is_persistent:
            continue
        folder = opening.folder
        node = folder.node if folder and folder is opening.path else None
        if folder is None:
            subject = f"the default path, {openings.DEFAULT_PATH},"
        elif _is_relative(folder.value) or (node and _starts_relative(context, node.value)):
            subject = "this path"
        else:
            continue
        yield Report(
            (node.start, node.end) if node else call.name_span,
            f"{subject} is relative, so the store depends on the working directory",
            "relative-store-path",
        )


def _is_relative(value: Value) -> bool:
    """Chroma does not expand "~", so that is relative too."""
    return bool(value) and all(
        isinstance(atom, Const)
        and isinstance(atom.value, str)
        and not (PurePosixPath(atom.value).anchor or PureWindowsPath(atom.value).anchor)
        for atom in value
    )


def _starts_relative(context: Context, node: nodes.Node) -> bool:
    """Read `Path("data") / "store"` and the like. An unknown part may be absolute."""
    if isinstance(node, nodes.BinOp) and node.op == "/":
        return _starts_relative(context, node.left) and _starts_relative(context, node.right)
    if isinstance(node, nodes.FString):
        return bool(node.parts) and _is_relative(context.value(node.parts[0]))
    if isinstance(node, nodes.Call) and node.args:
        is_known = any(context.value(node.func) == (External(name),) for name in _KEEP_THE_START)
        return is_known and all(_starts_relative(context, arg.value) for arg in node.args)
    return _is_relative(context.value(node))


RULE = Rule(
    "CHR110",
    "relative-store-path",
    "a relative or default store path",
    check,
    severity="warning",
    is_default=False,
)

"""Edits that bring the wrappers into a file: their definitions, or an import of them."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from chroma_lint.findings import Edit
from chroma_lint.fixes import placement
from chroma_lint.fixes.namespace import Namespace
from chroma_lint.fixes.placement import Block, Place
from chroma_lint.fixes.wrappers import Wrapper, definition
from chroma_lint.project.sources import Source
from chroma_lint.syntax import nodes

_LATE_IMPORT = re.compile(r"(?m)^(?:import|from) [^#\r\n]*+# *noqa:[ \w,]*E402")
_TAB_LINE, _SPACE_LINE = re.compile(r"[\r\n]\t"), re.compile(r"[\r\n] ")
_COLLECTION_MODULES = ("chromadb", "chromadb.api.models.Collection")


class Supply(NamedTuple):
    """The name by which a file calls a wrapper, and the edits that give it that meaning."""

    name: str
    edits: tuple[Edit, ...] = ()


def define_wrappers(
    source: Source, names: Namespace, place: Place, wrappers: Sequence[Wrapper]
) -> dict[Wrapper, Supply]:
    annotation, preamble = _collection_type(names, place)
    if all(node.end > place.offset for node, _ in names.imported("__future__", "annotations")):
        annotation = f'"{annotation}"'
    uses_tabs = len(_TAB_LINE.findall(source.text)) > len(_SPACE_LINE.findall(source.text))

    def insert(text: str) -> Edit:
        if uses_tabs:
            text = re.sub(r"(?m)^(?:    )+", lambda found: "\t" * (len(found[0]) // 4), text)
        return _insert(place, text)

    opening = _padding(place, 1 if preamble else 2) + preamble
    shared = (insert(opening),) if opening else ()
    supplies = {}
    for wrapper in wrappers:
        # The underscore keeps a star import from carrying the name into or out of this file.
        name = names.unused(f"_{wrapper.name}")
        text = definition(wrapper, name, annotation, shadowed=names)
        supplies[wrapper] = Supply(name, (*shared, insert(f"{text}\n\n")))
    return supplies


def import_wrappers(
    names: Namespace, block: Block, place: Place, wrappers: Sequence[Wrapper], guards_module: str
) -> dict[Wrapper, Supply]:
    prefix = "_" if names.has_star_import else ""
    bound = {wrapper: names.unused(prefix + wrapper.name) for wrapper in sorted(wrappers)}
    plain = [name for wrapper, name in bound.items() if name == wrapper.name]
    groups = [", ".join(plain)] if plain else []
    groups += [f"{wrapper.name} as {name}" for wrapper, name in bound.items() if name not in plain]
    # Where the imports above are excused for coming late, this one needs the same excuse.
    is_late = _LATE_IMPORT.search(block.text, 0, place.offset - block.start)
    ending = "  # noqa: E402\n" if is_late else "\n"
    lines = "".join(f"from {guards_module} import {group}{ending}" for group in groups)
    edit = _among_imports(block, place, lines, guards_module)
    return {wrapper: Supply(name, (edit,)) for wrapper, name in bound.items()}


def _among_imports(block: Block, place: Place, lines: str, module: str) -> Edit:
    """Put an import where isort would, taking the project's own package to come last."""
    body = block.body
    index = after = sum(node.start < place.offset for node in body)
    while index and _sorts_after(body[index - 1], module) and placement.before(block, index - 1):
        index -= 1
    joins_above = index > 0 and _in_package(body[index - 1], module)
    joins_below = index < after and _in_package(body[index], module)
    place = placement.before(block, index, skip_blank_lines=not joins_above) or place
    if joins_above:
        return _insert(place, lines)
    is_definition = isinstance(body[index], nodes.Function | nodes.Class)
    below = 0 if joins_below else 2 if is_definition else 1
    if index and (place.blank_lines or 0) > 1 and index == after:
        tight = placement.before(block, index, skip_blank_lines=False)
        return _insert(tight or place, f"\n{lines}")
    return _insert(place, _padding(place, 1) + lines + "\n" * below)


def _sorts_after(node: nodes.Node, module: str) -> bool:
    return isinstance(node, nodes.ImportFrom) and (
        node.module.startswith(".") or (_in_package(node, module) and node.module > module)
    )


def _in_package(node: nodes.Node, module: str) -> bool:
    if not isinstance(node, nodes.Import | nodes.ImportFrom):
        return False
    imported = node.module if isinstance(node, nodes.ImportFrom) else node.names[0].name
    return imported.partition(".")[0] == module.partition(".")[0]


def _collection_type(names: Namespace, place: Place) -> tuple[str, str]:
    """Return how the file can spell Chroma's Collection, and any lines that it needs to.

    Those lines import nothing when they run: the file may import chromadb late on purpose.
    """
    for node in names.imports:
        for alias in node.names if isinstance(node, nodes.Import) else ():
            if alias.name == "chromadb":
                return f"{alias.asname or alias.name}.Collection", ""
    for module in _COLLECTION_MODULES:
        for _, name in names.imported(module, "Collection"):
            return name, ""
    name = "Collection"
    if names.has_star_import or names.unused(name) != name:
        name = names.unused("_Collection")
    alias_text = "" if name == "Collection" else f" as {name}"
    # Type checkers know this flag by its name. Importing it would unsort the file's imports.
    flag = "TYPE_CHECKING"
    if any(n.end <= place.offset and bound == flag for n, bound in names.imported("typing", flag)):
        test = f"if {flag}:"
    elif names.binds(flag):
        test = "if False:  # for type checkers"
    else:
        test = f"{flag} = False\nif {flag}:"
    return name, f"{test}\n    from chromadb import Collection{alias_text}\n\n\n"


def _padding(place: Place, blank_lines: int) -> str:
    return "" if place.blank_lines is None else "\n" * (blank_lines - place.blank_lines)


def _insert(place: Place, text: str) -> Edit:
    text = textwrap.indent(text, place.indent).replace("\n", place.newline)
    return Edit(place.offset, place.offset, text)

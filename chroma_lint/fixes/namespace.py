"""What the names of a file mean, as far as inserting code into it needs to know."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from chroma_lint.fixes.placement import module_level
from chroma_lint.syntax import nodes


class Namespace:
    def __init__(self, text: str, module: nodes.Module) -> None:
        self._module = module
        # Words in strings, comments and broken cells count too. Python compares names in NFKC.
        self._text = unicodedata.normalize("NFKC", text)
        self.imports = sorted(
            (
                node
                for statement in module.body
                for node in module_level(statement)
                if isinstance(node, nodes.Import | nodes.ImportFrom)
            ),
            key=lambda node: node.start,
        )
        self.has_star_import = any(node.names[0].name == "*" for node in self.imports)

    def __contains__(self, name: object) -> bool:
        """Say whether the module may bind a name, and so hide a builtin."""
        return self.has_star_import or self.binds(str(name))

    def binds(self, name: str) -> bool:
        return name in self._module.binds or name in self._module.shared

    def unused(self, name: str) -> str:
        """Return the name, with a number if the file already has that word."""
        taken = set(re.findall(rf"\b{name}\w*", self._text))
        candidates = (f"{name}_{number}" if number > 1 else name for number in count(1))
        return next(candidate for candidate in candidates if candidate not in taken)

    def is_bound_once(self, name: str) -> bool:
        """Say whether a name means the same in every scope and at every time."""
        return self._bindings[name] == 1

    def imported(self, module: str, name: str) -> Iterator[tuple[nodes.Node, str]]:
        """Yield each `from module import name` outside functions, and what it binds."""
        for node in self.imports:
            if isinstance(node, nodes.ImportFrom) and node.module == module:
                yield from ((node, a.asname or name) for a in node.names if a.name == name)

    @cached_property
    def _bindings(self) -> Counter[str]:
        return Counter(name for node in nodes.walk(self._module) for name in _bound_by(node))


def _bound_by(node: nodes.Node) -> list[str]:
    targets: list[nodes.Node | None] = []
    if isinstance(node, nodes.Scope | nodes.Param):
        return [node.name]
    if isinstance(node, nodes.Alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, nodes.Assign):
        targets += node.targets
    elif isinstance(node, nodes.Case):
        targets += node.captures
    elif isinstance(node, nodes.Handler):
        targets.append(node.name)
    else:
        targets.append(getattr(node, "target", None))
    return [name for target in targets if target for name in nodes.bound_names(target)]

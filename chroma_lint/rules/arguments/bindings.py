"""Finds where a name is bound and used, which the abstract values do not record."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from chroma_lint.flow.conditions import ancestors, is_in
from chroma_lint.flow.values import Site
from chroma_lint.project.imports import ModuleIndex
from chroma_lint.syntax import nodes


class Variable(NamedTuple):
    """A name in one scope. Nested scopes count as part of it, which errs towards doubt."""

    scope: nodes.Scope
    binders: list[nodes.Node]  # the statements, clauses and parameters that bind it, in order
    occurrences: list[nodes.Name]


def variable(site: Site) -> Variable | None:
    """Return the variable that a `Name` refers to."""
    name = getattr(site.node, "id", "")
    for scope, _ in ancestors(site):
        if isinstance(scope, nodes.Function | nodes.Module):
            found = variables(scope).get(name)
            if found and found.binders:
                is_shared = name in site.unit.module.shared
                return None if is_shared else found
    return None


def binder(site: Site) -> nodes.Node | None:
    """Return what gave a `Name` its value, if only one thing can have."""
    name = getattr(site.node, "id", "")
    for parent, child in ancestors(site):
        if isinstance(parent, nodes.Comprehension):
            for clause in parent.clauses:
                if name in nodes.bound_names(clause.target):
                    return None if child is clause else clause
    found = variable(site)
    if found is None or len(found.binders) == 1:
        return found and found.binders[0]
    earlier = bisect_left(found.binders, site.node.start, key=_takes_effect)
    last = found.binders[earlier - 1] if earlier else None
    for parent, child in ancestors(site) if last else ():
        if parent is last and isinstance(last, nodes.For):
            return last if is_in(last.body, child) else None
        if last and site.unit.parents[last] is parent:
            blocks = (getattr(parent, name, None) for name in ("body", "orelse", "finalbody"))
            is_sure = isinstance(last, nodes.Assign) and any(
                isinstance(block, list) and is_in(block, last) and is_in(block, child)
                for block in blocks
            )
            return last if is_sure else None
        if isinstance(parent, nodes.Scope):  # it may run after any later binding
            return None
    return None


def is_used_once(site: Site, index: ModuleIndex) -> bool:
    """Tell a `Name` that is assigned once, and read nowhere else in the project."""
    found = variable(site) if isinstance(site.node, nodes.Name) else None
    if found is None or (len(found.binders), len(found.occurrences)) != (1, 2):
        return False
    only = found.binders[0]
    is_shared = isinstance(found.scope, nodes.Module) and index.importers(site.unit.path)
    return isinstance(only, nodes.Assign) and len(only.targets) == 1 and not is_shared


def _takes_effect(node: nodes.Node) -> int:
    return node.end if isinstance(node, nodes.Assign) else node.start


@lru_cache(maxsize=128)
def variables(scope: nodes.Scope) -> dict[str, Variable]:
    found: dict[str, Variable] = {}

    def of(name: str) -> Variable:
        return found.get(name) or found.setdefault(name, Variable(scope, [], []))

    for node in nodes.walk(scope):
        if isinstance(node, nodes.Name):
            of(node.id).occurrences.append(node)
        elif node is not scope:
            for name in _bound_by(node):
                of(name).binders.append(node)
    for one in found.values():
        one.binders.sort(key=_takes_effect)
    return found


def _bound_by(node: nodes.Node) -> list[str]:
    targets: list[nodes.Node | None] = []
    if isinstance(node, nodes.Assign):
        targets += node.targets if node.value else []
    elif isinstance(
        node, nodes.AugAssign | nodes.For | nodes.Clause | nodes.NamedExpr | nodes.WithItem
    ):
        targets.append(node.target)
    elif isinstance(node, nodes.Handler):
        targets.append(node.name)
    elif isinstance(node, nodes.Case):
        targets += node.captures
    elif isinstance(node, nodes.Param | nodes.Scope):
        return [node.name]
    elif isinstance(node, nodes.Alias):
        return [node.asname or node.name.partition(".")[0]]
    return [name for target in targets if target for name in nodes.bound_names(target)]

"""Finds where a name is bound and used, which the abstract values do not record."""

from functools import lru_cache
from typing import NamedTuple

from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.values import Site
from chroma_lint.syntax import nodes


class Variable(NamedTuple):
    """A name in one scope. Nested scopes count as part of it, which errs towards doubt."""

    scope: nodes.Scope
    binders: list[nodes.Node]  # the statements, clauses and parameters that bind it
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
    """Return the one thing that gives a `Name` its value, if there is only one."""
    name = getattr(site.node, "id", "")
    for parent, child in ancestors(site):
        if isinstance(parent, nodes.Comprehension):
            for clause in parent.clauses:
                if name in nodes.bound_names(clause.target):
                    return None if child is clause else clause
    found = variable(site)
    return found.binders[0] if found and len(found.binders) == 1 else None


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

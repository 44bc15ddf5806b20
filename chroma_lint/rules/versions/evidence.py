"""What the version rules ask before they report, and how they word a missing name."""

import re

from chroma_lint.flow.conditions import last_name
from chroma_lint.flow.values import NONE, Atom, Class, External, Handle, Instance
from chroma_lint.flow.world import Unit
from chroma_lint.kb.api import Absence
from chroma_lint.rules.base import Context
from chroma_lint.syntax import nodes

_TYPE_TESTS = ("isinstance", "type", "hasattr")


def lacks(context: Context, subject: str, absence: Absence) -> str:
    if absence.last and absence.first:
        when = f"it was removed after {absence.last} and returns in {absence.first}"
    elif absence.last:
        when = f"it was removed after {absence.last}"
    else:
        when = f"it was added in {absence.first}"
    return f"{context.target} has no {subject}: {when}"


def is_expected(context: Context, node: nodes.Node, exception: str) -> bool:
    """Tell code that checks the version first, or that deals with the exception."""
    site = context.site(node)
    return context.guards.is_version_checked(site) or context.guards.is_expected(site, exception)


def handles(context: Context, node: nodes.Node) -> list[Handle]:
    """Return the clients or collections that an expression is, unless it may be anything else."""
    atoms = [atom for atom in context.value(node) if atom not in NONE]
    found = [a for a in atoms if isinstance(a, Handle) and a.kind in ("Client", "Collection")]
    return found if len(found) == len(atoms) else []


def class_name(handle: Handle) -> str:
    return f"{'Async' if handle.is_async else ''}{handle.kind}"


def external(context: Context, node: nodes.Node) -> str:
    """Return the dotted name of the one outside thing that an expression is, or ""."""
    atoms = [atom for atom in context.value(node) if atom not in NONE]
    return atoms[0].name if len(atoms) == 1 and isinstance(atoms[0], External) else ""


def is_patched(context: Context, name: str) -> bool:
    """Tell whether the project may add an attribute of this name to something of Chroma's."""
    by_name = re.compile(rf"""(?:setattr|patch\.object)\([^()]*["']{re.escape(name)}["']""")
    for unit in context.facts.units.values():
        if by_name.search(unit.source.text):
            return True
        for node in unit.all_nodes if name in unit.module.attributes else ():
            for target in node.targets if isinstance(node, nodes.Assign) else ():
                if isinstance(target, nodes.Attribute) and target.attr == name:
                    owners = context.facts.value(unit, target.value)
                    is_own = any(isinstance(owner, Instance | Class) for owner in owners)
                    if not is_own and last_name(target.value) != "self":
                        return True
    return False


def type_tested(context: Context, unit: Unit) -> set[Atom]:
    """Return the values whose type a file looks at, as code written for several releases does."""
    tested: set[Atom] = set()
    for node in unit.all_nodes:
        if isinstance(node, nodes.Call) and node.args and last_name(node.func) in _TYPE_TESTS:
            tested.update(context.facts.value(unit, node.args[0].value))
        elif isinstance(node, nodes.Match):
            tested.update(context.facts.value(unit, node.subject))
    return tested

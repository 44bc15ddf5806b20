"""Tells what the code around an expression does with its value."""

from chroma_lint.flow.facts import Facts
from chroma_lint.flow.values import External, Site
from chroma_lint.syntax import nodes

_ITERATING = {
    f"builtins.{name}"
    for name in ("len", "zip", "enumerate", "list", "tuple", "set", "sorted", "reversed", "iter")
}


def called_with(facts: Facts, site: Site) -> str:
    """Return the dotted name of the outside function that is given this argument, or ""."""
    unit, node = site
    call = unit.parents.get(unit.parents[node])
    if not isinstance(call, nodes.Call) or not isinstance(unit.parents[node], nodes.Arg):
        return ""
    callee = facts.value(unit, call.func)
    return callee[0].name if len(callee) == 1 and isinstance(callee[0], External) else ""


def is_taken_apart(facts: Facts, site: Site) -> bool:
    """Tell whether a value is indexed, iterated, measured or asked for an attribute."""
    node, parent = site.node, site.unit.parents.get(site.node)
    if isinstance(parent, nodes.Attribute | nodes.Subscript | nodes.Starred):
        return node is parent.value
    if isinstance(parent, nodes.For | nodes.Clause):
        return node is parent.iter
    if isinstance(parent, nodes.Compare):
        return parent.ops in (["in"], ["not in"]) and node is not parent.left
    if isinstance(parent, nodes.Assign):
        return node is parent.value and isinstance(parent.targets[0], nodes.Sequence)
    if isinstance(parent, nodes.Arg):
        return bool(parent.star) or (not parent.keyword and called_with(facts, site) in _ITERATING)
    return False


def is_truth_tested(site: Site) -> bool:
    node, parent = site.node, site.unit.parents.get(site.node)
    if isinstance(parent, nodes.If | nodes.While | nodes.IfExp | nodes.Assert):
        return node is parent.test
    if isinstance(parent, nodes.BoolOp):
        return node is parent.left or is_truth_tested(Site(site.unit, parent))
    if isinstance(parent, nodes.Clause):
        return node in parent.ifs
    return isinstance(parent, nodes.UnaryOp) and parent.op == "not"

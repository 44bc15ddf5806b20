"""Finds the conditions that hold where a piece of code runs, and what lies behind them."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from chroma_lint.flow import names
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.statements import never_returns
from chroma_lint.flow.values import Awaitable, Handle, Instance, Product, Site
from chroma_lint.flow.world import Unit
from chroma_lint.syntax import nodes

_DEEPEST_EXPANSION = 4


class Condition(NamedTuple):
    test: Site  # an expression, or a `Case`
    outcome: bool


def ancestors(site: Site) -> Iterator[tuple[nodes.Node, nodes.Node]]:
    """Yield each enclosing node, innermost first, with its child on the way to the site."""
    child, parents = site.node, site.unit.parents
    while (parent := parents.get(child)) is not None:
        yield parent, child
        child = parent


def is_in(block: list[nodes.Node], node: nodes.Node) -> bool:
    return bool(block) and block[0].start <= node.start < block[-1].end


def always_leaves(block: list[nodes.Node]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, nodes.If):
        return always_leaves(last.body) and always_leaves(last.orelse)
    if isinstance(last, nodes.Keyword):
        return last.word != "pass"
    return isinstance(last, nodes.Return | nodes.Raise) or bool(last and never_returns(last))


class Conditions:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self._exits: dict[nodes.Node, list[tuple[int, Condition]]] = {}
        self._definitions: dict[Unit, dict[str, list[nodes.Node]]] = {}
        self._callees: dict[Unit, dict[nodes.Node, list[Site]]] = {}

    def at(self, site: Site) -> list[Condition]:
        found: list[tuple[nodes.Node, bool]] = []
        earlier: list[Condition] = []
        for parent, child in ancestors(site):
            found += _branch_tests(parent, child)
            for block in (getattr(parent, name, None) for name in ("body", "orelse")):
                if isinstance(block, list) and is_in(block, child):
                    exits = self._early_exits(site.unit, block)
                    count = bisect_right(exits, child.start, key=lambda exit: exit[0])
                    earlier += (condition for _, condition in exits[:count])
        return [Condition(Site(site.unit, test), outcome) for test, outcome in found] + earlier

    def _early_exits(self, unit: Unit, block: list[nodes.Node]) -> list[tuple[int, Condition]]:
        """Return what holds after each statement of a block, by the offset of its end."""
        if block[0] not in self._exits:
            self._exits[block[0]] = []  # for functions that call each other
            self._exits[block[0]] = [
                (statement.end, condition)
                for statement in block
                for condition in self._after(unit, statement)
            ]
        return self._exits[block[0]]

    def _after(self, unit: Unit, statement: nodes.Node) -> Iterator[Condition]:
        inner: list[nodes.Node] = []
        if isinstance(statement, nodes.Assert):
            yield Condition(Site(unit, statement.test), True)
        elif isinstance(statement, nodes.With):
            inner = statement.body
        elif isinstance(statement, nodes.If) and always_leaves(statement.body):
            yield Condition(Site(unit, statement.test), False)
            inner = statement.orelse
        elif isinstance(statement, nodes.If) and always_leaves(statement.orelse):
            yield Condition(Site(unit, statement.test), True)
        elif isinstance(statement, nodes.Match):
            leaving = (case for case in statement.cases if always_leaves(case.body))
            yield from (Condition(Site(unit, case), False) for case in leaving)
        elif isinstance(statement, nodes.ExprStmt):  # a checker, such as `require_cloud(client)`
            for callee_unit, function in self.callees(Site(unit, statement.value)):
                for check in function.body if isinstance(function, nodes.Function) else []:
                    if isinstance(check, nodes.Assert):
                        yield Condition(Site(callee_unit, check.test), True)
                    elif isinstance(check, nodes.If) and isinstance(check.body[-1], nodes.Raise):
                        yield Condition(Site(callee_unit, check.test), False)
        if inner:
            yield from (condition for _, condition in self._early_exits(unit, inner))

    def callees(self, site: Site) -> list[Site]:
        """Return the project's functions that a call, or a property's lookup, runs."""
        if site.unit not in self._callees:
            by_node = self._callees[site.unit] = {}
            for frame in self.facts.frames(site.unit):
                for node, callee in frame.callees:
                    known = by_node.setdefault(node, [])
                    if (function := Site(callee.unit, callee.scope)) not in known:
                        known.append(function)
        return self._callees[site.unit].get(site.node, [])

    def sources(self, site: Site) -> list[Site]:
        """Return the expressions from which a name, an attribute or a call gets its value."""
        unit, node = site
        if self.is_object(site):
            return []
        if functions := self.callees(site):
            return [
                Site(function.unit, inner.value)
                for function in functions
                for inner in nodes.walk(function.node)
                if isinstance(inner, nodes.Return) and inner.value is not None
            ]
        if isinstance(node, nodes.Attribute):
            return self._assigned_near(unit, node.attr, None)
        if not isinstance(node, nodes.Name):
            return []
        for scope, _ in ancestors(site):
            if isinstance(scope, nodes.Function) and names.binds(scope, node.id):
                local = self._assignments(unit).get(node.id, [])
                found = [Site(unit, value) for value in local if is_in(scope.body, value)]
                return found + self._arguments(unit, scope, node.id)
        return self._assigned_near(unit, node.id, nodes.Module)

    def is_object(self, site: Site) -> bool:
        """Tell a test of whether a client exists from a test of which kind to use."""
        value = self.facts.values(site.unit).get(site.node, ())
        return any(isinstance(atom, Handle | Instance | Product | Awaitable) for atom in value)

    def _assigned_near(self, unit: Unit, name: str, scope: type | None) -> list[Site]:
        """Go by name, in the file itself and else in those that it imports."""
        for units in ([unit], self._imported(unit)):
            found = [
                site
                for other in units
                for value in self._assignments(other).get(name, [])
                if (site := Site(other, value)) and (scope is None or not _is_local(site, name))
            ]
            if found:
                return found
        return []

    def _imported(self, unit: Unit) -> Iterator[Unit]:
        index = self.facts.world.index
        for name in index.imports(unit.path):
            path = index.file(index.resolve(unit.path, name) or "")
            if path in self.facts.units:
                yield self.facts.units[path]

    def _assignments(self, unit: Unit) -> dict[str, list[nodes.Node]]:
        if unit not in self._definitions:
            by_name = self._definitions[unit] = {}
            for node in unit.all_nodes:
                if isinstance(node, nodes.Assign) and node.value is not None:
                    for target in node.targets:
                        by_name.setdefault(last_name(target), []).append(node.value)
                        # `major, minor, _ = version.split(".")`: each comes from the whole.
                        if isinstance(target, nodes.Sequence) and "version" in unit.text(node):
                            for name in nodes.bound_names(target):
                                by_name.setdefault(name, []).append(node.value)
        return self._definitions[unit]

    def _arguments(self, unit: Unit, function: nodes.Function, name: str) -> list[Site]:
        params = [param.name for param in function.params if param.name not in ("self", "cls")]
        found: dict[Site, None] = {}
        for frame in self.facts.world.contexts.get(function, {}).values() if name in params else ():
            for caller, call in self.facts.callers.get(frame, []):
                for position, arg in enumerate(call.args if isinstance(call, nodes.Call) else []):
                    if arg.keyword == name or (not arg.keyword and position == params.index(name)):
                        found[Site(caller.unit, arg.value)] = None
        return list(found)

    def behind(self, test: Site) -> list[Site]:
        """Return a test, and the expressions and tests from which its parts get their truth."""
        found = {test: None}
        layer = [test]
        for _ in range(_DEEPEST_EXPANSION):
            sources = [
                source
                for unit, node in layer
                for operand in _operands(node)
                for source in self.sources(Site(unit, operand))
            ]
            # `return True` says nothing by itself: the conditions around it decide.
            flags = [site for site in sources if is_flag(site.node)]
            sources += (condition.test for flag in flags for condition in self.at(flag))
            layer = [site for site in dict.fromkeys(sources) if site not in found]
            found.update(dict.fromkeys(layer))
        return list(found)


def is_flag(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Constant) and isinstance(node.value, bool)


def last_name(node: nodes.Node) -> str:
    return node.attr if isinstance(node, nodes.Attribute) else getattr(node, "id", "")


def _is_local(site: Site, name: str) -> bool:
    scopes = (node for node, _ in ancestors(site) if isinstance(node, nodes.Function))
    return any(names.binds(scope, name) for scope in scopes)


def _operands(node: nodes.Node) -> Iterator[nodes.Node]:
    yield node
    if isinstance(node, nodes.Call):
        is_method = isinstance(node.func, nodes.Attribute) and node.func.attr.endswith("with")
        if is_method or last_name(node.func) in ("bool", "int", "isinstance", "type", "str"):
            for part in nodes.children(node):
                yield from _operands(part)
    elif isinstance(node, nodes.Attribute):
        if node.attr.startswith("__") or node.attr.endswith("with"):
            yield from _operands(node.value)
    elif isinstance(
        node,
        nodes.BoolOp | nodes.UnaryOp | nodes.Compare | nodes.Await | nodes.Arg | nodes.NamedExpr,
    ):
        for part in nodes.children(node):
            yield from _operands(part)


def _branch_tests(parent: nodes.Node, child: nodes.Node) -> list[tuple[nodes.Node, bool]]:
    if isinstance(parent, nodes.If | nodes.While) and child is not parent.test:
        return [(parent.test, is_in(parent.body, child))]
    if isinstance(parent, nodes.IfExp) and child is not parent.test:
        return [(parent.test, child is parent.body)]
    if isinstance(parent, nodes.BoolOp) and child is parent.right:
        return [(parent.left, parent.op == "and")]
    if isinstance(parent, nodes.Comprehension) and child in (parent.element, parent.key):
        return [(test, True) for clause in parent.clauses for test in clause.ifs]
    if isinstance(parent, nodes.Match) and isinstance(child, nodes.Case):
        cases = parent.cases[: parent.cases.index(child) + 1]
        guard = [(child.guard, True)] if child.guard else []
        return [(case, case is child) for case in cases] + guard
    if isinstance(parent, nodes.Function | nodes.Class):
        return [
            (mark.args[0].value, last_name(mark.func) == "skipUnless")
            for mark in parent.decorators
            if isinstance(mark, nodes.Call)
            and mark.args
            and last_name(mark.func) in ("skipif", "skipIf", "skipUnless")
        ]
    return []

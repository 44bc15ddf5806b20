"""Reads an expression into a `Datum`, from its syntax and from the abstract values."""

from dataclasses import replace

from chroma_lint.flow.conditions import ancestors
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.functions import decorator_names
from chroma_lint.flow.guards import Guards
from chroma_lint.flow.values import (
    Atom,
    Box,
    Const,
    External,
    Handle,
    Site,
    Unknown,
    Value,
)
from chroma_lint.rules.arguments import bindings
from chroma_lint.rules.arguments.data import NUMBERS, Datum, Route
from chroma_lint.syntax import nodes

# Past these a value is unknown. Containers that share parts can spell out to any size.
_DEEPEST = 40
_MOST_PARTS = 8_000

_RESULT_TYPES = {
    f"{owner}.{name}": result
    for owner, names, result in [
        ("builtins", "int len hash", "int"),
        ("builtins", "float", "float"),
        ("builtins", "input", "str"),
        ("builtins", "bytes", "bytes"),
        ("builtins", "frozenset", "frozenset"),
        ("builtins", "range", "range"),
        ("builtins", "map filter zip", "iterator"),
        ("datetime", "date", "date"),
        ("datetime", "datetime", "datetime"),
        ("datetime.date", "today fromisoformat", "date"),
        ("datetime.datetime", "now utcnow today fromisoformat fromtimestamp strptime", "datetime"),
        ("decimal", "Decimal", "Decimal"),
        ("json", "dumps", "str"),
        ("numpy", "array asarray arange zeros ones", "numpy array"),
        ("pathlib", "Path", "Path"),
        ("time", "time", "float"),
        ("uuid", "UUID uuid1 uuid3 uuid4 uuid5", "UUID"),
    ]
    for name in names.split()
}
_LEAVE_VALUES_ALONE = {
    *("staticmethod", "classmethod", "property", "override", "cache", "lru_cache", "retry"),
    *("contextmanager", "asynccontextmanager", "fixture", "asyncio", "cache_resource"),
}
_DISPLAYS = (nodes.Constant, nodes.Dict, nodes.Sequence, nodes.Comprehension, nodes.FString)


class Reader:
    """Reads one argument."""

    def __init__(self, facts: Facts, guards: Guards) -> None:
        self._facts = facts
        self._conditions = guards.conditions
        self._parts_left = _MOST_PARTS
        self._depth = 0

    def read(self, site: Site, route: Route) -> Datum:
        return self._limited(site, None, route)

    def read_value(self, value: Value, site: Site, route: Route) -> Datum:
        """Read a value that has no expression of its own: `site` only passes it on."""
        return self._limited(site, value, route._replace(names=(*route.names, site)))

    def _limited(self, site: Site, value: Value | None, route: Route) -> Datum:
        self._parts_left -= 1
        if self._parts_left < 0 or self._depth > _DEEPEST:
            return Datum()
        self._depth += 1
        datum = self._expression(site, route) if value is None else self._value(value, route)
        self._depth -= 1
        return datum

    def _expression(self, site: Site, route: Route) -> Datum:
        node, value = site.node, self._facts.value(*site)
        if isinstance(node, nodes.Constant):
            return _constant(node.value, site, route)
        if isinstance(node, nodes.IfExp | nodes.BoolOp):
            return self._choice(site, route)
        if isinstance(node, nodes.Other) and node.kind == "bytes":
            return Datum("bytes", site, route)
        if self._is_decorated(site):
            return Datum()
        is_built_here = len(value) == 1 and isinstance(value[0], Box) and value[0].site == site
        is_number = isinstance(node, nodes.UnaryOp) and isinstance(node.operand, nodes.Constant)
        onward = route
        if not (is_built_here or is_number or isinstance(node, _DISPLAYS)):
            onward = route._replace(names=(*route.names, site))
        if isinstance(node, nodes.Name) and (defined := self._definition(site, onward)):
            return defined
        if is_built_here and isinstance(value[0], Box):
            datum = self._box(value[0], onward, is_traced=True)
        else:
            datum = self._value(value, onward)
        if (datum.type == "None" and not isinstance(node, nodes.Name)) or (
            datum.truth is False and isinstance(node, nodes.Attribute)
        ):
            return Datum()  # a placeholder that a subclass or outside code may fill in
        if datum.options and isinstance(node, nodes.Name):
            for option in datum.options:
                option.is_reached = self._gets_through(option, site)
        elif not datum.is_constant and datum.type in ("", "str"):
            datum = self._inferred(site, route) or datum
        if datum.site is None and not datum.route.names:
            datum.site = site
        return datum

    def _is_decorated(self, site: Site) -> bool:
        """Tell a parameter or a result that a decorator may have converted on its way."""
        functions: list[nodes.Node] = []
        if isinstance(site.node, nodes.Call):
            functions += (callee.node for callee in self._conditions.callees(site))
        elif isinstance(site.node, nodes.Name):
            name, around = site.node.id, (node for node, _ in ancestors(site))
            functions += (
                scope
                for scope in around
                if isinstance(scope, nodes.Function) and any(p.name == name for p in scope.params)
            )
        return any(
            isinstance(function, nodes.Function) and decorator_names(function) - _LEAVE_VALUES_ALONE
            for function in functions
        )

    def _choice(self, site: Site, route: Route) -> Datum:
        """Read `a if c else b`, `a or b` and `a and b`."""
        unit, node = site
        reached = self._facts.values(unit)
        options: list[Datum] = []
        if isinstance(node, nodes.IfExp):
            test, sides = node.test, [node.body, node.orelse]
            outcome = self.read(Site(unit, test), route).truth
            sides = sides if outcome is None else [sides[not outcome]]
        else:
            assert isinstance(node, nodes.BoolOp)
            test, stops = node.left, node.op == "or"
            left = self.read(Site(unit, test), route)
            left.is_reached = stops
            options += (one for one in left.options or [left] if one.truth in (None, stops))
            sides = [] if left.truth == stops else [node.right]
        hinged = route._replace(hinges=(*route.hinges, Site(unit, test)))
        for side in sides:
            if side in reached:
                datum = self.read(Site(unit, side), hinged)
                datum.is_reached = True
                options += datum.options or [datum]
        if len(options) == 1:
            return options[0]
        return Datum(site=site, route=route, options=tuple(options))

    def _definition(self, site: Site, route: Route) -> Datum | None:
        """Read a variable from the one thing that can have bound it."""
        binder = bindings.binder(site)
        if isinstance(binder, nodes.For | nodes.Clause):
            return Datum("int", None, route) if self._is_counter(site, binder) else None
        if not isinstance(binder, nodes.Assign) or binder.value is None:
            return None
        source = Site(site.unit, binder.value)
        held = self._facts.value(*source)
        if not all(isinstance(target, nodes.Name) for target in binder.targets) or any(
            atom not in held for atom in self._facts.value(*site)
        ):
            return None
        datum = self.read(source, route)
        if datum.options and not self._runs_whenever(site, source):
            for option in datum.options:
                option.is_reached = False
        is_telling = datum.type or datum.options or datum.maker or self._is_decorated(source)
        return datum if is_telling else None

    def _is_counter(self, site: Site, loop: nodes.For | nodes.Clause) -> bool:
        maker, target = self._maker(Site(site.unit, loop.iter)), loop.target
        if maker == "builtins.enumerate" and isinstance(target, nodes.Sequence) and target.items:
            return getattr(target.items[0], "id", "") == site.unit.text(site.node)
        return maker == "builtins.range" and isinstance(target, nodes.Name)

    def _runs_whenever(self, site: Site, earlier: Site) -> bool:
        """Tell that no condition stands between two places, other than on the variable itself."""
        name = site.unit.text(site.node)
        before = self._conditions.at(earlier)
        return all(
            condition in before or site.unit.text(condition.test.node) == name
            for condition in self._conditions.at(site)
        )

    def _gets_through(self, option: Datum, site: Site) -> bool:
        """Tell that a filled container, given straight to a variable, gets to this use of it."""
        found = bindings.variable(site)
        if not found or not option.site or not option.truth or not isinstance(option.atom, Box):
            return False
        unit, node = option.site
        holder = unit.parents.get(node)
        if isinstance(holder, nodes.Assign):
            # Any other use of the variable may be the one that sorts the bad value out.
            is_plain = len(found.occurrences) == len(found.binders) + 1 and holder in found.binders
            return is_plain and self._runs_whenever(site, option.site)
        if not isinstance(holder, nodes.Arg) or not isinstance(bindings.binder(site), nodes.Param):
            return False
        callees = self._conditions.callees(Site(unit, unit.parents[holder]))
        return (
            Site(site.unit, found.scope) in callees
            and len(found.occurrences) == 1
            and not self._conditions.at(site)
        )

    def _value(self, value: Value, route: Route) -> Datum:
        options = [self._atom(atom, route) for atom in value]
        return options[0] if len(options) == 1 else Datum(route=route, options=tuple(options))

    def _atom(self, atom: Atom, route: Route) -> Datum:
        if isinstance(atom, Const):
            return _constant(atom.value, None, route)
        if isinstance(atom, Box):
            return self._box(atom, route)
        if isinstance(atom, Handle) and atom.kind == "Collection" and not atom.is_listed:
            return Datum("collection", None, route)
        is_text = isinstance(atom, Unknown) and atom.is_text
        return Datum("str" if is_text else "", None, route, atom=atom)

    def _box(self, box: Box, route: Route, *, is_traced: bool = False) -> Datum:
        """A box `is_traced` if the route has every name that it went through."""
        unit, node = box.site
        if box.kind in ("generator", "future"):  # a method named `map` may return a list
            is_sure = isinstance(node, nodes.Comprehension)
            return Datum("generator" if is_sure else "", box.site, route)
        if not is_traced:  # so that neither it nor its items pass for being out of reach
            route = route._replace(names=(*route.names, box.site))
        datum = Datum(box.kind, box.site, route, atom=box)
        if box.is_changed and not self._is_out_of_reach(node, route):
            return datum
        if isinstance(node, nodes.Dict) and all(entry.key for entry in node.entries):
            self._fill_dict(datum, box.site, node)
        elif isinstance(node, nodes.Sequence) and node.kind == box.kind:
            written = [item for item in node.items if not isinstance(item, nodes.Starred)]
            datum.items = tuple(self.read(Site(unit, item), route) for item in written)
            is_exact = len(written) == len(node.items) and (box.kind != "set" or len(written) < 2)
            datum.length = len(written) if is_exact else None
        elif not box.is_open:
            parts = [self.read_value(held, box.site, route) for held in box.slots.values()]
            keys = (_constant(key, None, route) for key in box.slots)
            if box.kind == "dict":
                datum.entries = tuple(zip(keys, parts, strict=True))
            else:
                datum.items = tuple(parts)
            datum.length = len(parts)
        elif isinstance(node, nodes.Dict):
            self._fill_dict(datum, box.site, node)
        elif box.kind == "list":
            self._fill_repeated(datum, box.site)
        return datum

    def _is_out_of_reach(self, node: nodes.Node, route: Route) -> bool:
        """Tell a display that nothing but the call can get at.

        The analysis takes a container as changed once it has lost sight of it among several.
        """
        return isinstance(node, _DISPLAYS) and all(
            bindings.is_used_once(site, self._facts.world.index) for site in route.names
        )

    def _fill_dict(self, datum: Datum, site: Site, node: nodes.Dict) -> None:
        entries: dict[object, tuple[Datum, Datum]] = {}
        is_exact = True
        for entry in node.entries:
            key = self.read(Site(site.unit, entry.key), datum.route) if entry.key else Datum()
            if not key.is_constant and not key.is_not("str", *NUMBERS):  # it may replace any entry
                entries = {known: (held[0], Datum()) for known, held in entries.items()}
                is_exact = entry.key is not None and len(node.entries) == 1
            if entry.key:
                value = self.read(Site(site.unit, entry.value), datum.route)
                entries[key.value if key.is_constant else key] = (key, value)
        datum.entries = tuple(entries.values())
        datum.length = len(entries) if is_exact else None

    def _fill_repeated(self, datum: Datum, site: Site) -> None:
        """Read `[f(x) for x in xs]`, `[x] * n` and `list(range(n))`."""
        unit, node = site

        def read(part: nodes.Node) -> Datum:
            return self.read(Site(unit, part), datum.route)

        if isinstance(node, nodes.Comprehension):
            datum.items = (read(node.element),)
            if len(node.clauses) == 1 and not node.clauses[0].ifs:
                datum.length = read(node.clauses[0].iter).length
        elif isinstance(node, nodes.BinOp) and node.op == "*":
            part, times = read(node.left), read(node.right)
            datum.items = part.items if part.length == 1 else ()
            if part.length is not None and isinstance(times.value, int):
                datum.length = part.length * max(times.value, 0)
        elif self._maker(site) == "builtins.list" and isinstance(node, nodes.Call) and node.args:
            source = read(node.args[0].value)
            if source.type == "range":
                datum.items, datum.length = (Datum("int", site, datum.route),), source.length
        if datum.length == 0:
            datum.items = ()

    def _inferred(self, site: Site, route: Route) -> Datum | None:
        """Read what the abstract values leave out: well-known results, and parts of strings."""
        unit, node = site
        if isinstance(node, nodes.FString):
            return _joined([self.read(Site(unit, part), route) for part in node.parts], site, route)
        if isinstance(node, nodes.BinOp) and node.op in ("+", "-", "/"):
            sides = [self.read(Site(unit, side), route) for side in (node.left, node.right)]
            types = {side.type for side in sides}
            if types == {"str"} and node.op == "+":
                return _joined(sides, site, route)
            if types <= {"int", "float"}:
                is_whole = types == {"int"} and node.op != "/"
                return Datum("int" if is_whole else "float", site, route)
        if isinstance(node, nodes.Call) and self._gives_text(site, node, route):
            return Datum("str", site, route)
        if not isinstance(node, nodes.Call) or not (maker := self._maker(site)):
            return None
        datum = Datum(_RESULT_TYPES.get(maker, ""), site, route, maker=maker)
        if maker == "builtins.str":
            datum.type = "str"
        elif maker == "builtins.range" and not any(arg.star for arg in node.args):
            bounds = [self.read(Site(unit, arg.value), route).value for arg in node.args]
            whole = [bound for bound in bounds if isinstance(bound, int) and abs(bound) < 2**31]
            if 0 < len(whole) == len(bounds) <= 3 and whole[2:] != [0]:
                datum.length = len(range(*whole))
        return datum

    def _gives_text(self, site: Site, call: nodes.Call, route: Route) -> bool:
        if getattr(call.func, "attr", "") in ("isoformat", "strftime", "hexdigest"):
            return not self._conditions.callees(site)
        is_variable = self._maker(site) in ("os.getenv", "os.environ.get") and len(call.args) == 2
        return is_variable and self.read(Site(site.unit, call.args[1].value), route).type == "str"

    def _maker(self, site: Site) -> str:
        if not isinstance(site.node, nodes.Call):
            return ""
        callee = self._facts.value(site.unit, site.node.func)
        return callee[0].name if len(callee) == 1 and isinstance(callee[0], External) else ""


def _constant(value: nodes.Scalar, site: Site | None, route: Route) -> Datum:
    datum = Datum("None" if value is None else type(value).__name__, site, route, True, value)
    return replace(datum, pieces=(value,)) if isinstance(value, str) else datum


def _joined(parts: list[Datum], site: Site, route: Route) -> Datum:
    pieces = (piece for part in parts for piece in part.pieces or [None] if piece != "")
    return Datum("str", site, route, pieces=tuple(pieces))

"""Reasons to stay silent about a value that Chroma would reject."""

from collections.abc import Iterator, Sequence

from chroma_lint.flow import handlers
from chroma_lint.flow.conditions import last_name
from chroma_lint.flow.values import NONE, Box, Const, Handle, Site
from chroma_lint.rules.arguments.data import Datum
from chroma_lint.rules.arguments.requests import Request
from chroma_lint.syntax import nodes

_ERRORS = (
    *("ValueError", "TypeError", "AttributeError", "OverflowError", "IndexError"),
    *(
        f"chromadb.errors.{name}"
        for name in (
            *("InvalidArgumentError", "DuplicateIDError", "InternalError", "NotFoundError"),
            *("InvalidDimensionException", "InvalidCollectionException"),
        )
    ),
)
_EVERYTHING = {"Exception", "BaseException"}
_MOST_CALLERS = 50


def is_expected(request: Request, data: list[Datum]) -> bool:
    """Tell whether the code counts on the error, here or where the value comes from."""
    sites = [request.call.site]
    if any(datum.route.names for datum in data):
        sites += [datum.site for datum in data if datum.site] + _callers(request)
    return any(_expects_error(request, site) for site in sites)


def _expects_error(request: Request, site: Site) -> bool:
    facts = request.context.facts
    if not any(handlers.is_handled(facts, site, error) for error in _ERRORS):
        return False
    around = list(handlers.enclosing(site))
    tries = [statement for statement in around if isinstance(statement, nodes.Try)]
    contexts = (item.context for s in around if isinstance(s, nodes.With) for item in s.items)
    if not tries or any("raises" in site.unit.text(node).lower() for node in contexts):
        return True
    # `except Exception` that only logs expects nothing: it hides a call that can never work.
    return handlers.is_in_test(site) or any(
        _is_deliberate(request, Site(site.unit, handler), handler)
        for statement in tries
        for handler in statement.handlers
    )


def _is_deliberate(request: Request, site: Site, handler: nodes.Handler) -> bool:
    """Tell a handler that names such an error, or that tries Chroma another way."""
    facts = request.context.facts
    if handler.type is not None:
        caught = handlers.caught_names(facts, Site(site.unit, handler.type))
        if caught & {"?", "ChromaError", *(error.rpartition(".")[2] for error in _ERRORS)}:
            return True
        if not caught & _EVERYTHING:
            return False
    return any(handler.start <= call.node.start < handler.end for call in facts.calls(site.unit))


def may_be_another_store(request: Request) -> bool:
    """Tell whether a condition may keep Chroma away from a call that other objects reach too."""
    method, context = request.call.method, request.context
    if method is None or not isinstance(method.node, nodes.Attribute):
        return False
    receivers = context.facts.value(method.unit, method.node.value)
    return any(not isinstance(atom, Handle) and atom not in NONE for atom in receivers) and any(
        "isinstance" in text or "chroma" in text
        for condition in context.guards.conditions.at(request.call.site)
        for text in [" ".join(context.guards.claims(condition))]
    )


def is_tested(request: Request, datum: Datum) -> bool:
    """Tell whether a condition on the way looks at a value, and so may keep it from the call."""
    names, hinges = datum.route
    if not names and not hinges:
        return False
    choosers = [Site(unit, part) for unit, test in hinges for part in nodes.walk(test)]
    if any(True for _ in _tests_of(request, choosers, [request.call.site, *hinges])):
        return True
    places = [request.call.site, *names, *(_callers(request) if names else [])]
    return any(
        not _is_truth_test(site) or not datum.truth for site in _tests_of(request, names, places)
    )


def _tests_of(request: Request, names: Sequence[Site], places: list[Site]) -> Iterator[Site]:
    """Yield the parts of the conditions at some places that mention what these names hold."""
    facts, conditions = request.context.facts, request.context.guards.conditions
    variables = [site for site in names if _is_variable(site)]
    spellings = {(site.unit, nodes.dotted_name(site.node)) for site in variables}
    atoms = {
        atom
        for site in names
        for atom in facts.value(*site)
        if isinstance(atom, Box | Const) and not isinstance(site.node, nodes.Constant)
    }.difference(NONE)  # too many things are None for it to tell which one is meant
    tests = dict.fromkeys(c.test for place in places for c in conditions.at(place))
    for test in tests:
        subject = test.unit.parents.get(test.node) if isinstance(test.node, nodes.Case) else None
        root = Site(test.unit, subject.subject) if isinstance(subject, nodes.Match) else test
        for unit, source in conditions.behind(root):
            for node in nodes.walk(source):
                site = Site(unit, node)
                if _is_variable(site) and (
                    (unit, nodes.dotted_name(node)) in spellings
                    or not atoms.isdisjoint(facts.value(unit, node))
                ):
                    yield site


def _is_variable(site: Site) -> bool:
    """Tell a name or an attribute that holds data from `self`, and from a called function."""
    parent = site.unit.parents.get(site.node)
    if nodes.dotted_name(site.node) is None or last_name(site.node) in ("self", "cls"):
        return False
    return not (isinstance(parent, nodes.Call) and parent.func is site.node)


def _is_truth_test(site: Site) -> bool:
    """Tell `if x`, `not x` and `x is None`, which stop only empty values."""
    parent = site.unit.parents[site.node]
    if isinstance(parent, nodes.Compare):
        other = parent.comparators[0]
        return isinstance(other, nodes.Constant) and other.value is None
    return isinstance(parent, nodes.If | nodes.IfExp | nodes.BoolOp | nodes.UnaryOp | nodes.Assert)


def _callers(request: Request) -> list[Site]:
    """Return the calls that lead to this one, nearest first."""
    frames = list(dict.fromkeys(use.frame for use in request.call.uses))
    found: dict[Site, None] = {}
    for frame in frames:
        for caller, node in request.context.facts.callers.get(frame, []):
            if caller not in frames:
                frames.append(caller)
            if not isinstance(node, nodes.Scope):
                found[Site(caller.unit, node)] = None
        if len(found) > _MOST_CALLERS:
            break
    return list(found)

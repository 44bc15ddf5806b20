"""Tells whether conditions keep a client, or a chromadb version, away from a piece of code."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from chroma_lint.flow import handlers
from chroma_lint.flow.conditions import Condition, Conditions, ancestors, is_flag, last_name
from chroma_lint.flow.facts import Facts
from chroma_lint.flow.operators import NEGATIONS
from chroma_lint.flow.values import Atom, Const, Handle, Site
from chroma_lint.flow.world import Frame
from chroma_lint.syntax import nodes

# What a condition says, in a spelling that survives renaming: {"mode=='cloud'": False}.
Claims = dict[str, bool]

_BACKEND_NAMES = {"_server", "chroma_api_impl", "chroma_server_host"}
_MODES = {"cloud", "cloudclient", "hosted", "distributed", "embedded", "persistent", "ephemeral"}
# These name other things too, so they count only beside the call and not in its callers.
_LOOSE_MODES = {"local", "remote", "http", "server"}
_VERSION_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError"}
_DEEPEST_ALIAS = 4


class Guards:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.conditions = Conditions(facts)
        self._claims: dict[Condition, Claims] = {}
        self._parts: dict[Site, list[Site]] = {}

    def reaches(self, handle: Handle, others: Sequence[Atom], site: Site, frame: Frame) -> bool:
        """Tell whether a handle can get to a site, where `others` are the rest that may."""

        def is_blocked(place: Site) -> bool:
            conditions = self.conditions.at(place)
            verdict = self.was_chosen(handle, others, conditions)
            if verdict is not None:
                return not verdict
            modes = _MODES | _LOOSE_MODES if place is site else _MODES
            return any(
                self._tests_backend(condition.test, modes)
                or (others and any("cloud" in key for key in self.claims(condition)))
                for condition in conditions
            )

        return not is_blocked(site) and self._is_called(frame, is_blocked)

    def is_version_checked(self, site: Site) -> bool:
        """Tell code behind a check of the version, `hasattr`, or `except ImportError`."""

        def is_checked(place: Site) -> bool:
            return self._is_in_fallback(place, _VERSION_ERRORS) or any(
                self._tests_version(condition.test) for condition in self.conditions.at(place)
            )

        return self._holds_on_every_way(site, is_checked)

    def is_expected(self, site: Site, exception: str) -> bool:
        """Tell code whose error is dealt with around it, or by each test that leads to it."""

        def is_handled(place: Site) -> bool:
            counts = place is site or handlers.is_in_test(place)
            return counts and handlers.is_handled(self.facts, place, exception)

        return self._holds_on_every_way(site, is_handled)

    def _holds_on_every_way(self, site: Site, holds: Callable[[Site], bool]) -> bool:
        if holds(site):
            return True
        scope = next(
            (node for node, _ in ancestors(site) if isinstance(node, nodes.Function)), None
        )
        frames = self.facts.world.contexts.get(scope, {}).values() if scope else ()
        live = [frame for frame in frames if frame in self.facts.callers]
        return bool(live) and not any(self._is_called(frame, holds) for frame in live)

    def _is_called(self, frame: Frame, is_blocked: Callable[[Site], bool]) -> bool:
        """Tell whether some chain of calls, none of them blocked, leads to a frame."""
        pending, seen = [frame], {frame}
        while pending:
            callee = pending.pop()
            if callee in self.facts.world.roots:
                return True
            for caller, node in self.facts.callers.get(callee, []):
                if caller not in seen and not is_blocked(Site(caller.unit, node)):
                    seen.add(caller)
                    pending.append(caller)
        return False

    def was_chosen(
        self, handle: Handle, others: Sequence[Atom], conditions: Sequence[Condition]
    ) -> bool | None:
        """Tell whether conditions repeat (True) or contradict (False) those that chose a handle."""
        here = self._merged(conditions)
        if not here:
            return None
        verdict = None
        for other in others:
            theirs = other.trail if isinstance(other, Handle) else ()
            # A trail is one of several ways. Without a rival's to compare, trust only its start.
            hops = (hop for hop in handle.trail if theirs or hop.as_client)
            own = self._on_trail(hop.site for hop in hops if hop not in theirs)
            rival = self._on_trail(hop.site for hop in theirs if hop not in handle.trail)
            for key, outcome in here.items():
                if own.get(key) != rival.get(key):
                    if own.get(key, not rival.get(key)) != outcome:
                        return False
                    verdict = True if key in own else verdict
        if not others:
            own = self._on_trail(hop.site for hop in handle.trail[:1])
            return True if any(own.get(key) == outcome for key, outcome in here.items()) else None
        return verdict

    def _on_trail(self, sites: Iterable[Site]) -> Claims:
        return self._merged([condition for site in sites for condition in self.conditions.at(site)])

    def _merged(self, conditions: Sequence[Condition]) -> Claims:
        merged: Claims = {}
        for condition in reversed(conditions):  # the first one to speak wins
            merged.update(self.claims(condition))
        return merged

    def claims(self, condition: Condition) -> Claims:
        if condition not in self._claims:
            self._claims[condition] = dict(self._claims_of(condition.test, condition.outcome, 0))
        return self._claims[condition]

    def _claims_of(self, site: Site, outcome: bool, depth: int) -> Iterator[tuple[str, bool]]:
        unit, node = site

        def inner(part: nodes.Node, way: bool) -> Iterator[tuple[str, bool]]:
            return self._claims_of(Site(unit, part), way, depth)

        if isinstance(node, nodes.UnaryOp) and node.op == "not":
            yield from inner(node.operand, not outcome)
        elif isinstance(node, nodes.Call) and last_name(node.func) == "bool" and node.args:
            yield from inner(node.args[0].value, outcome)
        elif isinstance(node, nodes.NamedExpr):
            yield from (*inner(node.target, outcome), *inner(node.value, outcome))
        elif isinstance(node, nodes.Case):
            subject = getattr(unit.parents[node], "subject", node)
            for value in node.values[:1]:
                yield f"{_spelling(Site(unit, subject))}=={_spelling(Site(unit, value))}", outcome
        elif isinstance(node, nodes.Compare) and len(node.ops) == 1:
            op, right = node.ops[0], node.comparators[0]
            outcome, op = outcome != (op in NEGATIONS), NEGATIONS.get(op, op)
            if isinstance(right, nodes.Constant) and (right.value is None or is_flag(right)):
                yield from inner(node.left, outcome == bool(right.value))
            else:
                sides = (_spelling(Site(unit, side)) for side in (node.left, right))
                yield ("==" if op == "is" else op).join(sides), outcome
        elif not isinstance(node, nodes.Constant) and not self.conditions.is_object(site):
            yield _spelling(site), outcome
            if isinstance(node, nodes.BoolOp) and outcome == (node.op == "and"):
                yield from (*inner(node.left, outcome), *inner(node.right, outcome))
            sources = self.conditions.sources(site) if depth < _DEEPEST_ALIAS else []
            if len(sources) == 1:
                yield from self._claims_of(sources[0], outcome, depth + 1)

    def _parts_of(self, test: Site) -> list[Site]:
        """Return every node of a test, and of the flags and predicates behind it."""
        if test not in self._parts:
            roots = [test]
            if isinstance(test.node, nodes.Case):
                subject = getattr(test.unit.parents[test.node], "subject", test.node)
                roots = [Site(test.unit, node) for node in (subject, *test.node.values)]
            self._parts[test] = [
                Site(unit, part)
                for root in roots
                for unit, node in self.conditions.behind(root)
                for part in nodes.walk(node)
            ]
        return self._parts[test]

    def _tests_backend(self, test: Site, modes: set[str]) -> bool:
        for site in self._parts_of(test):
            node = site.node
            if (last_name(node) or getattr(node, "value", None)) in _BACKEND_NAMES:
                return True
            if is_flag(node) and self._is_in_fallback(site, {"NotImplementedError"}):
                return True
            if _is_compared(site) and self._mode_words(site) & modes:
                return True
        return False

    def _mode_words(self, site: Site) -> set[str]:
        """Read "cloud" out of a string, a constant that holds one, or `Mode.CLOUD`."""
        value = self.facts.value(*site)
        is_literal = isinstance(site.node, nodes.Constant) or last_name(site.node).isupper()
        texts = [str(atom.value) for atom in value if isinstance(atom, Const)] if is_literal else []
        if last_name(site.node).isupper() and isinstance(site.node, nodes.Attribute):
            texts.append(site.node.attr)
        words = [re.findall("[a-z]+", text.lower()) for text in texts]
        # "chroma-cloud" is a mode; "local-backup" is a name.
        return {
            "cloud" if "trychroma" in found else found[-1]
            for found in words
            if found and (set(found[:-1]) <= {"chroma", "chromadb"} or "trychroma" in found)
        }

    def _tests_version(self, test: Site) -> bool:
        return any(
            "version" in (name := last_name(site.node).lower())
            or name in ("hasattr", "getattr", "dir", "find_spec", "signature")
            or (is_flag(site.node) and self._is_in_fallback(site, _VERSION_ERRORS))
            for site in self._parts_of(test)
        )

    def _is_in_fallback(self, site: Site, errors: set[str]) -> bool:
        """Tell whether a site is in any part of a `try` that catches one of these errors."""
        for parent, _ in ancestors(site):
            if isinstance(parent, nodes.Try):
                types = (
                    Site(site.unit, handler.type) for handler in parent.handlers if handler.type
                )
                if any(handlers.caught_names(self.facts, caught) & errors for caught in types):
                    return True
        return False


def _is_compared(site: Site) -> bool:
    parent = site.unit.parents.get(site.node)
    if isinstance(parent, nodes.Sequence):
        return _is_compared(Site(site.unit, parent))
    if isinstance(parent, nodes.Arg):
        call = site.unit.parents[parent]
        return isinstance(call, nodes.Call) and last_name(call.func).endswith("with")
    return isinstance(parent, nodes.Compare | nodes.Case)


def _spelling(site: Site) -> str:
    """Spell `self._use_cloud`, `settings.USE_CLOUD` and `use_cloud` alike."""
    if name := last_name(site.node):
        return name.lower().lstrip("_")
    text = site.unit.text(site.node).lower().replace('"', "'")
    return re.sub(r"\s|\b(?:self|cls|os)\._*", "", text).replace("environ.get", "getenv")

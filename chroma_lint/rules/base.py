"""What a rule is, and what it is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from chroma_lint.findings import Fix, Severity
from chroma_lint.flow.facts import ApiCall, Facts
from chroma_lint.flow.guards import Guards
from chroma_lint.flow.values import Handle, Site, Value
from chroma_lint.flow.world import Unit
from chroma_lint.project.settings import Settings
from chroma_lint.project.target import Target
from chroma_lint.syntax import nodes


@dataclass
class Context:
    """One file, and everything known about the project around it."""

    unit: Unit
    facts: Facts
    guards: Guards
    settings: Settings
    target: Target
    _calls: list[ApiCall] = field(init=False)

    def __post_init__(self) -> None:
        self._calls = self.facts.calls(self.unit)

    def calls(self, *apis: str) -> list[ApiCall]:
        return [call for call in self._calls if call.api in apis]

    def value(self, node: nodes.Node) -> Value:
        return self.facts.value(self.unit, node)

    def site(self, node: nodes.Node) -> Site:
        return Site(self.unit, node)


class Report(NamedTuple):
    """A rule's part of a finding. The engine adds the code, and the record's help line."""

    span: tuple[int, int]
    message: str  # lower case and factual, with no advice
    record: str  # a slug
    fix: Fix | None = None
    severity: Severity | None = None  # the rule's, unless given
    raises: str | None = None
    help: str | None = None  # only where the record's line does not fit this case
    handle: Handle | None = None  # whose path from its constructor is shown
    fork_call: nodes.Call | None = None  # to be fixed with a guarded wrapper


class Rule(NamedTuple):
    code: str
    name: str
    summary: str
    check: Callable[[Context], Iterable[Report]]
    severity: Severity = "error"
    is_default: bool = True
    has_fix: bool = False

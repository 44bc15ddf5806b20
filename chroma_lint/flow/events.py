"""Records calls into Chroma for the rules, with their arguments bound to names."""

from collections.abc import Sequence

from chroma_lint.flow.values import NONE, UNKNOWN, Atom, Box, Const, Method, Value
from chroma_lint.flow.world import Event, Invocation, Passed


class Arguments:
    def __init__(self, call: Invocation, parameters: Sequence[str]) -> None:
        self.given: dict[str, Passed] = {
            **dict(zip(parameters, call.args, strict=False)),
            **call.keywords,
        }
        self.is_open = call.more_args is not None or call.more_keywords is not None

    def get(self, name: str, default: Value = NONE) -> Value:
        if name in self.given:
            return self.given[name].value or UNKNOWN
        return (*default, *UNKNOWN) if self.is_open else default

    def may_be_set(self, name: str) -> bool:
        return any(atom not in NONE for atom in self.get(name))

    def may_be_unset(self, name: str) -> bool:
        """An argument that is written out is taken to hold something, unless None gets there."""
        return any(isinstance(atom, Const) and not atom.value for atom in self.get(name))


def record(
    call: Invocation, api: str, arguments: Arguments, result: Value, method: Method | None = None
) -> Value:
    """Note a call, and return its result."""
    frame = call.frame
    receiver: Atom | None = method.receiver if method else None
    site = method.site if method else None
    frame.events[call.node, api, receiver] = Event(
        api, call.node, site, receiver, arguments.given, arguments.is_open, result
    )
    # A constant from a file that has not been read may be a mistake, or may choose the backend.
    relevance = frame.world.relevance
    take_up = relevance.consider if method else relevance.want
    pending, seen = call.values() if frame.world.is_survey else [], set()
    while pending:
        value = pending.pop()
        take_up(value)
        for box in value:
            if isinstance(box, Box) and box not in seen:
                seen.add(box)
                pending.append(box.every)
    frame.world.arguments |= seen
    return result

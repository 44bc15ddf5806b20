"""Turns calls, a framework's too, into the requests that Chroma gets, with named arguments."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from chroma_lint.flow.facts import ApiCall
from chroma_lint.flow.signatures import PARAMETERS
from chroma_lint.flow.values import Handle, Site
from chroma_lint.rules.arguments.data import DIRECT, Datum
from chroma_lint.rules.arguments.reading import Reader
from chroma_lint.rules.arguments.releases import Span
from chroma_lint.rules.arguments.wrappers import WRAPPERS, Wrapper
from chroma_lint.rules.base import Context
from chroma_lint.syntax import nodes

WRITES = ("add", "upsert", "update")
CREATIONS = ("create_collection", "get_or_create_collection")
OPENINGS = (*CREATIONS, "get_collection")

_OLD_CREATION = [
    (Span((0, 5, 4), (1, 1, 1)), "name configuration metadata embedding_function"),
    (Span(last=(0, 5, 3)), "name metadata embedding_function"),
]
# The order of positional parameters, where a release differs from the newest.
_OLD_ORDERS = {
    "Client.create_collection": _OLD_CREATION,
    "Client.get_or_create_collection": _OLD_CREATION,
    "Client.get_collection": [(Span((0, 4, 16), (0, 5, 17)), "name id embedding_function")],
    "Collection.query": [
        (Span(last=(0, 4, 15)), "query_embeddings query_texts n_results where where_document"),
        (
            Span((0, 4, 16), (1, 0, 7)),
            "query_embeddings query_texts query_images query_uris n_results where where_document"
            " include",
        ),
    ],
}


@dataclass(eq=False)
class Request:
    context: Context
    call: ApiCall
    method: str  # of a client or a collection
    wrapper: Wrapper | None
    _read: dict[str, Datum | None] = field(default_factory=dict)

    def get(self, name: str) -> Datum | None:
        """Return an argument by Chroma's name for it, or None if none is seen."""
        if name not in self._read:
            self._read[name] = self._passed_on(name) if self.wrapper else self.own(name)
        return self._read[name]

    def given(self, name: str) -> Datum | None:
        """Like `get`, where None stands for the default."""
        datum = self.get(name)
        return None if datum is None or datum.type == "None" else datum

    def lacks(self, *names: str) -> bool:
        """Tell that none of these arguments can be there."""
        return not self.call.is_open and not any(map(self.given, names))

    @property
    def deployments(self) -> set[str]:
        """Return where it may run. A framework's constructor has only the store that it returns."""
        atoms = (atom for _, event in self.call.uses for atom in (event.receiver, *event.result))
        return {atom.deployment for atom in atoms if isinstance(atom, Handle)}

    def opening(self) -> "Request | None":
        """Return the one call on a client that gave the collection which receives this request."""
        sites = {handle.made for handle in self.call.receivers}
        call = self.context.facts.call_at(sites.pop()) if len(sites) == 1 else None
        owner, _, method = call.api.partition(".") if call else ("", "", "")
        if call is None or self.wrapper or owner != "Client" or method not in OPENINGS:
            return None
        return Request(self.context, call, method, None)

    def label(self, name: str) -> str:
        """Quote a parameter as the caller knows it."""
        spelt = self.wrapper.names.get(name, name) if self.wrapper else name
        return f"`{spelt.rpartition('.')[2]}`"

    def _passed_on(self, name: str) -> Datum | None:
        assert self.wrapper is not None
        if name not in self.wrapper.names:
            return None
        outer, _, key = self.wrapper.names[name].partition(".")
        datum = self.own(outer)
        return datum.get(key) if datum and key else datum

    def own(self, name: str) -> Datum | None:
        """Return an argument by the name that the called function has for it."""
        call, reader = self.call, Reader(self.context.facts, self.context.guards)
        args = call.node.args if isinstance(call.node, nodes.Call) else []
        order = self._order()
        if order is not None and name in order and self._is_written_out():
            leading = args[: order.index(name) + 1]
            if len(leading) > order.index(name) and not any(a.keyword or a.star for a in leading):
                return reader.read(Site(call.unit, leading[-1].value), DIRECT)
        passed = call.argument(name)
        if passed is None:
            return None
        if passed.node is not None:
            is_misplaced = order is not None and not passed.node.keyword
            if is_misplaced:
                return None if self._is_written_out() else Datum()
            return reader.read(Site(call.unit, passed.node.value), DIRECT)
        for arg in args:
            if arg.star == "**":
                held = reader.read(Site(call.unit, arg.value), DIRECT).get(name)
                if held is not None:
                    return held
        if order is not None and any(arg.star == "*" for arg in args):
            return Datum()
        return reader.read_value(passed.value, call.site, DIRECT)

    def _is_written_out(self) -> bool:
        return self.call.is_direct or self.call.method is None

    def _order(self) -> list[str] | None:
        """Return the positional parameters, unless the analysis has them right already."""
        if self.wrapper:
            return self.wrapper.order.split() or None
        orders = _OLD_ORDERS.get(self.call.api, [])
        version = self.context.target.version
        return next((order.split() for span, order in orders if span.has(version)), None)


def requests(context: Context, *methods: str) -> Iterator[Request]:
    for call in context.calls(*_apis(methods)):
        wrapper = WRAPPERS.get(call.api)
        for one in wrapper or [None]:
            request = Request(context, call, one.method if one else call.api.split(".")[1], one)
            is_ignored = one is not None and one.unless and not _is_unset(request, one.unless)
            if request.method in methods and not is_ignored:
                yield request


def _is_unset(request: Request, name: str) -> bool:
    datum = request.own(name)
    return not request.call.is_open and (datum is None or datum.type == "None")


@cache
def _apis(methods: tuple[str, ...]) -> list[str]:
    direct = [api for api in PARAMETERS if api.startswith(("Client.", "Collection."))]
    return [api for api in direct if api.split(".")[1] in methods] + [
        api for api, ways in WRAPPERS.items() if any(way.method in methods for way in ways)
    ]

"""Describes each call that builds a client, chromadb's own or a framework's, in the same terms."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from chroma_lint.flow.facts import ApiCall, Facts
from chroma_lint.flow.values import (
    NONE,
    UNKNOWN,
    Atom,
    Box,
    Const,
    Handle,
    Product,
    Site,
    Value,
    constant,
    decided,
    union,
)
from chroma_lint.flow.world import Event, Passed
from chroma_lint.rules.base import Context
from chroma_lint.syntax import nodes

DEFAULT_PATH = "./chroma"

# "settings" is `chromadb.Client`, which leaves the choice to `Settings`. "given" wraps a client.
Mode = Literal["persistent", "memory", "settings", "http", "given", "unknown"]


class Parameters(NamedTuple):
    path: str = ""
    settings: str = "settings"
    client: str = ""


_LANGCHAIN = Parameters("persist_directory", "client_settings", "client")
CONSTRUCTORS = {
    **dict.fromkeys(["chromadb.PersistentClient", "chromadb.RustClient"], Parameters("path")),
    **dict.fromkeys(["chromadb.Client", "chromadb.EphemeralClient"], Parameters()),
    **dict.fromkeys(["chromadb.HttpClient", "chromadb.AsyncHttpClient"], Parameters()),
    **{
        f"{package}.{method}": _LANGCHAIN
        for package in ("langchain_chroma", "langchain_community")
        for method in ("__init__", "from_texts", "from_documents", "afrom_texts", "afrom_documents")
    },
    "llama_index.__init__": Parameters("persist_dir", "", "chroma_collection"),
    "llama_index.from_params": Parameters("persist_dir", ""),
    "haystack.__init__": Parameters("persist_path", "client_settings"),
}
_FIXED_MODES: dict[str, Mode] = {
    "chromadb.Client": "settings",
    "chromadb.EphemeralClient": "memory",
    "chromadb.PersistentClient": "persistent",
    "chromadb.HttpClient": "http",
    "chromadb.AsyncHttpClient": "http",
}


class Options(NamedTuple):
    """The fields of a `Settings` that the code gives."""

    fields: dict[str, Passed]
    is_open: bool = False  # it may have others
    made: Site | None = None  # the `Settings(...)`

    def lacks(self, name: str) -> bool:
        return name not in self.fields and not self.is_open

    def constant(self, name: str) -> Const | None:
        return constant(self.fields[name].value) if name in self.fields else None


class Opening(NamedTuple):
    """One constructor in one calling context."""

    event: Event
    mode: Mode
    path: Passed | None
    options: Options

    @property
    def parameters(self) -> Parameters:
        return CONSTRUCTORS[self.event.api]

    @property
    def is_embedded(self) -> bool:
        handles = self.event.result
        return self.mode in ("persistent", "memory", "settings") and all(
            isinstance(atom, Handle) and atom.deployment in ("rust", "segment") for atom in handles
        )

    @property
    def is_persistent(self) -> bool | None:
        """Tell whether an embedded client writes to disk; None when that is not known."""
        if not self.is_embedded:
            return None
        if self.mode != "settings":
            return self.mode == "persistent"
        given = self.options.fields.get("is_persistent")
        return decided(given.value) if given else None if self.options.is_open else False

    @property
    def folder(self) -> Passed | None:
        """Return where a persistent client writes; None stands for the default."""
        given = self.path or (Passed(UNKNOWN) if self.event.is_open else None)
        if given or self.mode != "settings":
            return given
        fallback = Passed(UNKNOWN) if self.options.is_open else None
        return self.options.fields.get("persist_directory", fallback)


def openings(context: Context) -> Iterator[tuple[ApiCall, Opening]]:
    for call in context.calls(*CONSTRUCTORS):
        for use in call.uses:
            yield call, opening(context.facts, use.event)


def openings_of(facts: Facts, atom: Atom) -> list[Opening]:
    """Return the ways in which the client behind a handle may have been built."""
    call = facts.call_at(atom.origin) if isinstance(atom, Handle) else None
    uses = call.uses if call and call.api in CONSTRUCTORS else []
    return [opening(facts, use.event) for use in uses]


def is_in_memory(facts: Facts, value: Value) -> bool:
    """Tell whether every alternative is a handle whose client was left, or put, in memory."""
    found = [openings_of(facts, atom) for atom in value]
    return bool(found) and all(
        ways and all(way.is_persistent is False for way in ways) for ways in found
    )


def opening(facts: Facts, event: Event) -> Opening:
    parameters = CONSTRUCTORS[event.api]
    settings = given(event, parameters.settings)
    options = _options(facts, settings.value if settings else NONE)
    if event.is_open and settings is None:
        options = options._replace(is_open=True)
    return Opening(event, _mode(event, parameters), given(event, parameters.path), options)


def given(event: Event, name: str) -> Passed | None:
    passed = event.arguments.get(name)
    return passed if passed and passed.value != NONE else None


def is_set(passed: Passed) -> bool:
    """An argument that is written out is taken to hold something, unless None gets there."""
    return not any(isinstance(atom, Const) and not atom.value for atom in passed.value)


def _mode(event: Event, parameters: Parameters) -> Mode:
    if event.api in _FIXED_MODES:
        return _FIXED_MODES[event.api]
    client, path = given(event, parameters.client), given(event, parameters.path)
    host = given(event, "host")
    if client and is_set(client):
        return "given"
    is_unsure = any(passed and not is_set(passed) for passed in (client, path, host))
    if is_unsure or event.is_open or given(event, "chroma_cloud_api_key"):
        return "unknown"
    if event.api == "llama_index.__init__":
        return "http"
    if event.api.startswith("langchain_community"):
        return "persistent" if path and not given(event, parameters.settings) else "settings"
    if path:
        return "unknown" if host and event.api != "llama_index.from_params" else "persistent"
    if host and (event.api.startswith("langchain") or given(event, "port")):
        return "http"
    if event.api == "llama_index.from_params":
        return "unknown"  # it raises
    return "memory" if event.api == "chromadb.RustClient" else "settings"


def _options(facts: Facts, value: Value) -> Options:
    atom = value[0] if len(value) == 1 else None
    if atom in NONE:
        return Options({})
    if isinstance(atom, Box) and atom.kind == "dict" and not atom.is_changed:  # Haystack's
        return Options({str(key): Passed(held) for key, held in atom.slots.items()}, atom.is_open)
    if isinstance(atom, Product) and atom.api == "chromadb.Settings" and not atom.path:
        return read_settings(facts, atom)
    return Options({}, is_open=True)


def read_settings(facts: Facts, settings: Product) -> Options:
    event = settings.frame.events.get((settings.site.node, settings.api, None))
    if event is None:
        return Options({}, is_open=True)
    fields = dict(event.arguments)
    mentions = settings.frame.scope.mentions
    is_open = event.is_open or "setattr" in mentions
    for name in facts.changed_fields(settings):
        if not isinstance(name, Const):
            return Options({}, is_open=True, made=settings.site)
        field = str(name.value)
        value = facts.world.cells.get((settings, field)) or UNKNOWN
        is_conditional = (settings, field, "conditional") in facts.world.cells
        if field in fields or is_conditional:
            value = union(value, fields[field].value if field in fields else UNKNOWN)
        fields[field] = Passed(value)
    # A branch that sets it may be dead for the callers in sight, and live for a library's users.
    if "is_persistent" in settings.site.unit.module.attributes and "is_persistent" in mentions:
        fields.setdefault("is_persistent", Passed(UNKNOWN))
    return Options(fields, is_open, settings.site)


def sharers(facts: Facts, options: Options) -> list[ApiCall]:
    """Return the constructors that are given one `Settings`. Each of them writes to it."""
    return _sharers(facts).get(options.made, []) if options.made else []


@lru_cache(maxsize=1)
def _sharers(facts: Facts) -> dict[Site, list[ApiCall]]:
    found: dict[Site, list[ApiCall]] = {}
    for call in facts.all_calls():
        passed = call.argument("settings") or call.argument("client_settings")
        for site in {a.site for a in (passed.value if passed else ()) if isinstance(a, Product)}:
            found.setdefault(site, []).append(call)
    return found


def field_span(call: ApiCall, options: Options, name: str) -> tuple[int, int]:
    """Return a field where it is written inside the call, and else the call's name."""
    node = inline_field(call, options, name)
    return (node.start, node.end) if node else call.name_span


def inline_field(call: ApiCall, options: Options, name: str) -> nodes.Arg | None:
    node = options.fields[name].node if name in options.fields else None
    is_here = options.made is not None and options.made.unit is call.unit
    return node if node and is_here and call.node.start <= node.start < call.node.end else None

"""Names and groups the records, for the indexes and the navigation."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import TypeVar

from chroma_lint.kb.models import Backend, Deployment, Message, Observation, Record, Topic

Seen = TypeVar("Seen", bound=Observation)

TOPICS: dict[Topic, str] = {
    "installation": "Installation",
    "clients": "Clients and stores",
    "server": "Servers",
    "collections": "Collections",
    "embedding-functions": "Embedding functions",
    "writing": "Writing records",
    "filters": "Filters",
    "results": "Reading results",
    "indexes": "Indexes and schemas",
    "cloud-only": "Cloud-only features",
    "upgrading": "Upgrading",
    "linter": "The linter",
}
BACKENDS: dict[Backend, tuple[str, str]] = {
    "rust": ("Embedded", "`PersistentClient`, `EphemeralClient` and `Client`, from chromadb 1.0."),
    "segment": ("SegmentAPI", "The embedded engine before 1.0. Since then it is opt-in."),
    "server": ("Single-node server", "`HttpClient` or `AsyncHttpClient`, with `chroma run`."),
    "cloud": ("Chroma Cloud", "`CloudClient`. Nothing here was run on Cloud."),
    "client": ("Any backend", "These do not depend on where the data is."),
}
DEPLOYMENTS: dict[Deployment, str] = {
    "embedded": "Embedded",
    "segment": "SegmentAPI",
    "server": "Single-node server",
    "cloud": "Cloud",
}
SEVERITIES = {"error": "Stops the program", "warning": "Wrong result", "info": "Harmless"}
RULE_FAMILIES = {
    "CHR0": "Cloud-only features",
    "CHR1": "Clients and persistence",
    "CHR2": "chromadb versions",
    "CHR3": "Rejected arguments",
    "CHR4": "Wrong results",
    "CHR9": "The linter",
}


def by_topic(records: Collection[Record]) -> dict[Topic, list[Record]]:
    groups: dict[Topic, list[Record]] = {topic: [] for topic in TOPICS}
    for record in records:
        groups[record.topic].append(record)
    return {topic: group for topic, group in groups.items() if group}


def by_backend(records: Collection[Record]) -> dict[Backend, list[Record]]:
    return {
        backend: [r for r in records if any(seen.backend == backend for seen in r.observations)]
        for backend in BACKENDS
    }


def by_exception(records: Iterable[Record]) -> dict[str, list[tuple[Record, Message | None]]]:
    """Each class's records, with the first message of each. The key "" is for no exception."""
    groups: dict[str, list[tuple[Record, Message | None]]] = defaultdict(list)
    for record in records:
        firsts: dict[str, Message | None] = {}
        for message in record.messages:
            firsts.setdefault(message.exception_class or "", message)
        for symptom in record.symptoms:
            firsts.setdefault(symptom.raises or "", None)
        for name, first in firsts.items():
            groups[name].append((record, first))
    order = sorted(groups, key=lambda name: (not name, name.rpartition(".")[2], name))
    return {name: groups[name] for name in order}


def on_each_backend(observations: Collection[Seen]) -> dict[Backend, list[Seen]]:
    groups = {name: [seen for seen in observations if seen.backend == name] for name in BACKENDS}
    return {backend: group for backend, group in groups.items() if group}


def last_line(message: Message) -> str:
    """The message as a traceback ends with it."""
    return ": ".join(filter(None, [message.exception_class, message.example]))

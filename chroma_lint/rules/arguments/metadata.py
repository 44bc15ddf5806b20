"""Metadata is a flat, non-empty dict of plain values under string keys."""

from chroma_lint.flow.values import Instance
from chroma_lint.rules.arguments import classes, repairs
from chroma_lint.rules.arguments.data import SCALARS, Datum
from chroma_lint.rules.arguments.problems import Problem, Problems, for_each_option, reports
from chroma_lint.rules.arguments.releases import (
    ALWAYS,
    ALWAYS_BUT_SEGMENT,
    BEFORE_LISTS,
    Span,
)
from chroma_lint.rules.arguments.requests import CREATIONS, WRITES, Request
from chroma_lint.rules.base import Rule

_NOT_A_DICT = "metadata-not-a-dict"
_RESERVED_PREFIXES = Span((1, 1, 0), needs_rust=True)
_BEFORE_NONE_DELETES = Span(last=(1, 0, 8))


def _check(request: Request) -> Problems:
    if request.method in WRITES:
        yield from _metadatas(request, request.given("metadatas"))
    else:
        yield from _metadata(request, request.given("metadata"))


@for_each_option
def _metadatas(request: Request, datum: Datum) -> Problems:
    if datum.type == "list":
        for item in datum.items:
            yield from _metadata(request, item)
    elif request.wrapper:
        return  # LangChain takes any sequence
    elif datum.is_not("dict", "None"):
        message = f"`metadatas` is {datum.kind}, not a list of dicts"
        yield Problem(datum, _NOT_A_DICT, message, fix=repairs.as_list(datum))
    else:
        yield from _metadata(request, datum)


@for_each_option
def _metadata(request: Request, datum: Datum) -> Problems:
    if request.wrapper and request.method in WRITES and not datum.truth:
        return  # LangChain writes such records without metadata
    if datum.is_not("dict", "None"):
        yield Problem(datum, _NOT_A_DICT, f"metadata is {datum.kind}, not a dict")
    elif datum.length == 0:
        fix = repairs.replaced(datum, "None", "pass `None`")
        yield Problem(datum, "metadata-empty", "metadata is an empty dict", fix=fix)
    for key, value in datum.entries:
        yield from _key(request, key)
        yield from _value(request, value, datum, f"the value of {key}" if key.text else "a value")


@for_each_option
def _key(request: Request, key: Datum) -> Problems:
    record = "metadata-key-invalid"
    if key.is_not("str"):
        yield Problem(key, record, f"a metadata key is {key.kind}, not a str")
    elif key.text == "chroma:document":
        last = (0, 6, 3) if request.method in CREATIONS else None
        yield Problem(key, record, f"metadata has the reserved key {key}", Span((0, 4, 23), last))
    elif key.text == "":
        yield Problem(key, record, "a metadata key is empty", _RESERVED_PREFIXES)
    elif key.pieces and (key.pieces[0] or "").startswith(("#", "$")):
        message = f"a metadata key starts with `{str(key.pieces[0])[0]}`"
        yield Problem(key, record, message, _RESERVED_PREFIXES)


@for_each_option
def _value(request: Request, datum: Datum, metadata: Datum, subject: str) -> Problems:
    subject += " in metadata"
    if datum.type == "None":
        is_new = request.method in ("add", *CREATIONS)
        # Elsewhere None deletes the key on later releases, so leaving it out is another thing.
        can_go = is_new and (metadata.length or 0) > 1
        can_go &= sum(value.type != "None" for _, value in metadata.entries) > 0
        fix = repairs.without(metadata, datum, "leave the key out") if can_go else None
        releases = ALWAYS_BUT_SEGMENT if is_new else _BEFORE_NONE_DELETES
        yield Problem(datum, "metadata-none-value", f"{subject} is None", releases, fix)
    elif datum.type == "dict":
        is_known = datum.length is not None and all(key.is_constant for key, _ in datum.entries)
        tag = datum.get("#type")
        may_be_sparse = tag.text in (None, "sparse_vector") if tag else False
        may_be_sparse |= not (is_known or datum.entries)
        if not may_be_sparse:
            yield Problem(datum, "metadata-nested-dict", f"{subject} is a dict")
    elif datum.type == "list":
        yield from _list(request, datum, subject)
    elif datum.is_not(*SCALARS):
        yield Problem(datum, "metadata-value-unsupported", f"{subject} is {datum.kind}")
    elif isinstance(datum.atom, Instance) and (cls := classes.plain_class(request, datum.atom)):
        yield Problem(datum, "metadata-value-unsupported", f"{subject} is a `{cls.name}`")


def _list(request: Request, datum: Datum, subject: str) -> Problems:
    record = "metadata-list-invalid"
    types = list(dict.fromkeys(item.type for item in datum.items if item.type))
    if BEFORE_LISTS.has(request.context.target.version):
        yield Problem(datum, "metadata-list-value", f"{subject} is a list", BEFORE_LISTS)
    elif datum.length == 0:
        yield Problem(datum, record, f"{subject} is an empty list")
    elif odd := next((item for item in datum.items if item.is_not(*SCALARS)), None):
        yield Problem(odd, record, f"{subject} is a list that holds {odd.kind}")
    elif len(types) > 1:
        message = f"{subject} is a list that mixes {' and '.join(types)}"
        yield Problem(datum, record, message, ALWAYS, others=datum.items)
    elif request.method not in WRITES and request.deployments & {"rust", "server"}:
        message = f"{subject} is a list, which a local collection's own metadata cannot hold"
        help_line = "store the list as a JSON string"
        yield Problem(datum, record, message, ALWAYS_BUT_SEGMENT, help=help_line)


RULE = Rule(
    "CHR330",
    "invalid-metadata",
    "metadata that is empty, or has a key or value that Chroma cannot store",
    reports(_check, *WRITES, *CREATIONS, "modify"),
    has_fix=True,
)

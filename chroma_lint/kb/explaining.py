"""Answers `explain`: from a name or a pasted text to records."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from chroma_lint.errors import did_you_mean
from chroma_lint.kb.errlookup import message_ids
from chroma_lint.kb.frames import Frame, failing_line
from chroma_lint.kb.matching import Hit, doubt, find_hits
from chroma_lint.kb.models import Record
from chroma_lint.kb.tracebacks import Passage

SUGGESTIONS = 3
_QUOTED = 300  # characters of the user's text that are quoted back or compared


@dataclass(frozen=True)
class Match:
    record: Record
    exact: bool
    quoted: str | None = None
    """The message as it stands in the text. None if the record was named or only suggested."""
    frame: Frame | None = None
    """The user's own failing line."""
    doubt: str | None = None
    """Why a message that fits the record's pattern is not a sure match."""


@dataclass(frozen=True)
class Explanation:
    matches: list[Match] = field(default_factory=list)
    """Best first: either all exact or all suggestions."""
    note: str | None = None

    @property
    def sure(self) -> bool:
        return bool(self.matches) and self.matches[0].exact


def explain(text: str, records: Mapping[str, Record]) -> Explanation:
    published = [record for record in records.values() if record.status == "published"]
    name = text.strip().lower() if len(text) < 200 else ""
    if named := _named(name, published):
        return Explanation([Match(record, exact=True) for record in named])
    if re.fullmatch(r"chr[0-9]+", name):
        codes = {code for record in published for code in record.rules}
        suggestion = did_you_mean(name.upper(), sorted(codes))
        return Explanation(note=f"There is no rule {name.upper()}{suggestion or '.'}")

    hits, passages = find_hits(text, published)
    last = next((passage for passage in reversed(passages) if passage.message_end), None)
    if sure := [hit for hit in hits if doubt(hit) is None]:
        note = None
        if last and not any(_is_in_chain(hit, last) for hit in sure):
            note = f"The last exception in the text has no record: {_message(last)}"
        return Explanation([_match(hit) for hit in sure], note)

    from chroma_lint.kb.nearest import nearest_records  # rapidfuzz is slow to import

    query = _message(last) if last else passages[-1].text[-_QUOTED:]
    matches = {hit.record.slug: _match(hit) for hit in hits}
    for record in nearest_records(query, published):
        matches.setdefault(record.slug, Match(record, exact=False))
    return Explanation(list(matches.values())[:SUGGESTIONS])


def _named(name: str, records: list[Record]) -> list[Record]:
    is_id = re.fullmatch(r"[0-9a-f]{16}", name)
    return [
        record
        for record in records
        if name == record.slug
        or name.upper() in record.rules
        or (is_id and name in message_ids(record))
    ]


def _is_in_chain(hit: Hit, last: Passage) -> bool:
    return hit.passage == last or hit.passage.text[hit.start : hit.end] in last.causes


def _match(hit: Hit) -> Match:
    reason = doubt(hit)
    if not hit.raised:
        return Match(hit.record, not reason, hit.passage.text[hit.start : hit.end], doubt=reason)
    quoted = _message(hit.passage, at_least=hit.end)
    return Match(hit.record, not reason, quoted, failing_line(hit.passage.frames), reason)


def _message(passage: Passage, at_least: int = 0) -> str:
    start = max(passage.text.find(passage.exception_class), 0)  # past any log prefix
    message = passage.text[start : max(passage.message_end, at_least)]
    return message if len(message) <= _QUOTED else message[:_QUOTED] + "..."

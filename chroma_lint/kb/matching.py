"""Decides which records a text surely matches. site/docs/explain.md states the rules.

The site's paste box mirrors `doubt` and the order of `find_hits`, from `browser_rules()`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from chroma_lint.kb import tracebacks
from chroma_lint.kb.models import Message, Record
from chroma_lint.kb.tracebacks import Passage

SYNTAX = {
    # Not "chromatic", nor audio code such as chroma_stft.
    "chroma": r"[Cc]hroma(?:-?db|DB|[A-Z]|_client|_collection|(?![A-Za-z_]))|CHROMA_",
    "package": r"(?:site|dist)-packages[/\\]{1,2}([A-Za-z0-9_]{1,100})",
}
_CHROMA = re.compile(SYNTAX["chroma"])
_PACKAGE = re.compile(SYNTAX["package"])
_PLAIN_START = re.compile(r"(?:(?:[^\\.()[\]{}|?]|\\.)(?![?{]))*")

NEARBY = 200
"""Outside a traceback, evidence must stand within this many characters of the message."""
MAX_TRIES = 2_000
"""For each message, only this many of the last places where its first words stand are tried."""
MAX_WRAPPED = 100_000
"""A longer text was not copied from a screen, so its lines are not wrapped."""


class Hit(NamedTuple):
    record: Record
    message: Message
    passage: Passage
    start: int
    end: int

    @property
    def raised(self) -> bool:
        """It is the message of a traceback, and not a line of a log."""
        return self.start < self.passage.message_end


def doubt(hit: Hit) -> str | None:
    """Say why this hit may not be Chroma's error. None means that it surely is."""
    message, passage = hit.message, hit.passage
    if hit.raised:
        before = passage.text[: hit.start][-NEARBY:]
        context = passage.frames + passage.text[: max(hit.end, passage.message_end)][:2000]
    else:
        before = passage.text[max(hit.start - NEARBY, 0) : hit.start]
        context = before + passage.text[hit.start : hit.end + NEARBY]
    names_chroma = _CHROMA.search(context) is not None
    *modules, class_name = (message.exception_class or "").split(".")

    if hit.raised and not names_chroma:
        # Frames of a web framework or test runner come first, so only the last frame counts.
        packages = _PACKAGE.findall(_last_frame(passage.frames))
        if packages and packages[-1] not in modules:
            return f"it was raised in the package {packages[-1]}"
    if not message.generic:
        return None
    if hit.raised and class_name not in before + passage.exception_class:
        return f"Chroma raises it as {class_name}"
    if any(_one_quote(clue) in _one_quote(context) for clue in message.clues):
        return None
    if hit.raised and message.clues:
        return "other code raises it too, and these frames do not show that cause"
    return None if names_chroma else "other code raises it too, and nothing here names Chroma"


def _last_frame(frames: str) -> str:
    """The path of the last file that the frames name."""
    end = max(frames.rfind(ending) for ending in ('.py"', ".py:", ".py in"))
    return frames[frames.rfind("\n", 0, end) + 1 : end] if end > 0 else ""


def _one_quote(text: str) -> str:
    return text.replace("'", '"')


def find_hits(text: str, records: Iterable[Record]) -> tuple[list[Hit], list[Passage]]:
    """Return each record's best hit, best first, and the passages that were searched."""
    records = list(records)
    hits, passages = _search(text, records)
    if len(text) <= MAX_WRAPPED and all(map(doubt, hits)):
        again, unwrapped = _search(tracebacks.unwrap(text), records)
        # A hit in doubt stays in doubt: joining lines can hide the frames that told against it.
        if not hits and again:
            return again, unwrapped
    return hits, passages


def _search(text: str, records: list[Record]) -> tuple[list[Hit], list[Passage]]:
    # A log repeats itself: keep the last of each passage.
    passages = list(dict.fromkeys(reversed(list(tracebacks.passages(tracebacks.clean(text))))))
    passages.reverse()
    haystack = _Haystack(passages)
    ranked = []
    for record in records:
        best = None
        for message in record.messages:
            for place, hit in haystack.hits(record, message):
                sure = doubt(hit) is None
                named = (message.exception_class or "").rpartition(".")[2]
                same_class = hit.passage.exception_class.rpartition(".")[2] == named
                rank = (sure, record.severity != "info", hit.raised, place, same_class)
                if best is None or rank > best[0]:
                    best = (rank, hit)
                if sure and (hit.raised or not haystack.has_raised(message)):
                    break
        if best:
            ranked.append(best)
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [hit for _, hit in ranked], passages


class _Haystack:
    """All passages as one string, so that hundreds of patterns cross a long log quickly."""

    def __init__(self, passages: list[Passage]) -> None:
        self._passages = passages
        self._text = "\n".join(passage.text for passage in passages)
        self._starts = [0, *accumulate(len(passage.text) + 1 for passage in passages)]
        self._words = set(self._text.split())
        self._raised = "\n".join({p.text[: p.message_end + NEARBY] for p in passages if p.frames})

    def has_raised(self, message: Message) -> bool:
        return _plain_start(message.pattern) in self._raised

    def hits(self, record: Record, message: Message) -> Iterator[tuple[int, Hit]]:
        """Yield the message's hits and their places, last first."""
        opening = _plain_start(message.pattern)
        if not self._words.issuperset(opening.split(" ")[1:-1]):
            return
        pattern = re.compile(message.pattern)
        place = len(self._text)
        for _ in range(MAX_TRIES):
            place = self._text.rfind(opening, 0, place + len(opening) - 1)
            if place < 0:
                return
            index = bisect_right(self._starts, place) - 1
            passage = self._passages[index]
            if found := pattern.match(passage.text, place - self._starts[index]):
                yield place, Hit(record, message, passage, *found.span())


def _plain_start(pattern: str) -> str:
    """The text that every match of the pattern starts with."""
    plain = _PLAIN_START.match(pattern)
    return re.sub(r"\\(.)", r"\1", plain[0]) if plain else ""


def browser_rules(records: Mapping[str, Record]) -> dict[str, Any]:
    """What a port of this module to JavaScript needs, as JSON data."""
    return {
        "syntax": {**tracebacks.SYNTAX, **SYNTAX},
        "nearby": NEARBY,
        "maxWrapped": MAX_WRAPPED,
        "records": [
            {
                "slug": record.slug,
                "title": record.title,
                "severity": record.severity,
                "rules": record.rules,
                "messages": [
                    message.model_dump(
                        by_alias=True,
                        include={"pattern", "exception_class", "generic", "clues", "errlookup_id"},
                    )
                    for message in record.messages
                ],
            }
            for record in records.values()
        ],
    }

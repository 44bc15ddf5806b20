"""Decides which records a text surely matches. site/docs/explain.md states the rules.

The site's paste box mirrors `doubt` and the order of `find_hits`, from `browser_rules()`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from chroma_lint.kb import tracebacks
from chroma_lint.kb.errlookup import message_ids
from chroma_lint.kb.models import Message, Record
from chroma_lint.kb.tracebacks import Passage

SYNTAX = {
    # Not "chromatic", nor audio code such as chroma_stft.
    "chroma": r"[Cc]hroma(?:-?db|DB|[A-Z]|_client|_collection|(?![A-Za-z_]))|CHROMA_",
    # Stronger: code of Chroma or of an integration. A project's folder may have any name.
    "chromaCode": r"chromadb[./\\]|packages[/\\][A-Za-z0-9_/\\]{0,200}chroma",
    "framePackage": r"(?:site|dist)-packages/([A-Za-z0-9_]{1,100})",
    "classPackage": r"(?:^| )([a-z_][a-z0-9_]{0,60})\.[A-Za-z0-9_.]{1,100}(?:Error|Exception): $",
}
_RE = {name: re.compile(source) for name, source in SYNTAX.items()}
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

    @property
    def before(self) -> str:
        return self.passage.text[max(self.start - NEARBY, 0) : self.start]

    @property
    def context(self) -> str:
        """Where evidence is looked for."""
        text = self.passage.text
        if self.raised:
            return self.passage.frames + text[: min(max(self.end, self.passage.message_end), 2000)]
        return self.before + text[self.start : self.end + NEARBY]

    @property
    def has_clue(self) -> bool:
        if not self.message.clues:
            return False
        evidence = _uniform((self.passage.causes if self.raised else "") + self.context)
        return any(_uniform(clue) in evidence for clue in self.message.clues)


def doubt(hit: Hit) -> str | None:
    """Say why this hit may not be Chroma's error. None means that it surely is."""
    message = hit.message
    *modules, class_name = (message.exception_class or "").split(".")
    # Frames of a web framework or test runner come first, so only the last frame counts.
    last_file = _last_file(hit.passage.frames) if hit.raised else ""

    packages = _RE["framePackage"].findall(last_file) + _RE["classPackage"].findall(hit.before)
    foreign = [package for package in packages if package not in modules]
    if foreign and not _RE["chromaCode"].search(hit.context):
        return f"it comes from the package {foreign[0]}"
    if not message.generic:
        return None
    if hit.raised and class_name not in hit.before + hit.passage.exception_class:
        return f"Chroma raises it as {class_name}"
    if hit.has_clue or (message.source and last_file.endswith(message.source.file)):
        return None
    if hit.raised and message.clues:
        return "other code raises it too, and these frames do not show that cause"
    if not _RE["chroma"].search(hit.context):
        return "other code raises it too, and nothing here names Chroma"
    return None


def _last_file(frames: str) -> str:
    """The last line of the frames that names a file, up to the end of the name."""
    end = max(frames.rfind(ending) for ending in ('.py"', ".py:", ".py in"))
    return frames[frames.rfind("\n", 0, end) + 1 : end + 3].replace("\\", "/") if end > 0 else ""


def _uniform(text: str) -> str:
    """So that one clue serves for both kinds of quote, and for Windows paths."""
    return text.replace("'", '"').replace("\\", "/")


def find_hits(text: str, records: Iterable[Record]) -> tuple[list[Hit], list[Passage]]:
    """Return each record's best hit, best first, and the passages that were searched."""
    records = list(records)
    hits, passages = _search(text, records)
    if not hits and len(text) <= MAX_WRAPPED:
        again, unwrapped = _search(tracebacks.unwrap(text), records)
        # Joining lines can take a traceback apart, and so lay its source code open to search.
        has_traceback = any(passage.message_end for passage in passages)
        if again := [hit for hit in again if hit.raised or not has_traceback]:
            return again, unwrapped
    return hits, passages


def _search(text: str, records: list[Record]) -> tuple[list[Hit], list[Passage]]:
    # A log repeats itself: keep the last of each passage.
    passages = list(dict.fromkeys(reversed(list(tracebacks.passages(tracebacks.clean(text))))))
    passages.reverse()
    haystack = _Haystack(passages)
    ranked = []
    for record in records:
        for message in record.messages:
            for place, hit in haystack.hits(record, message):
                sure = doubt(hit) is None
                ranked.append((_rank(hit, place, sure), place, hit))
                if sure and (hit.raised or not haystack.has_raised(message)):
                    break  # no earlier hit of this message can rank higher
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    best: dict[str, Hit] = {}
    owners: dict[int, str] = {}  # one place has one record
    for _, place, hit in ranked:
        if owners.setdefault(place, hit.record.slug) == hit.record.slug:
            best.setdefault(hit.record.slug, hit)
    return list(best.values()), passages


def _rank(hit: Hit, place: int, sure: bool) -> tuple[int, ...]:
    """Higher is better. The last two settle which of two records gets one place."""
    serious = hit.record.severity != "info"
    return (sure, serious, hit.raised, place, hit.has_clue, not hit.message.generic)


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
        "maxFrames": tracebacks.MAX_FRAMES,
        "maxChain": tracebacks.MAX_CHAIN,
        "records": [
            {
                "slug": record.slug,
                "title": record.title,
                "severity": record.severity,
                "rules": record.rules,
                "ids": message_ids(record),
                "messages": [
                    {
                        "pattern": message.pattern,
                        "exceptionClass": message.exception_class,
                        "generic": message.generic,
                        "clues": message.clues,
                        "sourceFile": message.source and message.source.file,
                    }
                    for message in record.messages
                ],
            }
            for record in records.values()
        ],
    }

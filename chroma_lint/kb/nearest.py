"""Suggests records for a text that matches none."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from rapidfuzz import fuzz

from chroma_lint.kb.models import Record
from chroma_lint.kb.patterns import plain_message

_WORD = re.compile(r"[a-z]{2,}|[0-9]{3,}")
_COMMON = "an and are as at be by for from got has in is it my not of on or the to was with"
_IGNORED = {*_COMMON.split(), "chroma", "chromadb", "error", "errors", "valueerror"}
_LEAST_SCORE = 0.35
_SHORTEST_FRAGMENT = 15


def nearest_records(query: str, records: Sequence[Record]) -> list[Record]:
    """The records whose names and messages are most like the query, best first."""
    vocabularies = [_words(_summary(record)) for record in records]
    uses = Counter(word for words in vocabularies for word in words)
    # A rare word says more. One that no record has is often a name from the user's program.
    weights = {
        word: math.log(1 + len(records) / uses[word]) if uses[word] else 2.0
        for word in _words(query)
    }
    scored = []
    for record, words in zip(records, vocabularies, strict=True):
        shared = sum(weights[word] for word in words & weights.keys())
        score = 0.5 * shared / (sum(weights.values()) or 1) + 0.5 * _likeness(query, record)
        if score >= _LEAST_SCORE:
            scored.append((score, record))
    return [record for _, record in sorted(scored, key=lambda pair: -pair[0])]


def _summary(record: Record) -> str:
    texts = [record.slug, record.title, *record.tags]
    texts += [message.example[:200] for message in record.messages]
    texts += [symptom.description for symptom in record.symptoms]
    return " ".join(texts)


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in _WORD.findall(text.lower()) if word not in _IGNORED}


def _likeness(query: str, record: Record) -> float:
    """From 0 to 1, letter by letter, which forgives typing mistakes and changed wording."""
    texts = [record.slug, record.title, *(plain_message(m.example) for m in record.messages)]
    query, texts = query.lower(), [text[:200].lower() for text in texts]
    scores = [fuzz.ratio(query, text) for text in texts]
    if len(query) >= _SHORTEST_FRAGMENT:  # it may be a piece of a message
        scores += [
            0.9 * fuzz.partial_ratio(query, text) for text in texts if len(text) > len(query)
        ]
    return max(scores) / 100

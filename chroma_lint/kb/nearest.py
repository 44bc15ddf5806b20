"""Suggests records for a text that matches none."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from chroma_lint.kb.models import Record
from chroma_lint.kb.patterns import plain_message

_WORD = re.compile(r"[a-z]{2,}|[0-9]{3,}")
_COMMON = (
    "after an and are as at be but by chroma chromadb error errors for from got has in is it my "
    "not of on or than that the this to valueerror was when why with"
)
_IGNORED = set(_COMMON.split())
_STEM = 6  # letters of a word that count, so that "embedding" finds "embeddings"
_PROSE_WEIGHT = 0.6
_LEAST_SCORE = 0.25
_LEAST_LIKENESS = 60  # out of 100; any two sentences score about 40
_SHORTEST_FRAGMENT = 15


def nearest_records(query: str, records: Sequence[Record]) -> list[Record]:
    """The records whose names, messages and prose are most like the query, best first."""
    vocabularies = [_vocabulary(record) for record in records]
    uses = Counter(word for words in vocabularies for word in words)
    # A rare word says more. One that no record has is often a name from the user's program.
    weights = {
        word: math.log(1 + len(records) / uses[word]) if uses[word] else 2.0
        for word in _words([query])
    }
    scored = []
    for record, words in zip(records, vocabularies, strict=True):
        shared = sum(weight * words.get(word, 0) for word, weight in weights.items())
        score = (shared / (sum(weights.values()) or 1) + _likeness(query, record)) / 2
        if score >= _LEAST_SCORE:
            scored.append((score, record))
    return [record for _, record in sorted(scored, key=lambda pair: -pair[0])]


def _vocabulary(record: Record) -> dict[str, float]:
    names = [record.slug, record.title, *record.tags]
    names += [message.example[:200] for message in record.messages]
    names += [symptom.description for symptom in record.symptoms]
    prose = [record.meaning, *record.triggers, *record.situations]
    return dict.fromkeys(_words(prose), _PROSE_WEIGHT) | dict.fromkeys(_words(names), 1.0)


def _words(texts: Iterable[str]) -> set[str]:
    words = set(_WORD.findall(" ".join(texts).lower())) - _IGNORED
    return {word.removesuffix("s")[:_STEM] for word in words}


def _likeness(query: str, record: Record) -> float:
    """From 0 to 1, letter by letter, which forgives typing mistakes and changed wording."""
    texts = [record.slug, record.title, *(plain_message(m.example) for m in record.messages)]
    query, texts = query.lower(), [text[:200].lower() for text in texts]
    scores = [fuzz.ratio(query, text, score_cutoff=_LEAST_LIKENESS) for text in texts]
    if len(query) >= _SHORTEST_FRAGMENT:  # it may be a piece of a message
        longer = [text for text in texts if len(text) > len(query)]
        scores += [fuzz.partial_ratio(query, text, score_cutoff=85) for text in longer]
    return max(scores) / 100

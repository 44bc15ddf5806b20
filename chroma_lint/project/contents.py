"""Answers what the analysis asks about the text of files that it has not parsed.

The answers are kept, so that after an edit one can tell whether any of them has changed.
"""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from chroma_lint.project.scans import searchable

_FOREIGN_ATTRIBUTE = re.compile(r"\.(?<!\bself\.)\w+")
_GETATTR = re.compile(r"getattr\([\w.]+, *[\"'](\w+)")
_SHARED_STATE = re.compile(rb"\bglobal\b|^\w+[^=\n(]*= *(?:None|\{\}|\[\])", re.MULTILINE)
_WORD = re.compile(r"\w+")

Read = Callable[[str], bytes]
_Question = Callable[["Contents", str, Any], bool]


class Contents:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._answers: dict[str, dict[tuple[_Question, Hashable], bool]] = {}
        self._words: dict[str, frozenset[str]] = {}
        self._attributes: dict[str, frozenset[str]] = {}

    def is_shorter(self, path: str, size: int) -> bool:
        return self._ask(path, Contents._is_shorter, size)

    def has_text(self, path: str, phrases: tuple[str, ...]) -> bool:
        return self._ask(path, Contents._has_text, phrases)

    def has_word(self, path: str, words: frozenset[str]) -> bool:
        return self._ask(path, Contents._has_word, words)

    def takes(self, path: str, attributes: frozenset[str]) -> bool:
        """Tell whether a file takes any of these attributes, such as ".client", not from `self`."""
        return self._ask(path, Contents._takes, attributes)

    def has_shared_state(self, path: str) -> bool:
        return self._ask(path, Contents._matches, _SHARED_STATE)

    def reread(self, read: Read, edited: Iterable[str]) -> bool:
        """Take in edited files, and tell whether every answer given so far still holds."""
        self._read, holds = read, True
        for path in edited:
            self._words.pop(path, None)
            self._attributes.pop(path, None)
            for (question, subject), answer in self._answers.pop(path, {}).items():
                holds &= self._ask(path, question, subject) == answer
        return holds

    def forget_answers(self) -> None:
        self._answers.clear()

    def _ask(self, path: str, question: _Question, subject: Hashable) -> bool:
        answers = self._answers.setdefault(path, {})
        if (question, subject) not in answers:
            answers[question, subject] = question(self, path, subject)
        return answers[question, subject]

    def _content(self, path: str) -> bytes:
        return searchable(path, self._read(path))

    def _is_shorter(self, path: str, size: int) -> bool:
        return len(self._content(path)) < size

    def _has_text(self, path: str, phrases: tuple[str, ...]) -> bool:
        content = self._content(path)
        return any(phrase.encode() in content for phrase in phrases)

    def _matches(self, path: str, pattern: re.Pattern[bytes]) -> bool:
        return pattern.search(self._content(path)) is not None

    def _has_word(self, path: str, words: frozenset[str]) -> bool:
        if path not in self._words:
            text = self._content(path).decode(errors="replace")
            self._words[path] = frozenset(_WORD.findall(text))
        return not self._words[path].isdisjoint(words)

    def _takes(self, path: str, attributes: frozenset[str]) -> bool:
        if path not in self._attributes:
            text = self._content(path).decode(errors="replace")
            computed = (f".{name}" for name in _GETATTR.findall(text))
            self._attributes[path] = frozenset((*_FOREIGN_ATTRIBUTE.findall(text), *computed))
        return not self._attributes[path].isdisjoint(attributes)

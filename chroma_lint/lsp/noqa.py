"""Writes the comment that hides a finding."""

from chroma_lint.engine.suppression import NOQA, Noqa
from chroma_lint.project.sources import Source
from chroma_lint.syntax.lexical import STRING_OR_COMMENT


def with_noqa(source: Source, code: str, offset: int) -> str | None:
    """Return the text with a code hidden at an offset, or None if no comment can do that."""
    text = source.text
    start, end = Noqa(source).span(offset)
    existing = NOQA.search(text, start, end)
    if existing is None:
        line_end = start + len(text[start:end].rstrip("\r\n"))
        return f"{text[:line_end].rstrip(' ')}  # noqa: {code}{text[line_end:]}"
    # Only the first one counts, even in a string, and a string is not ours to change.
    tokens = STRING_OR_COMMENT.finditer(text, start, end)
    holder = next(token for token in tokens if token.end() > existing.start())
    if not holder[0].startswith("#") or not existing["codes"]:
        return None
    at = existing.start("codes") + len(existing["codes"].rstrip().rstrip(", \t"))
    return f"{text[:at]}, {code}{text[at:]}"

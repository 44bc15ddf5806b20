"""Takes keys and tokens out of text that doctor did not write."""

import re
from collections.abc import Iterable

HIDDEN = "***"

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|HEADERS|COOKIE|DSN", re.I)
# Shorter values are flags and numbers: hiding every "1" or "true" would garble the text.
_SHORTEST_SECRET = 6
_SECRET_SHAPE = re.compile(
    r"""
      (?<=://) \S+ (?=@)                                    # user and password in a URL
    | (?<=[?&]) [\w.-]+ = [^\s'"]+                          # a URL's query
    | \b (?:bearer|basic) \s+ [\w.~+/=-]{8,}
    | \b (?:ck|sk|pk|hf|ghp|phc|xox\w) [-_] [\w-]{8,}       # well-known key prefixes
    | (?:key|token|secret|password) ['"]? \s* [=:] \s* \S+
    """,
    re.IGNORECASE | re.VERBOSE,
)


def secret_values(variables: Iterable[tuple[str, str]]) -> set[str]:
    """The values of the variables whose names suggest a secret."""
    # An error is cut at its first line break, so each line of a value counts by itself.
    return {
        line
        for name, value in variables
        if _SECRET_NAME.search(name)
        for line in map(str.strip, value.splitlines())
        if len(line) >= _SHORTEST_SECRET
    }


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _SECRET_SHAPE.sub(HIDDEN, text)

"""The one exception that is the user's to mend."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input or settings. The command line prints it as one line and exits 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a suffix for an error message that names the nearest choice, if one is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(choices), n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""

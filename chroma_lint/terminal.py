"""Keeps other people's text from acting on a terminal."""


def printable(text: str) -> str:
    """Spell out line breaks, escape codes and other control characters."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)

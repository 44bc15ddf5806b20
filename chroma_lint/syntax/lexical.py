"""Just enough of Python's lexical grammar to tell code from strings and comments."""

import re

COMMENT = r"\#[^\r\n]*+"
# An unclosed string runs to the end of its line or file, so that scanning stays linear.
STRING = "|".join(
    [rf"{q}{{3}}(?:[^{q}\\]++|\\[\s\S]?|{q}(?!{q}{q}))*+(?:{q}{{3}})?" for q in "'\""]
    + [rf"{q}(?:[^{q}\\\r\n]++|\\(?:\r\n|[\s\S])?)*+{q}?" for q in "'\""]
)
STRING_OR_COMMENT = re.compile(f"{STRING}|{COMMENT}")

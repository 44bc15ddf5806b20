"""The `primaryLocationLineHash` by which GitHub follows an alert from one commit to the next.

Its upload action computes the same value and warns if ours differs, so this must stay its
formula: a polynomial over the 100 UTF-16 units from a line's start, blanks left out.
"""

import re
from array import array
from collections import Counter
from operator import mul

from chroma_lint.project.sources import Source

_WINDOW = 100
_MODULUS = 2**64
_WEIGHTS = [pow(37, power, _MODULUS) for power in reversed(range(_WINDOW))]
_END_OF_FILE = "\uffff"


def line_hashes(source: Source) -> list[str]:
    """Return a value for each of `source.line_starts`. A count tells equal windows apart."""
    mark = "\ufeff" if source.encoding == "utf-8-sig" else ""
    text = re.sub(r"\r\n?", "\n", source.text).replace(" ", "").replace("\t", "")
    units = array("H", f"{mark}{text}{_END_OF_FILE}".encode("utf-16", "surrogatepass"))[1:]
    starts = [0, *(index + 1 for index, unit in enumerate(units) if unit == ord("\n"))]
    seen: Counter[int] = Counter()
    hashes = []
    for start in starts:
        value = sum(map(mul, units[start : start + _WINDOW], _WEIGHTS)) % _MODULUS
        seen[value] += 1
        hashes.append(f"{value:x}:{seen[value]}")
    return hashes

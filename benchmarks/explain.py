"""Times `chroma-lint explain` on 10 MB logs, beside a plain search for the same patterns."""

import json
import random
import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from benchmarks.timing import measure, tool
from chroma_lint.kb.loading import shipped_records

SIZE = 10 * 1024 * 1024
_random = random.Random(0)

# The peer understands no layout and weighs no evidence: it only tries each pattern once.
PLAIN_SEARCH = """
import json, re, sys
text = sys.stdin.read()
for pattern in json.load(open(sys.argv[1])):
    re.search(pattern, text)
"""


def _id() -> uuid.UUID:
    return uuid.UUID(int=_random.getrandbits(128))


def _request() -> str:
    second = _random.randrange(60)
    return f"2026-03-01 10:00:{second:02},123 INFO app.web GET /collections/{_id()} 200 in 12 ms\n"


def _traceback(last_line: str) -> str:
    frames = "".join(
        f'  File "/app/jobs/step_{depth}.py", line {_random.randrange(900)}, in run\n'
        f"    return step_{depth + 1}(payload, collection)\n"
        for depth in range(8)
    )
    return f"Traceback (most recent call last):\n{frames}{last_line}\n"


def _compose_traceback() -> str:
    lines = _traceback(f"KeyError: '{_id()}'").splitlines()
    return "".join(f"\x1b[36mweb-1  |\x1b[0m {line}\n" for line in lines)


def _json_line() -> str:
    return json.dumps({"msg": _request(), "exc": _traceback(f"KeyError: '{_id()}'")}) + "\n"


def _known_message() -> str:
    record = _random.choice([record for record in shipped_records().values() if record.messages])
    return f"{_request()}ERROR {_random.choice(record.messages).example}\n"


LOGS: dict[str, Callable[[], str]] = {
    "requests": _request,
    "coloured Compose tracebacks": _compose_traceback,
    "JSON lines": _json_line,
    "generic errors": lambda: _traceback("IndexError: list index out of range"),
    "every known message": _known_message,
    "one line of near misses": lambda: "Collection [Expected metadata value to be a str, ",
}


def _fill(piece: Callable[[], str]) -> str:
    pieces, size = [], 0
    while size < SIZE:
        pieces.append(piece())
        size += len(pieces[-1])
    ending = _traceback("NotImplementedError: Search is not implemented for Local Chroma")
    return "".join(pieces) + "\n" + ending


def main() -> None:
    records = shipped_records().values()
    explain = [tool("chroma-lint"), "explain"]
    with tempfile.TemporaryDirectory() as scratch:
        log, patterns = Path(scratch, "log"), Path(scratch, "patterns.json")
        distinct = {message.pattern for record in records for message in record.messages}
        patterns.write_text(json.dumps(sorted(distinct)))
        print(f"{len(records)} records, {len(distinct)} patterns")
        print(f"{'a slug':30}{measure([*explain, 'fork-local']).seconds:6.2f} s")
        for name, piece in LOGS.items():
            log.write_text(_fill(piece), "utf-8")
            ours = measure(explain, stdin=log)
            peer = measure([sys.executable, "-c", PLAIN_SEARCH, patterns], stdin=log, runs=1)
            print(
                f"{name:30}{ours.seconds:6.2f} s {ours.peak_megabytes:5.0f} MB   "
                f"plain search {peer.seconds:5.2f} s   ratio {ours.seconds / peer.seconds:.2f}"
            )


if __name__ == "__main__":
    main()

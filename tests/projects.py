"""Writes small projects to disk and lints them."""

import re
from pathlib import Path
from textwrap import dedent

from chroma_lint.engine.linter import Linter

MARK = re.compile(r"  #! (CHR\d+(?: warning| error)?)$")


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return root


def lint(root, files, **flags):
    """Lint a dict of files, or one source as main.py."""
    write(root, files if isinstance(files, dict) else {"main.py": files})
    return Linter({"no_cache": True, **flags}).check([root])


def read_cases(path: Path):
    """Yield (name, files, marks) from "=== project", "--- file" and trailing "#! CODE" lines."""
    for project in re.split(r"^=== ", path.read_text(), flags=re.MULTILINE)[1:]:
        name, *parts = re.split(r"^--- ", project, flags=re.MULTILINE)
        files, marks = {}, {}
        for part in parts:
            filename, *lines = part.splitlines()
            for row, line in enumerate(lines, 1):
                if mark := MARK.search(line):
                    marks[filename, row] = mark[1]
            files[filename] = "".join(f"{MARK.sub('', line)}\n" for line in lines)
        yield name.splitlines()[0], files, marks

"""Applies fixes in memory until none is left."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from chroma_lint.engine.linter import Linter
from chroma_lint.engine.loading import read_bytes
from chroma_lint.errors import UserError
from chroma_lint.findings import Finding
from chroma_lint.fixes.apply import apply_fixes
from chroma_lint.fixes.files import render
from chroma_lint.project.discovery import absolute
from chroma_lint.project.sources import Source, read_source
from chroma_lint.syntax.limits import with_deep_stack

# Fixes that overlap wait for the next pass, and one fix can uncover another.
_MOST_PASSES = 10


class FixedFile(NamedTuple):
    before: Source
    after: Source
    original: bytes
    content: bytes
    fixed: list[Finding]


class Outcome(NamedTuple):
    files: list[FixedFile]
    remaining: list[Finding]


def fix(
    linter: Linter, paths: Sequence[Path], overlays: Mapping[Path, bytes] | None = None
) -> Outcome:
    contents = {absolute(path): content for path, content in (overlays or {}).items()}
    files: dict[Path, FixedFile] = {}
    findings = linter.check(paths, contents)
    for _ in range(_MOST_PASSES):
        changed = [
            result
            for source, group in groupby(findings, key=lambda finding: finding.source)
            if (result := _fix_file(linter, source, list(group), contents))
        ]
        if not changed:
            break
        for result in changed:
            path = result.before.path
            contents[path] = result.content
            first = files.get(path, result._replace(fixed=[]))
            files[path] = first._replace(
                after=result.after, content=result.content, fixed=first.fixed + result.fixed
            )
        findings = linter.check(paths, contents)
    return Outcome(list(files.values()), findings)


def _fix_file(
    linter: Linter, source: Source, findings: list[Finding], contents: Mapping[Path, bytes]
) -> FixedFile | None:
    allows_unsafe = linter.settings(source.path).unsafe_fixes
    fixes = [f.fix for f in findings if f.fix and (f.fix.safe or allows_unsafe)]
    if not fixes:
        return None
    after, applied = with_deep_stack(lambda: apply_fixes(source, fixes))
    if not applied:
        return None
    original = contents.get(source.path) or read_bytes(source.path.as_posix())
    if read_source(source.path, original).text != source.text:
        raise UserError(f"{source.path} changed while it was being fixed; nothing was written")
    done = set(applied)
    fixed = [finding for finding in findings if finding.fix in done]
    return FixedFile(source, after, original, render(original, source, after), fixed)

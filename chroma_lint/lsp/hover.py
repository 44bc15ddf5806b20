"""The record of the finding under the cursor."""

from lsprotocol import types

from chroma_lint.kb.paths import RECORDS_DIR
from chroma_lint.lsp.checking import Checked


def hover(checked: Checked, position: types.Position, kind: types.MarkupKind) -> types.Hover | None:
    under = [
        problem
        for problem in checked.problems
        if problem.diagnostic.range.start <= position <= problem.diagnostic.range.end
    ]
    if not under:
        return None
    # These load pydantic, which the first diagnostics should not wait for.
    from chroma_lint.kb.loading import load_record
    from chroma_lint.kb.rendering import record_markdown

    slugs = dict.fromkeys(problem.finding.record for problem in under)
    pages = (record_markdown(load_record(RECORDS_DIR / f"{slug}.json")) for slug in slugs)
    return types.Hover(
        types.MarkupContent(kind, "\n---\n\n".join(pages)), under[0].diagnostic.range
    )

"""Quick fixes, "add noqa" and fix-all."""

from collections.abc import Iterator

from lsprotocol import types

from chroma_lint.fixes.apply import apply_fixes
from chroma_lint.lsp.checking import Checked, Problem, Project
from chroma_lint.lsp.documents import BOM, Document
from chroma_lint.lsp.noqa import with_noqa
from chroma_lint.rules.registry import NOT_ANALYSED
from chroma_lint.terminal import printable

QUICK_FIX = "quickfix"
FIX_ALL = "source.fixAll.chroma-lint"

# Each fix is parsed before it is offered, and a longer menu helps nobody.
_MOST_PROBLEMS = 10


def code_actions(
    project: Project, checked: Checked, params: types.CodeActionParams, *, is_versioned: bool
) -> list[types.CodeAction]:
    """`is_versioned` says that the editor can refuse an edit for text that has since changed."""
    document, context = checked.document, params.context
    problems = [problem for problem in checked.problems if checked.is_fixable(problem.finding)]
    offers: list[tuple[types.CodeAction, str]] = []
    if _is_wanted(QUICK_FIX, context):
        for problem in _nearest(problems, params.range):
            offers += _quick_fixes(problem)
    # Editors ask unprompted at each move of the cursor, and fixing everything takes several checks.
    is_asked = context.only or context.trigger_kind != types.CodeActionTriggerKind.Automatic
    has_fixes = any(problem.finding.fix for problem in problems)
    if is_asked and has_fixes and _is_wanted(FIX_ALL, context):
        fixed = project.fixed(document)
        if fixed is not None:
            offers.append((types.CodeAction("chroma-lint: fix all", FIX_ALL), fixed))
    for action, text in offers:
        action.edit = _edit(document, text, is_versioned=is_versioned)
    return [action for action, _ in offers]


def _is_wanted(kind: str, context: types.CodeActionContext) -> bool:
    return not context.only or any(
        not asked or f"{kind}.".startswith(asked + ".") for asked in context.only
    )


def _nearest(problems: list[Problem], selection: types.Range) -> list[Problem]:
    """Return the problems under the cursor or selection, or failing that, those on its lines."""
    start, end = selection.start, selection.end
    on_lines = [
        problem
        for problem in problems
        if problem.diagnostic.range.start.line <= end.line
        and start.line <= problem.diagnostic.range.end.line
    ]
    under = [
        p for p in on_lines if p.diagnostic.range.start <= end and start <= p.diagnostic.range.end
    ]
    return (under or on_lines)[:_MOST_PROBLEMS]


def _quick_fixes(problem: Problem) -> Iterator[tuple[types.CodeAction, str]]:
    finding, fix = problem.finding, problem.finding.fix

    def action(title: str, *, is_preferred: bool = False) -> types.CodeAction:
        title = printable(f"{finding.code}: {title}")
        return types.CodeAction(title, QUICK_FIX, [problem.diagnostic], is_preferred)

    if fix:
        after, applied = apply_fixes(finding.source, [fix])
        if applied:
            title = fix.message if fix.safe else f"{fix.message} (unsafe)"
            yield action(title, is_preferred=fix.safe), after.text
    if finding.code != NOT_ANALYSED.code and (
        text := with_noqa(finding.source, finding.code, finding.start)
    ):
        yield action("add noqa for this line"), text


def _edit(document: Document, text: str, *, is_versioned: bool) -> types.WorkspaceEdit:
    mark = BOM if document.text.content.startswith(BOM) else ""
    edits = document.text.edits_to(mark + text)
    if not is_versioned:
        return types.WorkspaceEdit(changes={document.uri: edits})
    target = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, edits)])

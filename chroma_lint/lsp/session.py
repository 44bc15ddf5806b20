"""Keeps the diagnostics of the open documents up to date, without holding up the connection."""

import asyncio
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from chroma_lint.errors import UserError
from chroma_lint.lsp.checking import Checked, Project
from chroma_lint.lsp.collecting import Collector
from chroma_lint.lsp.documents import Document
from chroma_lint.terminal import printable

# Long enough for a burst of messages, such as a restored window's files, to need one check.
_PAUSE_SECONDS = 0.01

T = TypeVar("T")


class Session:
    def __init__(self, server: LanguageServer) -> None:
        self.documents: dict[str, Document] = {}  # by URI
        self._server = server
        self._projects: dict[Path, Project] = {}  # by root
        self._checked: dict[str, Checked] = {}  # what the editor was last told, by URI
        self._complaints: dict[Path, str] = {}  # why a project's last check failed
        self._stale: dict[Path, None] = {}  # roots, the longest waiting first
        self._refreshing: asyncio.Task[None] | None = None
        self._engine_thread = ThreadPoolExecutor(1)
        self._collector = Collector(self._engine_thread)

    def put(self, document: Document) -> None:
        self.documents[document.uri] = document
        self.invalidate(document.path)

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            self._checked.pop(uri, None)
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
            if all(other.root != document.root for other in self.documents.values()):
                self._projects.pop(document.root, None)
                self._complaints.pop(document.root, None)
            self.invalidate(document.path)  # the others now see the file on disk

    def invalidate(self, path: Path | None = None) -> None:
        """Check again the projects that hold a path, or all of them."""
        for document in self.documents.values():
            if path is None or path.is_relative_to(document.root):
                self._stale[document.root] = None
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._refresh())

    async def answer(self, uri: str, work: Callable[[Project, Checked], T]) -> T | None:
        """Work on a document once the checks have caught up with it, unless it changes again."""
        document = self.documents.get(uri)
        if self._refreshing:
            await asyncio.shield(self._refreshing)  # cancelling a request must not stop the checks
        checked = self._checked.get(uri)
        if document is None or checked is None or checked.document.text != document.text:
            return None
        if not checked.problems:
            return None
        result = await self._in_thread(partial(work, self._projects[document.root], checked))
        now = self.documents.get(uri)
        return result if now and now.text == document.text else None

    async def _in_thread(self, work: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._engine_thread, work)

    async def _refresh(self) -> None:
        while self._stale:
            self._collector.before_check()
            await asyncio.sleep(_PAUSE_SECONDS)
            root = next(iter(self._stale))
            del self._stale[root]
            for checked in await self._check(root):
                if self.documents.get(checked.document.uri) is checked.document:
                    self._publish(checked)
            self._collector.after_check()

    async def _check(self, root: Path) -> list[Checked]:
        inside = [each for each in self.documents.values() if each.path.is_relative_to(root)]
        own = [document for document in inside if document.root == root]
        if not own:
            return []
        try:
            if root not in self._projects:
                self._projects[root] = Project(root)
            results = await self._in_thread(partial(self._projects[root].check, inside))
        except Exception as error:  # the next edit may mend it, so the server goes on
            self._complain(root, error)
            return [Checked(document, []) for document in own]
        self._complaints.pop(root, None)
        return results

    def _publish(self, checked: Checked) -> None:
        document, before = checked.document, self._checked.get(checked.document.uri)
        self._checked[document.uri] = checked
        diagnostics = [problem.diagnostic for problem in checked.problems]
        shown = [problem.diagnostic for problem in before.problems] if before else None
        if not before or before.document is not document or diagnostics != shown:
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, diagnostics, document.version)
            )

    def _complain(self, root: Path, error: Exception) -> None:
        """Say it once, not at each key."""
        is_ours = not isinstance(error, UserError | OSError)
        cause = "the check failed; see the server's log" if is_ours else printable(str(error))
        if self._complaints.get(root) == cause:
            return
        self._complaints[root] = cause
        level = types.MessageType.Error
        if is_ours:
            details = "".join(traceback.format_exception(error))
            self._server.window_log_message(types.LogMessageParams(level, details))
        self._server.window_show_message(types.ShowMessageParams(level, f"chroma-lint: {cause}"))

"""Times the language server from an edit to the diagnostics for that version of the text.

The edited file has 500 lines and uses a collection from another module. The peer is what an
editor without a server would run on each edit: `chroma-lint check` on standard input, warm.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from benchmarks.sample_project import module_text, write_project
from benchmarks.timing import measure, tool

EDITED_LINES = 500
PATIENCE_SECONDS = 120


async def latencies(root: Path, file: Path, texts: list[str]) -> list[float]:
    """Open the file with the first text, and change it to each of the others."""
    client = LanguageClient("benchmark", "1")
    published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def receive(params: types.PublishDiagnosticsParams) -> None:
        published.put_nowait(params)

    await client.start_io(tool("chroma-lint"), "lsp")
    capabilities = types.ClientCapabilities()
    await client.initialize_async(types.InitializeParams(capabilities, root_uri=root.as_uri()))
    uri, seconds = file.as_uri(), []
    for version, text in enumerate(texts):
        start = time.perf_counter()
        if version == 0:
            item = types.TextDocumentItem(uri, "python", version, text)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        answer = await asyncio.wait_for(published.get(), PATIENCE_SECONDS)
        seconds.append(time.perf_counter() - start)
        rows = [found.range.start.line for found in answer.diagnostics if found.code == "CHR001"]
        if (answer.version, rows) != (version, [text.count("\n", 0, text.index(".fork("))]):
            sys.exit(f"the diagnostics are not fresh: {answer}")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--lines", type=int, default=150, help="in each of the other files")
    parser.add_argument("--edits", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CHROMA_LINT_CACHE_DIR"] = str(Path(scratch, "cache"))
        # An installed package has its bytecode.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{scratch}/bytecode")
        root = Path(scratch, "project")
        write_project(root, options.files, options.lines, with_chroma=True)
        # No module imports the first. Every later module depends on the second.
        files = {"a script": root / "main.py", "a core module": root / "app/part0/module20.py"}
        text = module_text(20, EDITED_LINES, uses_store=True)
        for file in files.values():
            file.write_text(text)
        time.sleep(2.5)  # the engine trusts no time stamp that is newer than two seconds
        texts = ["limit = 1\n" * number + text for number in range(options.edits + 1)]
        print(f"{options.files:,} generated files of {options.lines} lines")
        for label, file in files.items():
            first, *edits = asyncio.run(latencies(root, file, texts))
            check = [tool("chroma-lint"), "check", "--stdin-filename", str(file)]
            peer, median = measure(check, stdin=file).seconds, statistics.median(edits)
            print(
                f"{label}: first diagnostics {first * 1000:.0f} ms; after an edit, median"
                f" {median * 1000:.0f} ms, slowest {max(edits) * 1000:.0f} ms;"
                f" {median / peer:.2f} of `check` ({peer * 1000:.0f} ms)"
            )


if __name__ == "__main__":
    main()

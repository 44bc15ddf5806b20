"""Speed, memory and scaling beside flake8 and ruff: python -m benchmarks.speed CORPUS."""

import os
import tempfile
import time
from pathlib import Path

import click

from benchmarks.flake8_plugin import WITHOUT
from benchmarks.timing import Timing, measure, tool
from chroma_lint.project.scans import scan

_CHECK = [tool("chroma-lint"), "check", "--output-format", "concise"]
_COLD = [*_CHECK, "--no-cache"]
_FLAKE8 = [*WITHOUT, "--isolated"]  # flake8 alone, without our plugin
_RUFF = [tool("ruff"), "check", "--isolated", "--no-cache", "--output-format", "concise"]

_STORE = """
class Store{n}:
    def __init__(self, path, client=None):
        self.client = client or chromadb.PersistentClient(path)
        self.docs = self.client.get_or_create_collection("docs{n}")

    def find(self, vector, topic):
        hits = self.docs.query(query_embeddings=[vector], where={{"topic": topic}})
        return [text.strip() for text in hits["documents"][0] if text]

    def snapshot(self, name):
        return self.docs.fork(name)


def open_store{n}(path):
    return Store{n}(path)
"""


def _row(label: str, ours: Timing, peer_name: str, peer: Timing) -> None:
    click.echo(
        f"{label:<32} {ours.seconds:6.2f} s {ours.peak_megabytes:5.0f} MB"
        f"   {peer_name:<14} {peer.seconds:7.2f} s   ratio {ours.seconds / peer.seconds:.3f}"
    )


def _one_file(corpus: Path) -> Path:
    """Return the file that imports Chroma and is nearest to 1,500 lines."""
    files = ((path, path.read_bytes()) for path in sorted(corpus.rglob("*.py")))
    lines = {path: text.count(b"\n") for path, text in files if b"import chromadb" in text}
    return min(
        (path for path in lines if scan(path.read_bytes()).uses_chroma),
        key=lambda path: abs(lines[path] - 1500),
    )


def _project(folder: Path, files: int, stores: int) -> Path:
    """Write a package in which each store has a second file that uses it."""
    (folder / "app").mkdir(parents=True)
    (folder / "app" / "__init__.py").touch()
    for number in range(files):
        classes = "\n".join(_STORE.format(n=f"{number}_{n}") for n in range(stores))
        (folder / "app" / f"store{number}.py").write_text(f"import chromadb\n\n{classes}")
        opener = f"open_store{number}_0"
        user = f"from .store{number} import {opener}\n\n{opener}('data').docs.fork_count()\n"
        (folder / "app" / f"job{number}.py").write_text(user)
    return folder


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(corpus: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # An installed package has its bytecode, and start-up is much of what is timed here.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=f"{folder}/bytecode")
        measure([*_FLAKE8, _project(scratch / "warm-up", 1, 1)], runs=1)
        measure([*_COLD, scratch / "warm-up"], runs=1)
        # Ours runs on both sides of flake8's one long run, since a shared machine's speed drifts.
        before = measure(_COLD, cwd=corpus)
        flake8 = measure(_FLAKE8, cwd=corpus, runs=1)
        after = measure(_COLD, cwd=corpus)
        cold = Timing((before.seconds + after.seconds) / 2, after.peak_megabytes)
        ruff = measure(_RUFF, cwd=corpus)
        _row("corpus, no cache", cold, "flake8", flake8)
        cache = {"CHROMA_LINT_CACHE_DIR": str(scratch / "cache")}
        time.sleep(2)  # findings are stored only for files that have stopped changing
        _row(
            "corpus, filling the cache",
            measure(_CHECK, cwd=corpus, env=cache, runs=1),
            "flake8",
            flake8,
        )
        _row("corpus, warm cache", measure(_CHECK, cwd=corpus, env=cache), "uncached ruff", ruff)

        chosen = _one_file(corpus)
        copy = scratch / "one" / chosen.name
        copy.parent.mkdir()
        copy.write_bytes(chosen.read_bytes())
        label = f"one file of {len(copy.read_bytes().splitlines()):,} lines"
        peer = measure([*_FLAKE8, copy], runs=5)
        _row(label, measure([*_COLD, copy], runs=5), "flake8", peer)

        for label, sizes in {
            "ten times the files (2,000)": [(100, 1), (1000, 1)],
            "ten times as long (17,000 lines)": [(1, 100), (1, 1000)],
        }.items():
            small, large = (
                measure([*_COLD, _project(scratch / f"{files}x{stores}", files, stores)])
                for files, stores in sizes
            )
            _row(label, large, "a tenth of it", small)


if __name__ == "__main__":
    main()

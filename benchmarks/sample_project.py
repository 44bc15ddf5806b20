"""Writes an application of a given size, with or without Chroma, for the integrations' benchmarks.

Every module imports two earlier ones, so the project is one connected whole. One in twenty also
uses the collection from `app/store.py`, and has one finding.
"""

from pathlib import Path

_USERS_APART = 20
_PER_PACKAGE = 50

_STORE = """\
import chromadb

client = chromadb.PersistentClient("/var/lib/app")
docs = client.get_or_create_collection("docs")
"""
_PLAIN = """

def total_{n}(rows, limit={n}):
    kept = [row for row in rows if row.get("size", 0) > limit]
    if not kept:
        return None
    sizes = {{row["name"]: row["size"] * 2 for row in kept}}
    for name, size in sorted(sizes.items()):
        print(f"{{name}}: {{size}}")
    return sum(sizes.values())
"""
_QUERYING = """

def nearest_{n}(vector, limit={n} + 1):
    found = docs.query(query_embeddings=[vector], n_results=limit)
    if not found["ids"][0]:
        return None
    texts = dict(zip(found["ids"][0], found["documents"][0]))
    for name, text in sorted(texts.items()):
        print(f"{{name}}: {{text}}")
    return texts
"""
_LINES_PER_FUNCTION = _PLAIN.count("\n")


def _name(number: int) -> str:
    return f"app.part{number // _PER_PACKAGE}.module{number}"


def module_text(number: int, lines: int, *, uses_store: bool) -> str:
    earlier = sorted({number // 2, number - 1}) if number else []
    head = [f"import {_name(other)}  # noqa: F401\n" for other in earlier]
    functions = [
        (_QUERYING if uses_store and n % 3 == 0 else _PLAIN).format(n=n)
        for n in range(lines // _LINES_PER_FUNCTION)
    ]
    if uses_store:
        head.append("from app.store import docs\n")
        functions.append('\n\ndef back_up():\n    return docs.fork("backup")\n')
    return "".join(head + functions)


def write_project(root: Path, modules: int, lines: int, *, with_chroma: bool) -> None:
    files = {
        "pyproject.toml": "",
        ".gitignore": "__pycache__/\n*.py[cod]\n.venv/\nbuild/\ndist/\n*.egg-info/\n.env\n",
        "app/__init__.py": "",
        "app/store.py": _STORE if with_chroma else "docs = None\n",
    }
    for number in range(modules):
        path = _name(number).replace(".", "/")
        files[f"{path.rpartition('/')[0]}/__init__.py"] = ""
        files[f"{path}.py"] = module_text(number, lines, uses_store=number % _USERS_APART == 0)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)

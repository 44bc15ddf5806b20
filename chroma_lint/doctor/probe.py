"""Runs as a script in the Python under examination, and prints what it finds as JSON.

That Python may be as old as 3.8 and need not have chroma-lint: use the standard library only.
"""

from __future__ import annotations

import json
import sys
from importlib import import_module, metadata, util
from pathlib import Path

MARKER = "chroma-lint-probe "


def installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def sqlite_version(module: str) -> str | None:
    try:
        return str(import_module(module).sqlite_version)
    except (ImportError, AttributeError):
        return None


def installation() -> dict[str, object]:
    spec = util.find_spec("chromadb")
    origin = spec.origin if spec else None
    return {
        "python_version": sys.version.split()[0],
        "chromadb": installed("chromadb"),
        "chromadb_client": installed("chromadb-client"),
        "http_only": bool(origin and Path(origin).with_name("is_thin_client.py").exists()),
        "sqlite": sqlite_version("sqlite3"),
        "pysqlite3": sqlite_version("pysqlite3"),
        "numpy": installed("numpy"),
        "posthog": installed("posthog"),
    }


def import_outcome() -> dict[str, object]:
    # On Colab with an old SQLite, importing chromadb would run `pip install`.
    sys.modules["google.colab"] = None  # type: ignore[assignment]
    try:
        chromadb = import_module("chromadb")
        settings = chromadb.get_settings()
        return {
            "module_version": chromadb.__version__,
            "api_impl": settings.chroma_api_impl,
            "is_persistent": getattr(settings, "is_persistent", False),
        }
    except Exception as error:
        return describe_failure(error)


def describe_failure(error: Exception) -> dict[str, object]:
    kind = type(error).__name__
    if kind == "ValidationError" and hasattr(error, "errors"):
        # Pydantic's own text quotes the rejected values, which may be keys.
        faults = [(str(fault["loc"][0]).upper(), fault["msg"]) for fault in error.errors()]
        text = ", ".join(f"{name} ({reason})" for name, reason in faults)
    else:
        text = str(error).strip().partition("\n")[0]
    return {
        "import_error": f"{kind}: {text}",
        "settings_rejected": kind in ("ValidationError", "SettingsError"),
    }


def main() -> None:
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    # A line for each step, so that the first survives an import that crashes or hangs.
    for step in (installation, import_outcome):
        print("\n" + MARKER + json.dumps(step()), flush=True)


if __name__ == "__main__":
    main()

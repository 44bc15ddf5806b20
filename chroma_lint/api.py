"""The public Python API. Every other module is internal, and may change in any release."""

import os
from pathlib import Path
from typing import Any

from chroma_lint.engine.linter import Linter
from chroma_lint.errors import UserError
from chroma_lint.output.json import as_row
from chroma_lint.output.view import View

__all__ = ["UserError", "check"]


def check(*paths: str | os.PathLike[str], **settings: Any) -> list[dict[str, Any]]:
    """Return what `check --output-format json` prints. It changes no file.

    `settings` are those of pyproject.toml, with "_" for "-". A bad path or setting raises
    `UserError`.
    """
    linter = Linter(settings)
    findings = linter.check([Path(path) for path in paths or ["."]])
    return [as_row(finding, View(linter.settings)) for finding in findings]

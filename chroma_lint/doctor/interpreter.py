"""Chooses the Python to examine, and runs the probe in it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from chroma_lint.doctor import probe
from chroma_lint.errors import UserError

IMPORT_SECONDS = 60


@dataclass(frozen=True)
class Installation:
    """What the probe printed. Versions are None for what is not installed."""

    python_version: str
    chromadb: str | None
    chromadb_client: str | None
    http_only: bool
    sqlite: str | None
    pysqlite3: str | None
    numpy: str | None
    posthog: str | None
    # After a successful import:
    module_version: str | None = None
    api_impl: str | None = None
    is_persistent: bool | None = None
    # After a failed one:
    import_error: str | None = None
    settings_rejected: bool = False

    @property
    def version(self) -> str | None:
        """The release of the `chromadb` module, whichever distribution brought it."""
        return self.module_version or self.chromadb or self.chromadb_client


def in_range(version: str | None, first: str = "0", before: str | None = None) -> bool:
    """Whether a version is known to be in the range. A pre-release counts as its release."""
    try:
        release = Version(Version(version or "").base_version)
    except InvalidVersion:
        return False
    return release >= Version(first) and (before is None or release < Version(before))


def choose_python(given: str | None) -> tuple[Path, str]:
    """Return the Python to examine, and how it was chosen."""
    # Links are never resolved: a virtual environment's Python is a link out of it.
    if given is not None:
        name = os.path.expanduser(given)  # noqa: PTH111 (Path would drop a leading ./)
        found = _python_in(Path(name)) or shutil.which(name)
        if found is None:
            raise UserError(f"--python: {given!r} is neither a program nor a virtual environment")
        return Path(found).absolute(), "--python"
    if python := _python_named_by("VIRTUAL_ENV"):
        return python, "active environment"
    # Conda activates `base` in every shell, so that one says less than a project's own.
    conda = _python_named_by("CONDA_PREFIX")
    if conda and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        return conda, "active environment"
    if python := _project_python(Path.cwd()):
        return python, "project environment"
    if conda:
        return conda, "active environment"
    return Path(sys.executable), "running Python"


def _python_named_by(variable: str) -> Path | None:
    folder = os.environ.get(variable)
    return _python_in(Path(folder).absolute()) if folder else None


def _python_in(environment: Path) -> Path | None:
    candidates = (environment / name for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((python for python in candidates if python.is_file()), None)


def _project_python(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        for name in (".venv", "venv", "env", ".env"):
            if (folder / name / "pyvenv.cfg").is_file() and (python := _python_in(folder / name)):
                return python
        if (folder / ".git").exists():
            break
    return None


def examine(python: Path) -> Installation:
    try:
        done = subprocess.run(
            [python, probe.__file__],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # warnings and tracebacks may quote secrets
            timeout=IMPORT_SECONDS,
        )
        output, ending = done.stdout, f"Python ended with status {done.returncode}"
    except subprocess.TimeoutExpired as timeout:
        output, ending = timeout.stdout or b"", f"no result in {IMPORT_SECONDS} s"
    steps = [
        json.loads(line.removeprefix(probe.MARKER))
        for line in output.decode("utf-8", "replace").splitlines()
        if line.startswith(probe.MARKER)
    ]
    if not steps:
        raise UserError(f"{python} is not a working Python 3.8 or later")
    outcome = steps[1] if len(steps) > 1 else {"import_error": ending}
    return Installation(**steps[0], **outcome)

"""Checks one Python: its chromadb, what that depends on, and the settings that it would see."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from chroma_lint.doctor.interpreter import Installation, choose_python, examine, in_range
from chroma_lint.doctor.problems import Cause, Problem
from chroma_lint.doctor.redaction import redact
from chroma_lint.doctor.variables import Variable, Variables, backend_problems, read_variables

_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Environment:
    python: str
    python_source: str
    python_version: str
    chromadb_version: str | None
    imports: bool
    http_only: bool
    sqlite_version: str | None
    numpy_version: str | None
    posthog_version: str | None
    variables: list[Variable]


def check_environment(
    given_python: str | None, *, needs_chromadb: bool
) -> tuple[Environment, list[Problem]]:
    python, source = choose_python(given_python)
    found = examine(python)
    variables = read_variables()
    environment = Environment(
        python=str(python),
        python_source=source,
        python_version=found.python_version,
        chromadb_version=found.version,
        imports=found.import_error is None,
        http_only=found.http_only,
        sqlite_version=found.sqlite,
        numpy_version=found.numpy,
        posthog_version=found.posthog,
        variables=list(variables.by_name.values()),
    )
    problems = list(_package_problems(found))
    if found.version is None and needs_chromadb:
        message = f"chromadb is not installed for {python}; --python chooses another Python"
        problems.append(Problem("error", message, Cause.IMPORT_FAILS))
    if variables.file_problem:
        problems.append(variables.file_problem)
    if found.version and (problem := _import_problem(found, variables, problems)):
        problems.append(problem)
    return environment, problems + backend_problems(variables.by_name, found)


def _package_problems(found: Installation) -> Iterator[Problem]:
    if not found.http_only and in_range(found.sqlite, before="3.35"):
        message = f"SQLite {found.sqlite} is older than the 3.35 that chromadb needs"
        if in_range(found.pysqlite3, "3.35"):
            message += (
                f"; pysqlite3 has {found.pysqlite3}, but must be swapped in before the import"
            )
            yield Problem("warning", message, Cause.SQLITE_TOO_OLD)
        else:
            yield Problem("error", message, Cause.SQLITE_TOO_OLD)
    # chromadb-client by itself is a deliberate choice.
    if found.http_only and found.chromadb:
        message = f"chromadb-client shadows chromadb {found.chromadb}, so only HTTP clients work"
        yield Problem("error", message, Cause.THIN_CLIENT)
    # np.NaN is used from 0.4.0 to 0.5.3, and np.float_ from 0.4.16 to 0.5.5.
    if in_range(found.version, "0.4", "0.5.6") and in_range(found.numpy, "2"):
        message = f"chromadb {found.version} needs NumPy 1, and NumPy {found.numpy} is installed"
        yield Problem("error", message, Cause.NUMPY_2)
    # posthog 6 changed capture(). chromadb stopped calling it in 1.5.3.
    if in_range(found.version, before="1.5.3") and in_range(found.posthog, "6"):
        message = (
            f"posthog {found.posthog} makes chromadb {found.version} log "
            '"Failed to send telemetry event"'
        )
        yield Problem("warning", message, Cause.POSTHOG_6)


# Text in an import error that the problem with this cause already accounts for.
_EXPLAINS = {
    Cause.SQLITE_TOO_OLD: "unsupported version of sqlite3",
    Cause.NUMPY_2: "removed in the NumPy 2",
    Cause.BAD_SETTING: r"^UnicodeDecodeError|\.env'",
}


def _import_problem(
    found: Installation, variables: Variables, known: list[Problem]
) -> Problem | None:
    error = found.import_error
    explanations = [_EXPLAINS[problem.record] for problem in known if problem.record in _EXPLAINS]
    if error is None or any(re.search(pattern, error) for pattern in explanations):
        return None
    reason = redact(error, variables.secrets)[:_LONGEST_ERROR]
    if found.settings_rejected:
        message = f"`import chromadb` rejects a setting in the environment or .env: {reason}"
        return Problem("error", message, Cause.BAD_SETTING)
    return Problem("error", f"`import chromadb` fails: {reason}", Cause.IMPORT_FAILS)

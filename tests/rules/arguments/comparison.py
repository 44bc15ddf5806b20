"""Lints statements in the setting in which the oracle runs them."""

from tests.projects import lint
from tests.rules.arguments.oracle import SETUP


def reported(root, statements, **flags):
    """Return the CHR3xx messages of each one-line statement."""
    cases = (f"def case_{n}(): {statement}\n" for n, statement in enumerate(statements))
    found = [[] for _ in statements]
    for finding in lint(root, {"main.py": (SETUP + "".join(cases)).encode()}, **flags):
        assert finding.code != "CHR900", finding.message
        if finding.code.startswith("CHR3"):
            index = finding.location.row - SETUP.count("\n") - 1
            assert index >= 0, finding.message
            found[index].append(finding.message)
    return found


def disagreements(statements, messages, errors):
    """Return the false alarms, and the misses."""
    rows = list(zip(statements, messages, errors, strict=True))
    false_alarms = [(statement, found) for statement, found, error in rows if found and not error]
    return false_alarms, [
        (statement, error) for statement, found, error in rows if error and not found
    ]

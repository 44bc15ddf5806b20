"""The examples, and the package as a user installs it, away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHIPPED = ["chroma_lint", "errors_db", "pyproject.toml", "README.md"]
UV = [sys.executable, "-m", "uv", "--quiet"]


def run(*command, cwd, code=0):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == code, result.stdout + result.stderr
    return result.stdout


def wheel(source):
    run(*UV, "build", cwd=source)  # the wheel is built from the sdist, so both are tried
    return str(next(source.glob("dist/*.whl")))


def repository(source):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "copy"]):
        run(*git, *step, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, repository])
def test_an_install_fixes_the_examples_and_explains(tmp_path, package):
    source = tmp_path / "source"
    source.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*UV, "pip", "install", "--python", "env", package(source), cwd=tmp_path)
    shutil.rmtree(source)
    tool = tmp_path / "env" / "bin" / "chroma-lint"
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")

    run(sys.executable, "snapshot.py", cwd=examples, code=1)
    run(sys.executable, "notes/report.py", cwd=examples, code=1)
    assert "Found 2 errors" in run(tool, "check", cwd=examples, code=1)
    run(tool, "check", "--fix", cwd=examples)
    assert run(sys.executable, "snapshot.py", cwd=examples) == "2\n"
    assert run(sys.executable, "notes/report.py", cwd=examples) == "['n1']\n"
    message = "NotImplementedError: Collection forking is not implemented for Local Chroma"
    assert "fork-local" in run(tool, "explain", message, cwd=examples)

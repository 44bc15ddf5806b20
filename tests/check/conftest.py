import pytest
from click.testing import CliRunner

from chroma_lint.cli import main
from tests.projects import write


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Write files into a project, and run `chroma-lint check` there."""
    monkeypatch.chdir(tmp_path)

    def run(files, *args, **options):
        write(tmp_path, files)
        return CliRunner().invoke(main, ["check", *args], catch_exceptions=False, **options)

    return run

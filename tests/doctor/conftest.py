import os
import shutil
import sys
import venv
from functools import cache
from types import SimpleNamespace

import pytest

from tests.doctor.helpers import run_program

INSTALLED = "1.5.9"


@pytest.fixture(scope="session")
def bare_venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return folder


@pytest.fixture(autouse=True)
def _clean_surroundings(monkeypatch, tmp_path, bare_venv):
    """No Chroma settings, and an active environment without a chromadb to spend time importing."""
    for name in list(os.environ):
        if name.startswith(("CHROMA_", "CONDA_")) and not name.startswith("CHROMA_LINT_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("VIRTUAL_ENV", str(bare_venv))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def written_by(tmp_path_factory, release_python):
    """Stores written by a real release, to be copied before use."""

    @cache
    def write(version):
        python = sys.executable if version == INSTALLED else release_python(version)
        folder = tmp_path_factory.mktemp("written")
        run_program(python, "write_stores.py", cwd=folder)
        return SimpleNamespace(
            version=version, python=python, store=folder / "store", queued=folder / "queued"
        )

    return write


@pytest.fixture(
    params=[
        *(pytest.param(old, marks=pytest.mark.releases) for old in ("0.4.24", "0.6.3", "1.0.21")),
        INSTALLED,
    ]
)
def release(request, written_by):
    return written_by(request.param)


@pytest.fixture
def store(written_by, tmp_path):
    return shutil.copytree(written_by(INSTALLED).store, tmp_path / "store")

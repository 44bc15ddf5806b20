import subprocess
import sys

import pytest

from chroma_lint.kb.api import spell
from chroma_lint.project.target import NEWEST, Targets
from tests.projects import write

UV_LOCK = """\
[[package]]
name = "app"
version = "9.9.9"
source = { editable = "packages/app" }
dependencies = [
    { name = "chromadb", version = "0.1.0" },
]

[[package]]
name = "chromadb"
version = "0.5.23"

[[package]]
name = "opentelemetry-instrumentation-chromadb"
version = "0.40.1"
"""


def target(root, files, folder=".", setting=None):
    return Targets().of(write(root, files) / folder, setting)


def project(*requirements):
    return f"[project]\ndependencies = {list(requirements)!r}\n"


@pytest.mark.parametrize(
    ("line", "version"),
    [
        ("chromadb==0.5.23", "0.5.23"),
        ("  ChromaDB [dev] == 0.5.3  # pinned; see notes", "0.5.3"),
        ("chromadb_client==0.6.3", "0.6.3"),
        ("chromadb==1.0", "1.0.0"),
        ("chromadb==1.0.0rc1", "1.0.0"),
        ("chromadb==0.5.6", "0.5.6"),
        ("chromadb==0.4.24 \\\n    --hash=sha256:00 \\\n    --hash=sha256:11", "0.4.24"),
        ("chromadb=0.4.24=pypi_0", "0.4.24"),
        ("chromadb @ git+https://example.com/chroma.git@0.5.20", "0.5.20"),
        ("chromadb @ file:///build/work", NEWEST),
        ("chromadb", NEWEST),
        ("chromadb>=0.4", NEWEST),
        ("chromadb (>=0.4, <0.6)", "0.5.23"),
        ("chromadb~=0.4.15,!=0.4.24", "0.4.23"),
        ("chromadb==1.0.*", "1.0.21"),
        ("chromadb<=0.5.6", "0.5.5"),
        ("chromadb>=7.1", "7.1.0"),
        ("chromadb==7.1.2", "7.1.2"),
        ("chromadb==0.4.24; python_version < '3'\nchromadb==0.6.3; python_version > '3'", "0.6.3"),
        ("chromadb==0.4.24; sys_platform == 'other'", "0.4.24"),
        ("# chromadb==0.4.24 \\\nchromadb==0.6.3", "0.6.3"),
        ("chromadb-data-pipes==0.0.12\nnot-chromadb==0.4.0", NEWEST),
    ],
)
def test_requirement_lines(line, version, tmp_path):
    found = target(tmp_path, {"requirements.txt": f"numpy==1.26.4\n{line}\n".encode()})
    assert spell(found.version) == version
    assert "could not" not in found.origin


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["requirements.txt", "pyproject.toml", "uv.lock"])
def test_files_as_windows_saves_them(name, encoding, tmp_path):
    texts = {"pyproject.toml": project("chromadb==0.5.23"), "uv.lock": UV_LOCK}
    text = texts.get(name, "chromadb==0.5.23\n") + "# café\n"
    found = target(tmp_path, {name: text.replace("\n", "\r\n").encode(encoding)})
    assert str(found) == f"chromadb 0.5.23 (from {name})"


@pytest.mark.parametrize(
    ("constraint", "version"),
    [
        ('"^0.5.3"', "0.5.23"),
        ('"^1.0"', NEWEST),
        ('"~1.0.4"', "1.0.21"),
        ('"0.4.22"', "0.4.22"),
        ('"0.4.*"', "0.4.24"),
        ('"*"', NEWEST),
        ('">= 0.4 < 0.6"', "0.5.23"),
        ('"^0.4 || ^0.6"', "0.6.3"),
        ('{ version = "^0.6", optional = true }', "0.6.3"),
        (
            '[{ version = "0.4.24", python = "<3.9" }, { version = "^0.5", python = ">=3.9" }]',
            "0.5.23",
        ),
        ('{ git = "https://example.com/chroma.git" }', NEWEST),
    ],
)
def test_poetry_constraints(constraint, version, tmp_path):
    files = {"pyproject.toml": f"[tool.poetry.dependencies]\nchromadb = {constraint}\n"}
    found = target(tmp_path, files)
    assert spell(found.version) == version
    assert "could not" not in found.origin


@pytest.mark.parametrize(
    "table",
    [
        '[project.optional-dependencies]\nstore = ["chromadb<1"]',
        '[dependency-groups]\ndev = [{ include-group = "test" }, "chromadb<1"]',
        '[tool.uv]\ndev-dependencies = ["chromadb<1"]',
        '[tool.poetry.group.dev.dependencies]\nchromadb-client = "<1"',
        project("chromadb>=0.4") + '[tool.uv]\nconstraint-dependencies = ["chromadb<1"]',
        project("chromadb<1") + '[project.optional-dependencies]\nold = ["chromadb<0.5"]',
    ],
)
def test_places_in_pyproject(table, tmp_path):
    found = target(tmp_path, {"pyproject.toml": table})
    assert str(found) == "chromadb 0.6.3 (the newest that pyproject.toml allows)"


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        ({"uv.lock": UV_LOCK, "pyproject.toml": project("chromadb==1.0.0")}, "uv.lock"),
        ({"poetry.lock": UV_LOCK, "requirements.txt": "chromadb==1.0.0"}, "poetry.lock"),
        (
            {"uv.lock": "version = 1", "requirements-dev.txt": "chromadb==0.5.23"},
            "requirements-dev.txt",
        ),
        (
            {"pyproject.toml": project("chromadb>=0.4"), "requirements.txt": "chromadb==0.5.23"},
            "requirements.txt",
        ),
        (
            {"requirements.txt": "chromadb==0.5.23", "requirements-old.txt": "chromadb<0.5"},
            "requirements.txt",
        ),
        ({"requirements/base.txt": "chromadb==0.5.23"}, "requirements/base.txt"),
        ({"requirements.txt": "chromadb\n-c pins.txt", "pins.txt": "chromadb==0.5.23"}, "pins.txt"),
        (
            {
                "requirements.txt": "-r gone.txt\n-r requirements.txt\n--requirement=deps/a.in",
                "deps/a.in": "-rb.txt",
                "deps/b.txt": "chromadb==0.5.23",
            },
            "deps/b.txt",
        ),
    ],
)
def test_which_file_counts(files, origin, tmp_path):
    assert str(target(tmp_path, files)) == f"chromadb 0.5.23 (from {origin})"


@pytest.mark.parametrize(
    ("folder", "version"),
    [
        ("src/not/saved/yet", "0.5.23"),
        ("docs", "0.5.23"),
        ("packages/app/src", "0.5.23"),  # the workspace's lock covers it
        ("packages/other/src", "0.6.3"),
        ("vendor/clone", NEWEST),
    ],
)
def test_the_nearest_project_wins(folder, version, tmp_path):
    files = {
        "uv.lock": UV_LOCK,
        "docs/requirements.txt": "sphinx",
        "packages/app/pyproject.toml": project("chromadb"),
        "packages/other/pyproject.toml": project("chromadb<1"),
        "vendor/clone/.git/HEAD": "",
    }
    assert spell(target(tmp_path, files, folder).version) == version


@pytest.mark.parametrize(
    ("setting", "version"), [("0.6.1", "0.6.1"), ("1.0", "1.0.21"), ("7.1", "7.1.0")]
)
def test_the_setting_comes_first(setting, version, tmp_path):
    found = target(tmp_path, {"uv.lock": UV_LOCK}, setting=setting)
    assert str(found) == f"chromadb {version} (from the chromadb-version setting)"


@pytest.mark.parametrize(
    ("name", "text"),
    [("requirements.txt", "chromadb=={{ version }}"), ("pyproject.toml", '[project\n"chromadb"')],
)
def test_a_broken_file_is_named(name, text, tmp_path):
    found = target(tmp_path, {name: text})
    assert str(found) == f"chromadb {NEWEST} (the newest known, as {name} could not be read)"


def test_nothing_declared(tmp_path):
    assert str(target(tmp_path, {})) == f"chromadb {NEWEST} (the newest known)"


def test_a_pin_needs_no_packaging(tmp_path):
    write(tmp_path, {"requirements.txt": "chromadb==0.5.23"})
    code = (
        "import pathlib, sys; from chroma_lint.project.target import Targets;"
        "print(Targets().of(pathlib.Path.cwd(), None).version, 'packaging' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "(0, 5, 23) False\n"


PIPENV_LOCK = '{"default": {"chromadb": {"hashes": ["sha256:0"], "version": "==0.5.3"}}}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "text", "version"),
    [
        ("Pipfile.lock", PIPENV_LOCK, "0.5.3"),
        ("Pipfile", '[packages]\nchromadb = "==0.5.3"', "0.5.3"),
        ("Pipfile", '[packages]\nchromadb = {version = "<0.5", extras = ["a"]}', "0.4.24"),
        ("Pipfile", '[packages]\nchromadb = "*"', NEWEST),
        ("setup.py", "setup(install_requires=['numpy', 'chromadb>=0.4, <0.6'])", "0.5.23"),
        ("setup.py", '# "chromadb==0.4.24",\nx = ["chromadb==0.6.3; os_name != \'a\'"]', "0.6.3"),
        ("setup.py", 'x = [f"chromadb=={VERSION}", "my-chromadb==0.4.0"]', NEWEST),
        ("setup.cfg", "[options]\ninstall_requires =\n    chromadb~=0.4.15\n    numpy", "0.4.24"),
        ("environment.yml", "dependencies:\n  - conda-forge::chromadb=0.5  # why", "0.5.23"),
        ("environment.yml", "dependencies:\n  - chromadb=0.5.3\n", "0.5.3"),
        ("environment.yml", "dependencies:\r  - chromadb=0.5.3\r", "0.5.3"),
        ("environment.yml", "dependencies:\n  - chromadb=0.5.3=py311h0_1\n", "0.5.3"),
        ("environment.yaml", "dependencies:\n  - pip:\n      - chromadb==0.6.3\n", "0.6.3"),
    ],
)
def test_other_project_files(name, text, version, newline, encoding, tmp_path):
    found = target(tmp_path, {name: text.replace("\n", newline).encode(encoding)})
    assert spell(found.version) == version
    assert "could not" not in found.origin

import re

import pytest
from flake8.api.legacy import get_style_guide

from tests.integrations.samples import CLOUD, FORK, JOBS, PROJECT, run
from tests.projects import write

FOUND = f"app/jobs.py:3:15: CHR001 {FORK}"

# Runs the real flake8, and logs each analysis and the import of the engine.
WATCHED = """
import multiprocessing, sys
from flake8.main.cli import main

def log(frame, event, argument):
    if event == "call" and frame.f_code.co_qualname == "Linter.check":
        print("analysis", file=sys.stderr, flush=True)

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    sys.setprofile(log)
    main(sys.argv[2:])
    print("engine" if "chroma_lint.engine" in sys.modules else "no engine", file=sys.stderr)
"""


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", PROJECT)


def flake8(project, *arguments, **options):
    result = run("flake8", *arguments, cwd=project, **options)
    assert result.stderr == ""
    return [line.removeprefix("./") for line in result.stdout.splitlines()]


def watched(project, *arguments):
    script = write(project.parent, {"watched.py": WATCHED}) / "watched.py"
    result = run("python", script, *arguments, cwd=project)
    return result.stdout.splitlines(), result.stderr.splitlines()


def test_it_is_on_by_default_and_reads_files_that_were_not_named(project):
    assert flake8(project, "app/jobs.py") == [FOUND]


def test_select_chooses_among_the_codes(project):
    write(project, {"app/jobs.py": f"{JOBS}docs.fork_count()\nimport os\n"})
    (line,) = flake8(project, "--select=CHR002")
    assert line.startswith("app/jobs.py:4:6: CHR002 ")


def test_noqa_and_disable_noqa(project):
    write(project, {"app/jobs.py": f"{JOBS.rstrip()}  # noqa: CHR001\n"})
    assert flake8(project) == []
    assert flake8(project, "--disable-noqa") == [FOUND]


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_report_the_same_and_forked_ones_share_one_analysis(project, start_method):
    write(project, {f"app/job{number}.py": JOBS for number in range(5)})
    lines, log = watched(project, start_method, "--jobs=2")
    assert [re.sub(r"^\./|(?<=job)\d", "", line) for line in lines] == [
        *[FOUND.replace("jobs", "job")] * 5,
        FOUND,
    ]
    if start_method == "fork":  # a spawned worker does not inherit the log
        assert log == ["analysis", "engine"]


def test_a_project_without_chroma_does_not_load_the_engine(project):
    write(project, {"app/db.py": "docs = monochromatic = None\n"})
    assert watched(project, "fork") == ([], ["no engine"])


def test_chroma_is_found_in_a_tree_with_much_ignored_data(project):
    write(project, {".gitignore": "data/\n"} | {f"data/{n}": "" for n in range(3_001)})
    assert flake8(project, "app/jobs.py") == [FOUND]


def test_other_selections_do_not_load_the_engine(project):
    assert watched(project, "fork", "--select=E,C901") == ([], ["no engine"])


def test_standard_input_stands_in_for_its_file(project):
    arguments = ("--stdin-display-name=app/jobs.py", "-")
    assert flake8(project, *arguments, input=f"\n{JOBS}") == [FOUND.replace(":3:", ":4:")]
    assert flake8(project, "-", input=JOBS) == [FOUND.replace("app/jobs.py", "stdin")]


def test_the_projects_settings_apply(project):
    write(project, {"pyproject.toml": '[tool.chroma-lint]\nignore = ["CHR001"]\n'})
    assert flake8(project, "--select=CHR") == []


def test_a_bad_setting_is_one_line(project):
    write(project, {"pyproject.toml": "[tool.chroma-lint]\nignroe = []\n"})
    result = run("flake8", cwd=project)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.endswith("unknown setting 'ignroe'; did you mean 'ignore'?")


def test_missing_and_broken_files_are_left_to_flake8(project):
    write(project, {"app/broken.py": "import chromadb\ndef (\n"})
    codes = [line.split()[1] for line in flake8(project, "app", "missing.py")]
    assert codes == ["E999", "CHR001", "E902"]


def test_the_python_api_checks_afresh_each_time(project, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "elsewhere", {"pyproject.toml": ""}))
    guide = get_style_guide(select=["CHR"])
    assert guide.check_files([str(project / "app/jobs.py")]).total_errors == 1
    write(project, {"app/db.py": CLOUD})
    assert guide.check_files([str(project / "app/jobs.py")]).total_errors == 0


def test_a_rule_that_is_off_by_default_runs_when_its_code_is_named(project):
    assert flake8(project, "--select=CHR", "app/db.py") == []
    (line,) = flake8(project, "--extend-select=CHR110", "app/db.py")
    assert line.split()[1] == "CHR110"

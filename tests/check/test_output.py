import json

import pytest

from tests.projects import CLIENT, FORK, JSON, reported


def test_full_format_shows_line_origin_exception_and_advice(check):
    result = check({"app.py": FORK})
    assert result.exit_code == 1
    lines = [line.strip() for line in result.stdout.splitlines()]
    assert lines[:6] == [
        "app.py:3:6: CHR001 error: `fork()` raises NotImplementedError on an embedded client",
        '3 | docs.fork("copy")',
        "|      ^^^^",
        "from: app.py:2:8: the client is built here",
        'docs = chromadb.EphemeralClient().create_collection("docs")',
        "raises: NotImplementedError: Collection forking is not implemented for Local Chroma",
    ]
    assert "more: chroma-lint explain fork-local" in lines
    assert lines[-1] == "Found 1 error. 1 can be fixed with --fix."
    assert "\x1b" not in result.stdout


def test_colour_on_a_terminal_unless_refused(check):
    assert "\x1b[31m" in check({"app.py": FORK}, color=True).stdout
    assert "\x1b" not in check({}, color=True, env={"NO_COLOR": "1"}).stdout


def test_path_from_the_constructor_crosses_files(check):
    files = {
        "db.py": "import chromadb\ndef connect():\n    return chromadb.Client()\n",
        "jobs.py": "def run(client):\n    client.get_collection('docs').fork('copy')\n",
        "main.py": "from db import connect\nimport jobs\nclient = connect()\njobs.run(client)\n",
    }
    steps = [line.strip() for line in check(files).stdout.splitlines() if ".py:" in line][1:]
    assert steps == [
        "from: db.py:3:12: the client is built here",
        "then: main.py:3:10: returned by `connect`",
        "then: main.py:4:1: passed to `run`",
    ]


def test_json_has_ruffs_shape(check):
    [row] = json.loads(check({"app/jobs.py": FORK}, *JSON).stdout)
    fix, message = row.pop("fix"), row.pop("message")
    assert "fork" in message
    assert row == {
        "code": "CHR001",
        "severity": "error",
        "filename": "app/jobs.py",
        "cell": None,
        "location": {"row": 3, "column": 6},
        "end_location": {"row": 3, "column": 10},
        "url": None,
    }
    assert fix["applicability"] == "safe"
    assert {key for edit in fix["edits"] for key in edit} == {"content", "location", "end_location"}


def test_url_comes_from_the_setting(check):
    files = {"a.py": FORK, "pyproject.toml": '[tool.chroma-lint]\ndocs-url = "https://d.test/x/"'}
    assert json.loads(check(files, *JSON).stdout)[0]["url"] == "https://d.test/x/rules/CHR001/"


def test_control_characters_stay_text(check):
    source = CLIENT + 'docs.fork("copy")  # \x1b[2J\u202e\n'
    for output_format in ("full", "concise"):
        output = check({"a\x1b[31m\n.py": source}, "--output-format", output_format, color=True)
        assert "\x1b[2J" not in output.stdout
        assert "\u202e" not in output.stdout
        assert "a\\x1b[31m\\n.py" in output.stdout


def test_a_file_name_never_starts_a_ci_command(check):
    assert check({"::error::a.py": FORK}).stdout.startswith("./::error::a.py:3:6")


def test_caret_allows_for_tabs_and_wide_characters(check):
    lines = check({"a.py": CLIENT + 'if input():\n\tx = "日本"; docs.fork("copy")\n'}).stdout
    code, caret = lines.splitlines()[1:3]
    assert caret.index("^") == code.index("fork") + 2


@pytest.mark.parametrize(
    ("source", "args", "code"),
    [(CLIENT, [], 0), (FORK, [], 1), (FORK, ["--exit-zero"], 0), (FORK, ["--fix"], 0)],
)
def test_exit_codes(check, source, args, code):
    assert check({"a.py": source}, *args).exit_code == code


def test_diff_writes_nothing(check, tmp_path):
    result = check({"a.py": FORK}, "--diff")
    assert (result.exit_code, (tmp_path / "a.py").read_text()) == (1, FORK)
    assert '-docs.fork("copy")' in result.stdout


def test_fixing_several_files_mentions_the_shared_module(check):
    assert "guards-module" not in check({"a.py": FORK}, "--fix").output
    assert "guards-module" in check({"b.py": FORK, "c.py": FORK}, "--fix").stderr


def test_a_link_and_its_target_are_fixed_once(check, tmp_path):
    (tmp_path / "link.py").symlink_to("a.py")
    assert check({"a.py": FORK}, "--fix").exit_code == 0
    assert (tmp_path / "link.py").is_symlink()
    assert (tmp_path / "a.py").read_text().count("def _fork_or_copy") == 1


def test_statistics(check):
    result = check({"a.py": FORK + "docs.fork('two')\ndocs.fork_count()\n"}, "--statistics")
    assert [line.split()[:2] for line in result.stdout.splitlines()[:2]] == [
        ["2", "CHR001"],
        ["1", "CHR002"],
    ]


def test_standard_input_stands_for_a_file_in_its_project(check):
    text = "from db import docs\ndocs.fork('copy')\n"
    files = {"db.py": CLIENT, "jobs.py": ""}
    result = check(files, "-", "--stdin-filename", "jobs.py", *JSON, input=text)
    assert reported(result) == ["jobs.py:2 CHR001"]


def test_standard_input_is_fixed_to_standard_output(check):
    result = check({}, "-", "--fix", input=FORK)
    assert result.exit_code == 0
    assert result.stdout.endswith('_fork_or_copy(docs, "copy")\n')
    assert check({}, "-", "--fix", input=CLIENT).stdout == CLIENT

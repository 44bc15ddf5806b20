"""What `chroma-lint explain` reads, prints and exits with."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from chroma_lint.cli import main
from chroma_lint.cli.explain import MAX_MEGABYTES
from chroma_lint.kb.loading import record_json, shipped_records
from chroma_lint.kb.matching import browser_rules
from chroma_lint.kb.rendering import markdown_prose, record_markdown

HERE = Path(__file__).parent
TRACEBACK = (HERE / "field/fork-local.txt").read_text("utf-8")


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["explain", *arguments], input=stdin)


def test_a_traceback_gets_its_line_cause_fix_and_versions():
    result = run(stdin=TRACEBACK)
    record = shipped_records()["fork-local"]
    assert result.exit_code == 0
    assert '/app/bad.py:15\n    backup = collection.fork("articles-backup")' in result.stdout
    flowing = " ".join(result.stdout.split())
    for text in (record.meaning, *record.solutions, ", ".join(record.evidence.fixed)):
        assert text in flowing
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_logs_as_shells_save_them(encoding):
    result = run("-", "--output-format", "json", stdin=f"café\n{TRACEBACK}".encode(encoding))
    record = record_json(shipped_records()["fork-local"])
    assert json.loads(result.stdout) == {
        "matches": [{"slug": "fork-local", "match": "exact", "record": record}]
    }


def test_arguments_may_be_unquoted_or_start_with_dashes():
    assert run("Reset", "is", "disabled", "by", "config").exit_code == 0
    assert run("-" * 75 + "\n" + TRACEBACK).exit_code == 0
    assert run("--output", "json").exit_code == 2


def test_no_sure_match_is_labelled_and_exits_1():
    result = run("KeyError: '_type'")
    assert result.exit_code == 1
    assert result.stdout.startswith("No sure match.\n\nNearest records")
    matches = json.loads(run("KeyError: '_type'", "--output-format", "json").stdout)["matches"]
    assert {match["match"] for match in matches} == {"fuzzy"}


def test_empty_and_oversized_input_are_refused_in_one_line():
    for stdin, cause in ((b" \n", "2>&1"), (b"x" * (MAX_MEGABYTES * 2**20 + 1), "larger than")):
        result = run(stdin=stdin)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert cause in result.stderr


def test_the_users_text_cannot_drive_the_terminal():
    result = run(stdin=TRACEBACK.replace("articles-backup", "\x1bc\x07"))
    assert "\\x1bc\\x07" in result.stdout


def test_markdown_keeps_code_spans_and_shows_the_rest_as_typed():
    assert markdown_prose("<b> *a* `x[0] * <y>` [z]") == r"\<b\> \*a\* `x[0] * <y>` \[z\]"
    record = shipped_records()["fork-local"]
    assert f"```python\n{record.fixed_example.text}```" in record_markdown(record)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_syntax_means_the_same_in_javascript():
    syntax = browser_rules(shipped_records())["syntax"]
    texts = [path.read_text("utf-8") for path in sorted(HERE.glob("*/*.txt"))]
    script = """
        const {syntax, texts} = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(Object.values(syntax).map(source =>
            texts.map(text => text.match(new RegExp(source, "gm")) || []))));
    """
    data = json.dumps({"syntax": syntax, "texts": texts})
    found = subprocess.run(["node", "-e", script], input=data.encode(), capture_output=True)
    assert json.loads(found.stdout) == [
        [[match[0] for match in re.finditer(source, text, re.MULTILINE)] for text in texts]
        for source in syntax.values()
    ]

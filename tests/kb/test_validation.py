import json
import re
import shutil
import subprocess

import pytest

from chroma_lint.kb.loading import load_record, shipped_records
from chroma_lint.kb.models import Versions
from chroma_lint.kb.patterns import check_pattern, literal_pattern, plain_message
from tests.kb.samples import ALWAYS, db, sample_message, write_record


def with_message(**changes):
    return {"messages": [sample_message(**changes)]}


def test_a_valid_record_passes(tmp_path):
    result = db("validate", write_record(tmp_path))
    assert (result.exit_code, result.output) == (0, "1 record: no problems\n")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"severity": "fatal"}, "severity: Input should be"),
        ({"schemaVersion": 2}, "schemaVersion: "),
        ({"titel": "x"}, "titel: Extra inputs"),
        ({"rules": ["E501"]}, "rules[0]: "),
        ({"help": "Pass None."}, "help: write one line that starts in lower case"),
        ({"related": ["nowhere"]}, "related[0]: there is no record 'nowhere'"),
        ({"related": ["sample"]}, "related[0]: a record cannot be related to itself"),
        ({"fixedExample": None}, "fixedExample: a published record needs one"),
        ({"fixedExample": {"code": ["print(1)"]}}, "fixedExample: it must assert"),
        ({"failingExamples": []}, "shownBy: there is no failing example named 'main'"),
        (with_message(pattern="other words"), "messages[0]: pattern does not match example"),
        (with_message(pattern="Expected .* operator"), "messages[0].pattern: '* ' is not allowed"),
        (with_message(shownBy=None), "messages[0]: give either shownBy"),
        (with_message(claimedBy="other"), "messages[0].claimedBy: 'other' does not have"),
        (with_message(versions={"first": "1.0.10", "last": "1.0.9"}), "messages[0].versions: "),
        (
            with_message(
                source={"file": "a.py", "line": 3, "permalink": "https://x.test/blob/main/a.py#L3"}
            ),
            "messages[0].source: permalink must end in /blob/<commit>/a.py#L3",
        ),
    ],
)
def test_a_bad_record_is_named_with_its_field(tmp_path, changes, expected):
    path = write_record(tmp_path, **changes)
    result = db("validate", tmp_path)
    assert result.exit_code == 1
    assert f"{path}: {expected}" in result.output


@pytest.mark.parametrize("content", [b"", b'{"slug": ', b"\xff\xfe\xfa", b"[" * 100_000, b"[]"])
def test_a_file_that_is_no_record_is_named_and_the_rest_are_checked(tmp_path, content):
    write_record(tmp_path, related=["nowhere"])
    (tmp_path / "broken.json").write_bytes(content)
    result = db("validate", tmp_path)
    assert f"{tmp_path / 'broken.json'}: " in result.output
    assert result.output.endswith("2 records: 2 problems\n")


def test_the_file_is_named_after_the_slug(tmp_path):
    path = write_record(tmp_path).rename(tmp_path / "other.json")
    assert "slug: 'sample' is not the name of the file" in db("validate", path).output


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = write_record(tmp_path, title="Größe")
    expected = load_record(path)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert load_record(path) == expected


def test_two_records_may_not_claim_one_message(tmp_path):
    first = write_record(tmp_path)
    write_record(tmp_path, slug="rival")
    assert "messages[0]: the record 'rival' claims this message too" in db("validate", first).output

    write_record(tmp_path, slug="rival", **with_message(claimedBy="sample"))
    assert db("validate", tmp_path).exit_code == 0


def test_a_draft_may_be_incomplete_and_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    failing = [{"name": "main", "code": [f"open({str(marker)!r}, 'w')"]}]
    path = write_record(tmp_path, status="unverified", fixedExample=None, failingExamples=failing)
    assert db("validate", path).exit_code == 0
    assert "its status is unverified" in db("verify", "--installed", path).output
    assert not marker.exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["validate", "fork-locl"], "did you mean 'fork-local'?"),
        (["verify", "fork-local", "--chromadb-version", "../1"], "is not a chromadb release"),
        (["verify", "--installed", "--chromadb-version", "1.5.9"], "give either"),
    ],
)
def test_bad_usage_exits_2_with_one_line(arguments, expected):
    result = db(*arguments)
    assert result.exit_code == 2
    assert expected in result.output
    assert result.output.count("\n") == 1


def test_ranges_are_inclusive_and_compare_as_versions():
    versions = Versions(first="1.0.7", last="1.0.10")
    inside = [patch for patch in range(13) if f"1.0.{patch}" in versions]
    assert inside == [7, 8, 9, 10]
    assert "0.4.24" in Versions(**ALWAYS)


@pytest.mark.parametrize(
    "pattern",
    [
        *["a.*b", "a+", "a{2,}", "a(?:bc){1,9}", "a.{1,300}b.{1,300}c"],  # could backtrack badly
        *[r"a\d", r"a\b", "a(?P<x>b)", "a(?i)b", "a(?<=b)", "a?+", r"a\ b"],  # read differently
        *["^a", "a$", ".a", "a|b", "a?", "a(b)", "a(?:b", "a[]", "a  b"],
    ],
)
def test_patterns_outside_the_common_syntax_are_refused(pattern):
    with pytest.raises(ValueError, match=r"\w"):
        check_pattern(pattern)


def test_a_literal_pattern_is_allowed_and_matches_only_its_text():
    text = "\x1b[91mgot {'$a': [1.5]} (x|y)?\n  ^*+ C:\\dir-name"
    pattern = check_pattern(literal_pattern(text))
    assert re.fullmatch(pattern, plain_message(text))
    assert not re.search(pattern, plain_message(text.replace("1.5", "105")))


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_reads_every_shipped_pattern_as_python_does():
    messages = [message for record in shipped_records().values() for message in record.messages]
    patterns = [message.pattern for message in messages]
    texts = [plain_message(message.example) for message in messages]
    script = """
        const [patterns, texts] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        const found = patterns.map(p => texts.map(text => text.match(new RegExp(p))?.[0] ?? null));
        console.log(JSON.stringify(found));
    """
    output = subprocess.check_output(
        ["node", "-e", script], input=json.dumps([patterns, texts]), encoding="utf-8"
    )
    assert json.loads(output) == [
        [found and found[0] for found in map(re.compile(pattern).search, texts)]
        for pattern in patterns
    ]

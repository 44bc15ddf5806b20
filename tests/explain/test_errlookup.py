"""ErrLookup version 2, in both directions."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from chroma_lint.cli import main
from chroma_lint.kb.errlookup import export_record, import_draft
from chroma_lint.kb.explaining import explain
from chroma_lint.kb.loading import load_record, shipped_records

WHEN = "2026-01-01T00:00:00Z"
COMMIT = "11f3c7435e71024aa0a2b53710a28d3289d922d1"
ENTRY = {
    "id": "0123456789abcdef",
    "repo": "chroma-core/chroma",
    "slug": "shard-is-resting",
    "errorCode": None,
    "errorMessage": "Shard {name} is resting (try later)",
    "messagePattern": r"Shard (.+?) is resting \(try later\)",
    "errorType": "exception",
    "errorClass": "RuntimeError",
    "httpStatus": None,
    "severity": "critical",
    "filePath": "chromadb/api/segment.py",
    "lineNumber": 12,
    "sourceCode": None,
    "sourceCodeStart": None,
    "sourceCodeEnd": None,
    "githubUrl": f"https://github.com/chroma-core/chroma/blob/{COMMIT}/chromadb/api/segment.py#L9-L14",
    "documentation": "The shard is resting.",
    "triggerScenarios": "Any call.",
    "commonSituations": "At night.",
    "solutions": ["Wait."],
    "exampleFix": "# before\nrun()\n\n# after\nwait()\nrun()",
    "handlingStrategy": None,
    "validationCode": None,
    "typeGuard": None,
    "tryCatchPattern": None,
    "preventionTips": [],
    "tags": ["shard"],
    "backgroundTag": None,
    "analyzedSha": COMMIT,
    "analyzedAt": WHEN,
    "schemaVersion": 2,
}


def document(**changes):
    return json.dumps({"record": {**ENTRY, **changes}, "datasetVersion": WHEN})


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        Path("in.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return CliRunner().invoke(main, ["db", "import", "in.txt", *options])

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_import_writes_a_valid_unverified_draft_here(run, encoding):
    assert run(document().encode(encoding)).exit_code == 0
    draft = load_record(Path("shard-is-resting.json"))
    (message,) = draft.messages
    assert (draft.status, draft.evidence.fixed, message.basis) == (
        "unverified",
        [],
        "read in source",
    )
    assert (message.errlookup_id, message.backend, message.source.line) == (
        ENTRY["id"],
        "segment",
        12,
    )
    assert message.matches("Shard west-1 is resting (try later)")
    assert draft.failing_examples[0].code == ["run()"]
    assert draft.fixed_example.code == ["wait()", "run()"]


def test_import_stays_in_its_folder_and_overwrites_nothing(run):
    assert run(document(slug="../../Up"), "-o", "drafts").exit_code == 0
    Path("drafts/up.json").write_text("my edits")
    again = run(document(slug="../../Up"), "-o", "drafts")
    assert (again.exit_code, Path("drafts/up.json").read_text()) == (2, "my edits")


def test_import_points_to_a_record_that_has_the_message(run):
    result = run(document(errorMessage="Fork count is not implemented for SegmentAPI"))
    assert "fork-count-local already explains" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "top level"),
        (json.dumps(ENTRY), "record: Field required"),
        (document(schemaVersion=3), "record.schemaVersion"),
        (document(solutions="Wait."), "record.solutions"),
        (document(documentation="\ud800"), "record.documentation"),
        (document(documentation="x" * 2**20), "larger than"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_gets_one_line_and_no_file(run, content, cause):
    result = run(content)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr
    assert list(Path().glob("*.json")) == []


def test_every_message_is_exported_under_an_id_of_its_own_and_imports_again():
    records = shipped_records()
    exported = [(r, found) for r in records.values() for found in export_record(r, WHEN)]
    for key in ("id", "slug"):
        assert len({found["record"][key] for _, found in exported}) == len(exported)
    for record, found in exported:
        assert list(found["record"]) == list(ENTRY)
        draft = import_draft(json.dumps(found).encode())
        assert (draft.meaning, draft.solutions) == (record.meaning, record.solutions)
        assert draft.messages[0].pattern == found["record"]["messagePattern"]
    patterns = {found["record"]["messagePattern"] for _, found in exported}
    assert patterns == {message.pattern for r in records.values() for message in r.messages}
    record, found = exported[-1]
    assert explain(found["record"]["id"], records).matches[0].record == record


def test_errlookups_own_id_is_kept():
    exported = export_record(shipped_records()["fork-local"], WHEN)
    (entry,) = [
        found["record"] for found in exported if found["record"]["id"] == "2574eaca5d886645"
    ]
    assert entry["errorMessage"] == "Collection forking is not implemented for SegmentAPI"
    assert "SegmentAPI" in entry["exampleFix"].partition("# after")[0]

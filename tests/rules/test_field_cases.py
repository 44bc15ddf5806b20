"""All default rules together, on failures that users have really met."""

import json
from pathlib import Path

import pytest

from tests.projects import lint, read_cases

CASES = {
    name: {**json.loads(files.pop("case.json")), **files}
    for name, files, _ in read_cases(Path(__file__).with_name("field_cases.txt"))
}
# Source shows these only in part, and shows enough in these programs.
PROVABLE = [
    "add-existing-id-ignored",
    "collection-already-exists",
    "get-or-create-ignores-space",
    "get-order-not-request-order",
    "instance-different-settings",
    "l2-distance-read-as-cosine",
    "readonly-after-rmtree",
    "reset-disabled",
]
VISIBLE = [name for name, case in CASES.items() if case["visible_in_source"] == "yes"]


@pytest.mark.parametrize("name", VISIBLE + PROVABLE)
def test_mistake_is_reported_on_the_newest_release_where_it_fails(tmp_path, name):
    case = CASES[name]
    findings = lint(tmp_path, case["bad.py"], chromadb_version=case["fails_on"][0])
    assert {finding.location.row for finding in findings} & set(case["lines"])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["works_on"]])
def test_program_is_clean_on_the_releases_where_it_works(tmp_path, name):
    for version in CASES[name]["works_on"]:
        findings = lint(tmp_path, CASES[name]["bad.py"], chromadb_version=version)
        assert [(version, finding.code, finding.message) for finding in findings] == []


@pytest.mark.parametrize("name", CASES)
def test_remedy_is_clean(tmp_path, name):
    source = CASES[name]["good.py"]
    findings = lint(tmp_path, source, chromadb_version="1.5.9")
    allowed = {"CHR010"} if "HttpClient" in source else set()
    assert [(f.code, f.message) for f in findings if f.code not in allowed] == []

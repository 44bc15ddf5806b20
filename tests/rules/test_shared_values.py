"""A container is judged as written until something may have changed it."""

from tests.projects import CLIENT, lint

ROWS = CLIENT + 'rows = [{"a": 1}, {"a": 2}, {"a": 3}, {"a": 4}, {"a": {"nested": 5}}]\n'
ADD = "docs.add(ids=list(input()), documents=list(input()), metadatas=rows)\n"


def test_a_late_item_of_a_long_list_is_judged(tmp_path):
    findings = lint(tmp_path, ROWS + ADD + ADD, select=["CHR330"])
    assert {finding.code for finding in findings} == {"CHR330"}


def test_items_changed_in_a_loop_are_unknown(tmp_path):
    change = 'for row in rows:\n    row["a"] = str(row["a"])\n'
    assert lint(tmp_path, ROWS + change + ADD, select=["CHR330"]) == []

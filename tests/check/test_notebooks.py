import json

import pytest

from tests.projects import CLIENT, JSON, notebook

CALL = 'x = 1\ndocs.fork("copy")'


def places(result):
    return [(row["code"], row["cell"], row["location"]["row"]) for row in json.loads(result.stdout)]


def test_names_flow_across_cells_and_findings_name_the_cell(check):
    files = {"a.ipynb": notebook("# Title", CLIENT, "", CALL)}
    assert places(check(files, *JSON)) == [("CHR001", 4, 2)]
    assert check({}).stdout.startswith("a.ipynb:cell 4:2:6: CHR001")


@pytest.mark.parametrize(
    "cell",
    [
        "%pip install chromadb\n!ls 'unclosed (",
        "pip install chromadb",
        "files = !ls\nspent = %timeit -o 1",
        "for a in b:\n    !echo {a} \\\n    more",
        "docs.fork?\n??docs",
        '%%bash\ndocs.fork("copy") && fi',
        '%%writefile x.py\ndocs.fork("copy")',
        'y = (1\n% 2\n!= 3)\nz = """\n%d "\n"""',
        "await input()",
        "  y = 1\n  z = 2",
        "raise SystemExit",
    ],
)
def test_ipython_syntax_is_skipped(check, cell):
    assert places(check({"a.ipynb": notebook(CLIENT, cell, CALL)}, *JSON)) == [("CHR001", 3, 2)]


def test_a_timed_cell_is_python(check):
    files = {"a.ipynb": notebook(CLIENT, f"%%time\n{CALL}")}
    assert places(check(files, *JSON)) == [("CHR001", 2, 3)]


def test_a_broken_cell_hides_no_other(check):
    files = {"a.ipynb": notebook(CLIENT, "x = 1\ndef (", CALL)}
    assert places(check(files, *JSON)) == [("CHR900", 2, 2), ("CHR001", 3, 2)]


def test_a_notebook_uses_the_projects_modules(check):
    files = {"db.py": CLIENT, "notebooks/a.ipynb": notebook("from db import docs", CALL)}
    assert places(check(files, *JSON)) == [("CHR001", 2, 2)]


def test_a_notebook_that_is_not_json(check):
    [row] = json.loads(check({"a.ipynb": notebook(CLIENT)[:-9]}, *JSON).stdout)
    assert row["code"] == "CHR900"
    assert "not valid JSON" in row["message"]

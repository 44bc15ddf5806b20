import json
import re
from pathlib import Path

from tests.integrations.editor import started
from tests.integrations.samples import EMBEDDED, JOBS, PROJECT, run
from tests.projects import write

FILES = PROJECT | {
    "pyproject.toml": """
        [tool.chroma-lint]
        exclude = ["old"]
        per-file-ignores = { "app/quiet.py" = ["CHR001"] }
    """,
    "app/quiet.py": f"{JOBS}docs.fork_count()\ndocs.fork_count()  # noqa: CHR002\n",
    "app/windows.py": '\ufefffrom .db import docs\r\n\x0c\r\nx = "😀"; docs.fork(x)\r\n'.encode(),
    "app/served.py": EMBEDDED.replace('PersistentClient("store")', "HttpClient()")
    + "docs.get_indexing_status()\n",
    "app/helpers.py": "def snapshot(collection):\n\treturn collection.fork('copy')\n",
    "main.py": "from app import db, helpers\n\nhelpers.snapshot(db.docs)\n",
    "old/jobs.py": JOBS,
}


async def test_the_cli_flake8_and_the_language_server_agree(tmp_path):
    write(tmp_path, FILES)
    listed = json.loads(run("chroma-lint", "check", "--output-format=json", cwd=tmp_path).stdout)
    cli = [(f["filename"], *f["location"].values(), f["code"], f["message"]) for f in listed]
    assert [finding[:4] for finding in cli if finding[3].startswith("CHR0")] == [
        ("app/helpers.py", 2, 20, "CHR001"),
        ("app/jobs.py", 3, 15, "CHR001"),
        ("app/quiet.py", 4, 6, "CHR002"),
        ("app/served.py", 5, 6, "CHR010"),
        ("app/windows.py", 3, 15, "CHR001"),
    ]

    report = run("flake8", "--select=CHR", "--jobs=2", cwd=tmp_path).stdout
    rows = re.findall(r"(.*):(\d+):(\d+): (\w+) (.*)", report)
    assert [(Path(p).as_posix(), int(r), int(c), *rest) for p, r, c, *rest in rows] == cli

    async with started(tmp_path, encoding="utf-32") as editor:
        uris = {name: editor.open(tmp_path / name) for name in sorted(FILES) if ".py" in name}
        served = [
            (name, d.range.start.line + 1, d.range.start.character + 1, d.code, d.message)
            for name, uri in uris.items()
            for d in await editor.diagnostics(uri)
        ]
    assert served == cli

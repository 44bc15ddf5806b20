"""How many labelled call sites the analysis reaches: python -m benchmarks.recall CORPUS SITES.

SITES has one JSON object to a line, with `package`, `file`, `line`, `method` and `deployments`.
In a scratch copy each call is renamed to `fork`, and every blanket handler is narrowed.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

from chroma_lint.engine.linter import Linter

_BLANKET = re.compile(
    r"\b(except\s*\(?[\w., ]*?|suppress\()\b(?:BaseException|Exception|RuntimeError)\b"
)


def _rename(package: Path, site: dict[str, Any]) -> tuple[Path, int]:
    path = package / site["file"]
    lines = _BLANKET.sub(r"\1KeyError", path.read_text()).replace("except:", "except KeyError:")
    rows = lines.split("\n")
    call = rf"({re.escape(site['receiver'])}\s*\.){site['method']}\b"
    rows[site["line"] - 1], count = re.subn(call, r"\1fork", rows[site["line"] - 1], count=1)
    if not count:
        raise click.ClickException(f"no such call at {path}:{site['line']}")
    path.write_text("\n".join(rows))
    return path, site["line"]


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("sites", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(corpus: Path, sites: Path) -> None:
    labelled = [json.loads(line) for line in sites.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for package in {site["package"] for site in labelled}:
            shutil.copytree(corpus / package, scratch / package)
        places = [_rename(scratch / site["package"], site) for site in labelled]
        findings = Linter({"select": ["CHR001"], "no_cache": True}).check([scratch])
    reported = {(finding.source.path, finding.location.row) for finding in findings}
    outcomes: dict[bool, list[bool]] = {True: [], False: []}
    for site, place in zip(labelled, places, strict=True):
        is_embedded = "embedded" in site["deployments"]
        outcomes[is_embedded].append(place in reported)
        if is_embedded != (place in reported):
            verdict = "missed" if is_embedded else "wrongly reported"
            click.echo(f"{verdict}: {site['package']}/{site['file']}:{site['line']}")
    for is_embedded, label in ((True, "an embedded client reaches"), (False, "none reaches")):
        found = outcomes[is_embedded]
        click.echo(f"reported {sum(found)} of the {len(found)} sites that {label}")


if __name__ == "__main__":
    main()

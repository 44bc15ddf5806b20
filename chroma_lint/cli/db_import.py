"""`chroma-lint db import`: start a record from one of ErrLookup's."""

from pathlib import Path
from typing import BinaryIO

import click

from chroma_lint.errors import UserError
from chroma_lint.terminal import printable

MAX_MEGABYTES = 1


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option(
    "-o",
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Write the draft here instead of in the current folder.",
)
def command(file: BinaryIO, output_dir: Path) -> None:
    """Turn an ErrLookup version 2 record into a draft marked unverified. Runs none of its code."""
    from chroma_lint.kb.errlookup import import_draft
    from chroma_lint.kb.loading import record_json, shipped_records, to_json

    name = getattr(file, "name", "<stdin>")
    limit = MAX_MEGABYTES * 1024 * 1024
    data = file.read(limit + 1)
    if len(data) > limit:
        raise UserError(f"{name}: larger than {MAX_MEGABYTES} MB, which no single record is")
    try:
        draft = import_draft(data)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error

    target = output_dir / f"{draft.slug}.json"
    content = to_json(record_json(draft)).encode()
    output_dir.mkdir(parents=True, exist_ok=True)
    try:
        with target.open("xb") as output:
            output.write(content)
    except FileExistsError as error:
        raise UserError(f"{target} exists; move it, or choose another --output-dir") from error
    click.echo(printable(f"wrote {target}, an unverified draft"))
    for record in shipped_records().values():
        if any(message.matches(draft.messages[0].example) for message in record.messages):
            click.echo(f"note: the record {record.slug} already explains this message", err=True)

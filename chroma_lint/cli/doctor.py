"""`chroma-lint doctor`."""

import json
from dataclasses import asdict

import click


@click.command("doctor")
@click.option(
    "--python",
    metavar="PATH",
    help="The Python or virtual environment to check. "
    "Default: the active environment, else the project's, else the running Python.",
)
@click.option("--path", metavar="DIR", help="A store to check. It is only read.")
@click.option("--url", metavar="URL", help="A server to check, such as http://localhost:8000.")
@click.option(
    "--output-format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
@click.pass_context
def command(
    ctx: click.Context, python: str | None, path: str | None, url: str | None, output_format: str
) -> None:
    """Check an environment, a store or a server.

    Exits 0 if all is healthy, 1 if there are problems, and 2 if it could not check.
    """
    from chroma_lint.doctor.report import diagnose
    from chroma_lint.doctor.text import report_text

    report = diagnose(python, path, url)
    if output_format == "json":
        click.echo(json.dumps(asdict(report), indent=2))
    else:
        click.echo(report_text(report))
    ctx.exit(1 if report.problems else 0)

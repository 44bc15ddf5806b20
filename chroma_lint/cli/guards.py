"""`chroma-lint guards`"""

import click

from chroma_lint.fixes.wrappers import guards_text


@click.command("guards")
def command() -> None:
    """Print the fork wrappers as a module.

    Save it in your project and name it in the `guards-module` setting. Fixes then import the
    wrappers instead of inserting them into each file.
    """
    click.echo(guards_text(), nl=False)

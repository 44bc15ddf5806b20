"""The `chroma-lint` command. Each subcommand is the `command` of the module with its name."""

import os
from importlib import import_module
from typing import Any

import click

from chroma_lint import __version__
from chroma_lint.errors import UserError
from chroma_lint.terminal import printable

COMMANDS = ["check", "explain", "rules", "guards", "doctor", "lsp", "db"]


class _OneLineError(click.ClickException):
    exit_code = 2


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs: start-up is most of a small run's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone
        except (UserError, OSError) as error:
            raise _OneLineError(printable(str(error))) from error
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            if os.environ.get("CHROMA_LINT_DEBUG"):
                raise
            fault = f"a fault in chroma-lint: {error!r}; CHROMA_LINT_DEBUG=1 shows where"
            raise _OneLineError(printable(fault)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="chroma-lint", message="%(prog)s %(version)s")
def main() -> None:
    """Find, fix and explain mistakes in Python code that uses Chroma."""

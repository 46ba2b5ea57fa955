"""The `foldwise` program: its commands, and how errors and warnings reach the user.

A command imports what it needs inside its function, so that `--help` loads no numerical library.
"""

import io
import sys
import warnings
from typing import Annotated

import typer

from foldwise import __version__
from foldwise.cli import output
from foldwise.cli.compare import compare
from foldwise.cli.fit import fit
from foldwise.cli.options import with_groups
from foldwise.cli.predict import predict
from foldwise.cli.read import read
from foldwise.cli.split import split
from foldwise.cli.validate import validate
from foldwise.errors import InputError

BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (fit, predict, read, validate, compare, split):
    app.command()(with_groups(_command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"foldwise {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Cross-validate a model on a table, and read its error curve.

    Start with: foldwise fit FILE --target COLUMN
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Typer itself makes Ctrl-C and a closed pipe end quietly."""
    output.begin(sys.argv[1:] if arguments is None else arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: output.remark(f"Warning: {message}")
        try:
            app(arguments, prog_name="foldwise")
        except InputError as error:
            output.remark(f"Error: {error}")
            sys.exit(BAD_INPUT)
        except OSError as error:  # Such as a full disk behind standard output.
            output.remark(f"Error: Cannot finish: {error}.")
            sys.stdout = io.StringIO()  # Or Python would try the same write again as it exits.
            sys.exit(1)

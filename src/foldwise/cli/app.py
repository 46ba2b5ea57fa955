"""The `foldwise` program: its commands, and how errors and warnings reach the user.

A command imports what it needs inside its function, so that `--help` loads no numerical library.
"""

import importlib
import sys
import warnings
from typing import Annotated

import typer

from foldwise import __version__
from foldwise.errors import InputError

# Each name is a module of this package that holds a function of the same name.
COMMANDS = [
    "fit",
    "predict",
    "read",
    "validate",
    "compare",
    "split",
]
BAD_INPUT = 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _name in COMMANDS:
    app.command()(getattr(importlib.import_module(f"foldwise.cli.{_name}"), _name))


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


def _tell(label: str, message: object) -> None:
    from foldwise.display import Paragraph, to_text

    print(to_text([Paragraph(f"{label}: {message}")]), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Typer itself makes Ctrl-C and a closed pipe end quietly."""
    from foldwise.cli import output

    output.begin(sys.argv[1:] if arguments is None else arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _tell("Warning", message)
        try:
            app(arguments, prog_name="foldwise")
        except InputError as error:
            _tell("Error", error)
            sys.exit(BAD_INPUT)

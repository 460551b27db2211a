"""The list of commands, and the one place where an error becomes a line and an exit code."""

import sys

import typer

from analysis.errors import InputError

app = typer.Typer(
    help="Sperm concentration and motility from microscope video. For research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def main() -> None:
    try:
        app()
    except InputError as error:
        sys.exit(f"motiscope: {error}")

"""The ``sourcepick`` command. A command imports what it needs when it runs, so ``--help`` is quick."""

import io
import logging
import sys
from typing import Annotated

import typer

from sourcepick.cli import curves, picking, pooling, reporting, selecting, showcase, spending, studies, tables
from sourcepick.core.errors import InputError

app = typer.Typer(
    help="Tells you what to transfer from in reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (picking, pooling, selecting, reporting, studies, spending, tables, curves, showcase):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("sourcepick", version("sourcepick"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has an encoding that lacks λ, say
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("sourcepick")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="sourcepick")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)

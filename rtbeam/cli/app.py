"""The list of subcommands, and what plain `rtbeam` does."""

import logging
import sys
from typing import Annotated

import typer

from rtbeam.cli import checking, designing, files, lists, realtime

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    realtime.gui,
    files.locate,
    files.enhance,
    files.separate,
    realtime.live,
    checking.check,
    files.simulate,
    designing.design,
    designing.train,
    designing.reproduce,
    lists.devices,
    lists.arrays,
):
    app.command()(command)


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Locate and listen to sound sources with a microphone array.

    With no command, plays a demo scene: in the app, or in the terminal if there is no display.
    """
    logging.basicConfig(format="rtbeam: %(message)s")
    if sys.stderr.isatty():
        logging.getLogger("rtbeam").setLevel(logging.INFO)
    if version:
        from importlib import metadata

        print(metadata.version("rtbeam"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        realtime.demo()

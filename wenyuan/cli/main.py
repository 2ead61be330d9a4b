"""The `wenyuan` command: its subcommands, and the one place where errors become messages and exit codes."""

import atexit
import gc
import io
import os
import sys

import typer

from wenyuan.cli import (
    archives,
    building,
    collecting,
    corpus,
    editions,
    glyphs,
    history,
    pages,
    proofreading,
    serve,
    users,
)
from wenyuan.cli.console import tell
from wenyuan.io.processes import heed_interrupts
from wenyuan.records.errors import WenyuanError
from wenyuan.runtime.threads import ONE_THREAD

app = typer.Typer(
    help="Turn Chinese page scans into searchable text, and classify Chinese text corpora.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
for commands in (pages.app, archives.app, history.app, editions.app, proofreading.app, serve.app):
    app.add_typer(commands)
glyphs.app.add_typer(building.app)
app.add_typer(glyphs.app, name="glyphs")
app.add_typer(users.app, name="users")
corpus.app.add_typer(collecting.app)
app.add_typer(corpus.app, name="corpus")


def main() -> None:
    # Imports and readings make many objects that stay. Searching them for cycles at the usual rate, and at exit, is
    # time lost.
    gc.set_threshold(250_000)
    atexit.register(gc.freeze)
    heed_interrupts()
    for name, value in ONE_THREAD.items():
        os.environ.setdefault(name, value)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="wenyuan")
    except WenyuanError as error:
        tell(f"error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        tell(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
        sys.exit(1)

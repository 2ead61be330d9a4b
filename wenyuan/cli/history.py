"""Commands that take pages out of an archive, show what has changed in it, and undo that."""

import json
from typing import Annotated

import typer

from wenyuan.cli import options
from wenyuan.cli.console import print_table
from wenyuan.records.naming import counted

app = typer.Typer()
_MOST_SHOWN = 100


@app.command()
def remove(
    archive: options.ArchivePath,
    book: Annotated[str, typer.Option(help="The book, as `status` names it.")],
    pages: Annotated[list[str] | None, typer.Option("--page", help="Only this page. May be repeated.")] = None,
) -> None:
    """Take a book or some pages out of an archive. The scans are left alone, and later runs pass them over."""
    from wenyuan.archive.store import Store
    from wenyuan.pipeline import undoing

    store = Store(archive)
    with store.writing("scans") as writer:
        count = undoing.remove(store, writer, book, pages or ())
    print(f"Removed {counted(count, 'page')}. `wenyuan restore` puts that back.")


@app.command()
def restore(
    archive: options.ArchivePath,
    step: Annotated[int | None, typer.Option(min=1, help="An earlier removal, by its number in `history`.")] = None,
) -> None:
    """Undo the last reprocess or removal."""
    from wenyuan.archive.store import Store
    from wenyuan.pipeline import undoing

    store = Store(archive)
    with store.writing("scans") as writer:
        print(f"Restored {counted(undoing.restore(store, writer, step), 'page')}.")


@app.command()
def history(
    archive: options.ArchivePath,
    as_json: options.Json = False,
    forget: Annotated[
        bool,
        typer.Option("--forget", help="Delete the replaced readings, but for those that `restore` would put back."),
    ] = False,
) -> None:
    """Show what each run and removal changed, and what `restore` would undo."""
    from wenyuan.archive.history import listing
    from wenyuan.archive.store import Store
    from wenyuan.pipeline import undoing

    store = Store(archive)
    if forget:
        with store.writing("scans") as writer:
            print(f"Deleted the readings that {counted(undoing.forget(store, writer), 'run')} replaced.")
    elif as_json:
        print(json.dumps(listing(store), ensure_ascii=False))
    elif steps := listing(store):
        print_table(
            steps[-_MOST_SHOWN:], f"The last {_MOST_SHOWN} (--json lists all)" if len(steps) > _MOST_SHOWN else None
        )
    else:
        print("No run or removal has been recorded.")

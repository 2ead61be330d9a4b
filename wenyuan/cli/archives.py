"""Commands that fill, inspect and export an archive."""

import json
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wenyuan.cli import options
from wenyuan.cli.console import counted, fail_if_any, print_table
from wenyuan.cli.doubts import tell_doubts, tell_models
from wenyuan.cli.launch import run_flow
from wenyuan.errors import ArchiveError, InputError
from wenyuan.web import is_address

app = typer.Typer()


@app.command()
def digitize(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Images, PDFs, ZIPs, folders, or IIIF manifests.")
    ],
    archive: options.ArchiveOption,
    model: options.ArchiveModel = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    direction: options.ForcedDirection = None,
    page_timeout: options.PageTimeout = 300,
) -> None:
    """Read new and changed pages into an archive, as a Prefect flow."""
    from wenyuan.archive.store import Store

    for source in sources:
        if not (is_address(source) or Path(source).exists()):
            raise InputError(f"{source} does not exist")
    model, started = options.model_path(model), time.monotonic()
    with Store.create(archive).writing("scans"):
        pass  # An archive that is in use is refused before any server starts.
    report = run_flow(
        "digitize:digitize",
        sources=[source if is_address(source) else str(Path(source).resolve()) for source in sources],
        archive=str(archive.resolve()),
        model=model,
        workers=workers,
        cluster=cluster,
        direction=direction,
        page_timeout=page_timeout,
    )
    if not (report.up_to_date or report.left or report.outcome.pages_read or report.outcome.failures):
        raise InputError(f"no page was found in {', '.join(sources)}")
    _summarize(report, time.monotonic() - started)


@app.command()
def reprocess(
    archive: options.ArchivePath,
    model: options.ArchiveModel = None,
    books: options.Books = None,
    below_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="Only pages whose expected accuracy is below this.")
    ] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only pages that failed, which are tried again.")] = False,
    from_scans: Annotated[bool, typer.Option("--from-scans", help="Cut the pages again, stale or not.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be done, and do nothing.")] = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    direction: options.ForcedDirection = None,
    page_timeout: options.PageTimeout = 300,
) -> None:
    """Redo what a new model, setting or scan has made stale."""
    from wenyuan.archive.store import Store

    store, model, started = Store(archive), options.model_path(model), time.monotonic()
    if dry_run:
        from wenyuan.archive.planning import choose_model
        from wenyuan.archive.reprocessing import Selection, plan_reprocessing

        selection = Selection(books or (), below_confidence, failed)
        plan = plan_reprocessing(store, choose_model(store, model), selection, direction, from_scans)
        print(
            f"Would read {counted(plan.count('draft'), 'page')} from scans "
            f"and {plan.count('reread'):,} from stored features."
        )
        print(f"{plan.up_to_date:,} are up to date, and {len(plan.left):,} cannot be redone.")
        return
    report = run_flow(
        "digitize:reprocess",
        archive=str(store.path),
        model=model,
        books=books,
        below_confidence=below_confidence,
        failed=failed,
        from_scans=from_scans,
        workers=workers,
        cluster=cluster,
        direction=direction,
        page_timeout=page_timeout,
    )
    _summarize(report, time.monotonic() - started)


def _summarize(report: Any, seconds: float) -> None:
    outcome, failures = report.outcome, report.outcome.failures + report.left
    reread = f" and {outcome.pages_reread:,} from stored features" if outcome.pages_reread else ""
    print(
        f"Read {counted(outcome.pages_read, 'page')} from scans{reread}: "
        f"{outcome.characters:,} characters in {seconds:.0f} s."
    )
    if outcome.pages_changed:
        print(
            f"{counted(outcome.characters_changed, 'character')} changed on {counted(outcome.pages_changed, 'page')}."
        )
    print(f"{report.up_to_date:,} up to date, {len(failures):,} failed.", flush=True)
    tell_models(outcome.models)
    tell_doubts(outcome.worst, outcome.pages_doubtful)
    fail_if_any(failures, "page")


@app.command()
def restore(archive: options.ArchivePath) -> None:
    """Put back the reading that the last reprocess replaced."""
    from wenyuan.archive import reprocessing
    from wenyuan.archive.store import Store

    with Store(archive).writing("scans") as writer:
        print(f"Restored {counted(reprocessing.restore(writer), 'page')}.")


@app.command()
def status(
    archive: options.ArchivePath,
    as_json: options.Json = False,
    pages: Annotated[bool, typer.Option("--pages", help="List every page's expected accuracy, worst first.")] = False,
) -> None:
    """Show what an archive holds, and which pages failed."""
    from wenyuan.archive import catalogue
    from wenyuan.archive.store import Store

    found = catalogue.status(Store(archive))
    if as_json:
        print(json.dumps(catalogue.page_report(Store(archive)) if pages else found, ensure_ascii=False))
    elif pages:
        report = catalogue.page_report(Store(archive))
        listed = (page | {"flags": ", ".join(page["flags"])} for page in report[:200])
        print_table(listed, "Pages, worst first" if len(report) <= 200 else "The worst 200 pages (--json lists all)")
    else:
        print_table([{name: value for name, value in found.items() if not isinstance(value, list)}])
        print_table(found["books"][:200], "Books" if len(found["books"]) <= 200 else "The first 200 books")
        print_table(found["failures"][:200], "Failed pages (--json lists all)")
    if found["damaged_files"]:
        raise ArchiveError(f"damaged: {', '.join(found['damaged_files'])}. Run digitize again to redo their pages")


@app.command()
def export(
    archive: options.ArchivePath,
    out: Annotated[Path, typer.Option(help="The folder to write.", file_okay=False)],
    format: Annotated[Literal["txt", "page", "alto", "hocr", "tei", "pdf"], typer.Option()] = "txt",
    books: options.Books = None,
    notes: Annotated[
        Literal["inline", "marked"], typer.Option(help="In txt, marked notes are (right/left).")
    ] = "inline",
) -> None:
    """Write an archive's books as text, XML or searchable PDF."""
    from wenyuan.archive.reader import Archive
    from wenyuan.export import formats

    opened = Archive(archive)
    if not opened.books:
        raise InputError(f"{archive} holds no page that was read")
    written, failures = formats.export(opened, format, out, books, notes == "marked")
    print(f"Wrote {counted(written, 'page')} to {out}.")
    fail_if_any(failures, "scan")

"""Commands that fill, inspect and export an archive."""

import json
import time
from typing import Annotated, Any

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table
from wenyuan.cli.doubts import tell_doubts, tell_models
from wenyuan.cli.launch import run_flow
from wenyuan.io import remote
from wenyuan.io.web import is_address
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.records.naming import counted

app = typer.Typer()
_MENDING = "The next `digitize` mends the tables of pages, and the next `corpus ingest` those of documents"
Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...", help="Images, PDFs, ZIPs, folders, IIIF manifests, or addresses such as s3://."
    ),
]


@app.command()
def digitize(
    sources: Sources,
    archive: options.ArchiveOption,
    model: options.ArchiveModel = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    direction: options.ForcedDirection = None,
    page_timeout: options.PageTimeout = 300,
    second_reader: options.SecondReader = None,
) -> None:
    """Read new and changed pages into an archive, as a Prefect flow."""
    from wenyuan.archive.store import Store

    sources = _located(sources)
    model = options.model_path(model)
    started = time.monotonic()
    with Store.create(archive).writing("scans"):
        pass  # An archive that is in use is refused before any server starts.
    outcome = run_flow(
        "digitize:digitize",
        sources=sources,
        archive=str(archive.resolve()),
        model=model,
        workers=workers,
        cluster=cluster,
        direction=direction,
        page_timeout=page_timeout,
        second_reader=options.second_reader_path(second_reader),
    )
    _summarize(outcome, time.monotonic() - started)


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
    second_reader: options.SecondReader = None,
) -> None:
    """Redo what a new model, setting or scan has made stale."""
    from wenyuan.archive.store import Store

    store = Store(archive)
    model = options.model_path(model)
    started = time.monotonic()
    if dry_run:
        from wenyuan.pipeline.model_choice import ModelChoice
        from wenyuan.pipeline.recorded import Recorded
        from wenyuan.pipeline.reprocessing import Selection, changed_origins, plan_reprocessing

        selection = Selection(books or (), below_confidence, failed, direction, from_scans)
        recorded = Recorded(store)
        models = ModelChoice(store, model, options.second_reader_path(second_reader))
        for origin in changed_origins(recorded, selection):
            print(f"Would first take in the scans that have changed in {origin}.")
        plan = plan_reprocessing(recorded, models, selection)
        print(
            f"Would read {counted(plan.count('draft'), 'page')} from scans "
            f"and {plan.count('reread'):,} from stored features."
        )
        print(f"{plan.outcome.up_to_date:,} are up to date, and {len(plan.outcome.left):,} cannot be redone.")
        return
    outcome = run_flow(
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
        second_reader=options.second_reader_path(second_reader),
    )
    _summarize(outcome, time.monotonic() - started)


def _summarize(outcome: Any, seconds: float) -> None:
    failures = outcome.failures + outcome.left
    reread = f" and {outcome.pages_reread:,} from stored features" if outcome.pages_reread else ""
    print(
        f"Read {counted(outcome.pages_read, 'page')} from scans{reread}: "
        f"{outcome.characters:,} characters in {seconds:.0f} s."
    )
    if outcome.pages_changed:
        print(
            f"{counted(outcome.characters_changed, 'character')} changed on {counted(outcome.pages_changed, 'page')}."
        )
    waiting = f", {outcome.waiting:,} waiting" if outcome.waiting else ""
    print(f"{outcome.up_to_date:,} up to date, {len(failures):,} failed{waiting}.", flush=True)
    print("".join(f"{notice}\n" for notice in outcome.notices()), end="", flush=True)
    tell_models(outcome.models)
    tell_doubts(outcome.worst, outcome.pages_doubtful)
    fail_if_any(failures, "page")


@app.command()
def verify(archive: options.ArchivePath) -> None:
    """Check every stored file against its checksum."""
    from wenyuan.archive.store import Store
    from wenyuan.pipeline.verify import verify

    checked = list(verify(Store(archive)))
    damaged = [each.name for each in checked if not each.is_sound]
    print("".join(f"damaged: {name}\n" for name in damaged) + f"Checked {counted(len(checked), 'file')}.")
    if damaged:
        remedy = f"{_MENDING}; take any other file from a backup"
        raise ArchiveError(f"{counted(len(damaged), 'file')} damaged or missing, first {damaged[0]}. {remedy}")


@app.command()
def estimate(
    sources: Sources,
    model: options.Model = "auto",
    workers: options.Workers = None,
    as_json: options.Json = False,
    second_reader: options.SecondReader = None,
) -> None:
    """Estimate the pages, hours, disk and accuracy of a digitization, from a sample."""
    from wenyuan.pipeline.estimate import estimate
    from wenyuan.pipeline.jobs import Readers
    from wenyuan.runtime.threads import cores

    readers = Readers(model, options.second_reader_path(second_reader))
    found = estimate(_located(sources), readers, workers or cores())._asdict()
    if as_json:
        print(json.dumps(found))
    else:
        print_table([found])


def _located(sources: list[str]) -> list[str]:
    """Sources by names that do not depend on the working folder."""
    for source in sources:
        if not (is_address(source) or remote.examine(source)):
            raise InputError(f"{source} does not exist")
    return [source if is_address(source) else remote.absolute(source) for source in sources]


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
        print_table(found["corrections_set_aside"][:200], "Corrections that have no place on their page's new scan")
    if found["damaged_files"]:
        raise ArchiveError(f"damaged: {', '.join(found['damaged_files'])}. {_MENDING}")
    if found["books_lost"]:
        raise ArchiveError(
            f"pages of {', '.join(found['books_lost'])} were lost with a damaged table: digitize them again"
        )

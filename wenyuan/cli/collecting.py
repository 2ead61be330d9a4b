"""Commands that take texts into an archive, and out of it."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from wenyuan.cli import corpus_options as shared
from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table, tell
from wenyuan.cli.launch import run_flow
from wenyuan.corpus.documents import Layout
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer()
_MOST_WAYS = 30
_FIRST_DOCUMENTS = 3
_SHOWN_CHARACTERS = 60


@app.command()
def ingest(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=shared.SOURCE_HELP)],
    archive: Annotated[Path | None, typer.Option(help="The archive's folder. It is made if it is new.")] = None,
    model: Annotated[Path | None, typer.Option(help="Classify new documents with this text model.")] = None,
    label: Annotated[str | None, typer.Option(help="The label of documents that have none.")] = None,
    text_column: shared.TextColumn = None,
    label_column: shared.LabelColumn = None,
    id_column: shared.IdColumn = None,
    date_column: shared.DateColumn = None,
    date_order: shared.OrderOfDates = None,
    encoding: shared.Encoding = None,
    timeout: Annotated[float, typer.Option(min=0.1, help="Seconds to wait for a feed's server.")] = 30,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how each source is read, and store nothing.")
    ] = False,
) -> None:
    """Take new and changed documents into an archive, as a Prefect flow."""
    wanted = [shared.absolute(source) for source in sources]
    layout = Layout(text_column, label_column, id_column, encoding, label, date_column, date_order, needs_dates=True)
    if dry_run:
        return _preview(wanted, layout)
    if archive is None:
        raise InputError("give --archive, or --dry-run")
    intake = run_flow(
        "corpus:ingest_corpus",
        sources=wanted,
        archive=str(archive.resolve()),
        model=str(model.resolve()) if model else None,
        timeout=timeout,
        workers=workers,
        cluster=cluster,
        **{name: value for name, value in vars(layout).items() if name != "needs_dates"},
    )
    print_table(intake.understood.rows()[:_MOST_WAYS], "How the sources were read")
    print(f"Took {counted(intake.new, 'new document')}, of which {intake.duplicates:,} are marked as duplicates.")
    print(f"{counted(intake.unchanged_sources, 'source')} unchanged, {len(intake.failures):,} failed.")
    if intake.replaced:
        print(f"{counted(intake.replaced, 'document')} took a new text.")
    if intake.relabelled:
        print(f"{counted(intake.relabelled, 'document')} took a new label.")
    print_table({"class": name, "documents": count} for name, count in intake.predicted.most_common())
    for warning in intake.warnings():
        tell(f"warning: {warning}")
    shared.warn_if_unlike(intake.unlike, intake.new)
    return fail_if_any(intake.failures, "input")


def _preview(sources: Sequence[str], layout: Layout) -> None:
    from wenyuan.corpus.pieces import Understood
    from wenyuan.corpus.sources import first_pieces

    understood = Understood()
    shown = []
    counts = Counter[tuple]()
    failures = []
    for piece in first_pieces(sources, layout):
        understood.note(piece.understood)
        way = tuple(piece.understood.described().values())
        for each in islice(piece.documents(), _FIRST_DOCUMENTS):
            if each.error:
                failures.append((each.place, each.error))
            elif counts[way] < _FIRST_DOCUMENTS:
                counts[way] += 1
                text = " ".join(each.text[:_SHOWN_CHARACTERS].split())
                shown.append({"id": str(each.id), "label": each.label or "", "date": each.date or "", "text": text})
    print_table(understood.rows()[:_MOST_WAYS], "How the sources would be read")
    print_table(shown[: _MOST_WAYS * _FIRST_DOCUMENTS], "Their first documents")
    print("Nothing was stored.")
    fail_if_any(failures, "input")


@app.command()
def export(
    archive: options.ArchivePath,
    out: Annotated[Path, typer.Option(dir_okay=False, help="A .jsonl, .csv or .parquet file.")],
    model: Annotated[Path | None, typer.Option(help="Predict with this model. Default: as they arrived.")] = None,
    doubtful: Annotated[
        int | None, typer.Option(min=1, help="Only so many to label, as a CSV sheet to fill in and ingest.")
    ] = None,
) -> None:
    """Write an archive's documents with all their columns and their predictions."""
    from wenyuan.archive.store import Store
    from wenyuan.corpus.exporting import export_documents, export_doubtful
    from wenyuan.corpus.model import TextModel

    store = Store(archive)
    classifier = TextModel.load(model) if model else None
    count = export_doubtful(store, out, classifier, doubtful) if doubtful else export_documents(store, out, classifier)
    print(f"Wrote {counted(count, 'document')} to {out}.")

"""Commands that improve and search what was read."""

import csv
import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table, progress_bar, tell
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer()


@app.command()
def learn(
    archive: options.ArchivePath,
    out: options.ModelOut,
    transcript: Annotated[Path | None, typer.Option(help=options.TRANSCRIPT_HELP)] = None,
    books: options.Books = None,
    model: options.ArchiveModel = None,
    collation: Annotated[
        Path | None, typer.Option(help="The table of differences. Default: OUT.collation.csv.")
    ] = None,
    glyphs: Annotated[
        Path | None, typer.Option(metavar="FILE.parquet", help="Also export the labelled glyphs.")
    ] = None,
) -> None:
    """Learn a scribe's hand from a transcription and corrections."""
    from wenyuan.archive.reader import Archive
    from wenyuan.edition.collation import align_pages, findings, keep_leaf_marks
    from wenyuan.edition.transcripts import read_transcript
    from wenyuan.export.differences import write_table
    from wenyuan.io.outputs import check_output, output_file
    from wenyuan.models.reading import load_model
    from wenyuan.pipeline.model_choice import ModelChoice
    from wenyuan.runtime.modelfile import check_model_output
    from wenyuan.training.learning import lessons
    from wenyuan.training.learning.labelled import write_glyphs

    check_model_output(out, [model] if model else ())
    collation = collation or Path(f"{out}.collation.csv")
    for table in filter(None, (transcript and collation, glyphs)):
        check_output(table, [transcript] if transcript else ())
    opened = Archive(archive)
    base = load_model(ModelChoice(opened.store, model, exact=True).for_book(books[0] if books else None))
    text = read_transcript(transcript) if transcript else None
    compared = list(align_pages(opened, text, books))
    pages = list(lessons.gather(compared))
    aligned = sum(page.alignment is not None for page in pages)
    if transcript and not aligned:
        raise InputError(f"no page aligns with {transcript}: it seems to be another text")
    taught = lessons.with_features(opened, pages)
    if not taught:
        raise InputError("there is nothing to learn from: give --transcript, or make corrections with `wenyuan review`")
    base = lessons.base_model(base, taught)
    if text:
        print(f"Aligned {aligned:,} of {counted(len(pages), 'page')}.")
        keep_leaf_marks(opened, compared, text)
        listed = [finding for page in compared for finding in findings(page, base)]
        with output_file(collation) as table:
            write_table(table, listed, opened)
        print(f"{collation} lists {len(listed):,} differences and stretches that did not align.")
    with progress_bar():
        learned, trial = lessons.learn_and_test(base, taught)
    if trial:
        tested = counted(trial.pages, "held-out page")
        print(f"On {tested}, accuracy was {trial.before:.4f} before learning and {trial.after:.4f} after.")
        if trial.after < trial.before:
            tell("warning: accuracy fell. Check that the transcript is of this edition before using the model.")
    learned.save(out)
    added = len(learned.recognizer.characters) - len(base.recognizer.characters)
    labelled = sum(len(page.labels) for page in taught)
    print(f"Learned from {counted(labelled, 'glyph')}, and added {counted(added, 'character')}.")
    print(f"Apply it with: wenyuan reprocess {archive} --model {out}")
    fail_if_any(write_glyphs(glyphs, pages) if glyphs else [], "scan")


@app.command()
def review(
    archive: options.ArchivePath,
    books: options.Books = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 8470 if there are users, else any.")
    ] = None,
    host: Annotated[str | None, typer.Option(help="Listen on this address. Everyone must then log in.")] = None,
    certificate: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="For TLS, as PEM.")] = None,
    key: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="The certificate's key.")] = None,
) -> None:
    """Add, proofread, edit and export books in a browser. The archive is made if it is new."""
    from wenyuan.archive.store import Store
    from wenyuan.review.server import ReviewServer
    from wenyuan.review.users import Users
    from wenyuan.runtime.heap import use_one_heap
    from wenyuan.search.index import Index

    if (certificate is None) != (key is None):
        raise InputError("give both --certificate and --key, or neither")
    use_one_heap()
    with progress_bar():
        index = Index(archive if books else Store.create(archive).path, books)
    server = ReviewServer(index, port, host, (certificate, key) if certificate and key else None)
    print(f"Proofread at {server.url}/ (Ctrl-C stops)", flush=True)
    if Users(index.store.path).are_kept:
        tell("Everyone logs in by a personal link, which `wenyuan users add` prints.")
    if host and not certificate:
        tell("warning: without --certificate, logins cross the network unencrypted.")
    server.serve()


@app.command()
def report(
    archive: options.ArchivePath,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The web page to write.")],
    books: options.Books = None,
) -> None:
    """Write each volume's pages, failures, flags, expected and sampled accuracy, and who checked what."""
    from wenyuan.io.outputs import output_file
    from wenyuan.review.report import report
    from wenyuan.search.index import Index

    with progress_bar():
        index = Index(archive, books)
    with index.current(), output_file(out) as partial:
        partial.write_text("".join(report(index)), "utf-8")
    print(f"Wrote {out}.")


@app.command()
def search(
    archive: options.ArchivePath,
    query: Annotated[
        str | None,
        typer.Argument(help="A phrase in any forms. ? is any character, | divides alternatives, and a space terms."),
    ] = None,
    image: Annotated[Path | None, typer.Option(help="Find the shape of the character in this image instead.")] = None,
    books: options.Books = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most to list. Default: 100; with --csv, all.")] = None,
    as_json: options.Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a concordance as CSV.")] = False,
    offset: Annotated[int, typer.Option(min=0, help="Pass over so many matches first.")] = 0,
    text: Annotated[Literal["all", "main", "notes"], typer.Option(help="Only the main text or the notes.")] = "all",
) -> None:
    """Find a phrase or a shape, and say where it stands on the scans or in the documents."""
    from wenyuan.scans.images import load_scan
    from wenyuan.scans.sources import file_scan
    from wenyuan.search import hits, phrases, shapes
    from wenyuan.search.index import Index

    if (query is None) == (image is None):
        raise InputError("give either a phrase or --image")
    if as_json and as_csv:
        raise InputError("give either --json or --csv")
    limit = limit or (sys.maxsize // 2 if as_csv and query else 100)
    with progress_bar():
        index = Index(archive, books)
    with index.current():
        if image:
            places = shapes.like_image(index, load_scan(file_scan(image)), offset + limit)
            found = phrases.Found([phrases.PageHit([place]) for place in places[offset:]], len(places))
        else:
            found = phrases.find(index, str(query), range(offset, offset + limit), layer=text, documents=True)
        matches = list(map(_match, hits.hit_answers(index, found.hits)))
    if as_json:
        print(json.dumps({"total": found.total, "matches": matches}, ensure_ascii=False))
        return
    if as_csv:
        _print_concordance(matches)
    else:
        print_table(map(_row, matches))
    listed = f"; {offset + 1:,} to {offset + len(matches):,} are listed" if 0 < len(matches) < found.total else ""
    tell(f"{found.total:,} found{listed}.")


def _match(hit: dict[str, Any]) -> dict[str, Any]:
    text = {name: hit[name] for name in ("before", "match", "after", "punctuation")}
    if "document" in hit:
        place = {"book": hit["source"], "page": hit["document"], "line": None}
        return place | text | {"boxes": [], "leaf": "", "document": hit["document"]}
    parts = [{"page": part["name"], "leaf": part["label"], "boxes": part["boxes"]} for part in hit["parts"]]
    place = {"book": hit["book"], "page": hit["name"], "line": hit["line"] + 1}
    return place | text | {"boxes": hit["boxes"], "leaf": hit["label"], "parts": parts}


def _print_concordance(matches: list[dict[str, Any]]) -> None:
    from wenyuan.io.files import as_cell

    columns = "book", "page", "leaf", "line", "before", "match", "after", "punctuation"
    # By its byte order mark, a spreadsheet knows a file to be UTF-8.
    print("" if sys.stdout.isatty() else "\ufeff", end="")
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(columns)
    table.writerows([as_cell(match[name]) for name in columns] for match in matches)


def _row(match: dict[str, Any]) -> dict[str, Any]:
    boxes = match["boxes"]
    corners = "{},{} {},{}".format(*boxes[0][:2], *boxes[-1][2:]) if boxes else ""
    return {name: match[name] for name in ("book", "page", "leaf", "line", "before", "match", "after")} | {
        "boxes": corners
    }

"""Commands that improve and search what was read."""

import json
from pathlib import Path
from typing import Annotated

import typer

from wenyuan.cli import options
from wenyuan.cli.console import counted, fail_if_any, print_table, progress_bar, tell
from wenyuan.errors import InputError

app = typer.Typer()


@app.command()
def learn(
    archive: options.ArchivePath,
    out: options.ModelOut,
    transcript: Annotated[Path | None, typer.Option(help="An e-text: one file, page texts, or PAGE XML.")] = None,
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
    from wenyuan.archive.planning import choose_model
    from wenyuan.archive.reader import Archive
    from wenyuan.learning import lessons, reports
    from wenyuan.learning.transcripts import read_transcript
    from wenyuan.models import load_model

    opened = Archive(archive)
    base = load_model(choose_model(opened.store, model, exact=True))
    pages = list(lessons.gather(opened, read_transcript(transcript) if transcript else None, books))
    aligned = sum(page.alignment is not None for page in pages)
    if transcript and not aligned:
        raise InputError(f"no page aligns with {transcript}: it seems to be another text")
    taught = lessons.with_features(opened, pages)
    if not taught:
        raise InputError("there is nothing to learn from: give --transcript, or make corrections with `wenyuan review`")
    base = lessons.base_model(base, taught)
    if transcript:
        collation = collation or Path(f"{out}.collation.csv")
        print(f"Aligned {aligned:,} of {counted(len(pages), 'page')}.")
        listed = reports.write_collation(collation, pages)
        print(f"{collation} lists {listed:,} differences and stretches that did not align.")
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
    fail_if_any(reports.write_glyphs(glyphs, pages) if glyphs else [], "scan")


@app.command()
def review(
    archive: options.ArchivePath,
    books: options.Books = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: any free port.")] = 0,
) -> None:
    """Proofread in a browser. The app listens on loopback and needs no network."""
    from wenyuan.archive.reader import Archive
    from wenyuan.review import queries
    from wenyuan.review.index import Index
    from wenyuan.review.server import ReviewServer
    from wenyuan.review.views import Views

    index = Index(Archive(archive), books)
    if len(index.glyphs) == 0:
        raise InputError(f"{archive} holds no glyph to proofread")
    queries.like_glyph(index, int(index.glyphs["row"].argmax()), 1)  # Loads the embeddings before anyone waits.
    with ReviewServer(Views(index), port) as server:
        print(f"Proofread at http://127.0.0.1:{server.server_port}/ (Ctrl-C stops)", flush=True)
        server.serve_forever()


@app.command()
def search(
    archive: options.ArchivePath,
    query: Annotated[str | None, typer.Argument(help="A phrase, in any variant forms or simplified.")] = None,
    image: Annotated[Path | None, typer.Option(help="Find the shape of the character in this image instead.")] = None,
    books: options.Books = None,
    limit: Annotated[int, typer.Option(min=1, help="The most matches to list.")] = 100,
    as_json: options.Json = False,
) -> None:
    """Find a phrase or a shape, and say where it stands on the scans."""
    from wenyuan.archive.reader import Archive
    from wenyuan.review.index import Index
    from wenyuan.review.views import Views
    from wenyuan.scans.images import load_scan
    from wenyuan.scans.sources import file_scan

    if (query is None) == (image is None):
        raise InputError("give either a phrase or --image")
    views = Views(Index(Archive(archive), books))
    found = views.like_image(load_scan(file_scan(image)), limit) if image else views.search(str(query), limit)
    hits = [
        dict(zip(("book", "page"), views.index.pages[hit["page"]], strict=False))
        | {
            "line": hit["line"] + 1,
            "before": hit["before"],
            "match": hit.get("match", hit["char"]),
            "after": hit["after"],
        }
        | {"boxes": hit.get("boxes", [hit["box"]])}
        for hit in found["glyphs"]
    ]
    if as_json:
        print(json.dumps({"total": found["total"], "matches": hits}, ensure_ascii=False))
        return
    print_table(hit | {"boxes": "{},{} {},{}".format(*hit["boxes"][0][:2], *hit["boxes"][-1][2:])} for hit in hits)
    tell(f"{found['total']:,} found" + (f"; the first {limit:,} are listed." if found["total"] > limit else "."))

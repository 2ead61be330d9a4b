"""Commands on loose pages, which need neither Prefect nor an archive."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table, tell
from wenyuan.cli.doubts import tell_doubts, tell_models
from wenyuan.cli.first_run import COMPILING
from wenyuan.records.page import DoubtfulPage, are_concerning

app = typer.Typer()
# Starting a worker costs about as much as reading this many pages.
_PAGES_PER_WORKER = 8


@app.command()
def read(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="The pages of one book, in order.")],
    out: Annotated[Path | None, typer.Option(help="Write DIR/STEM.txt for each page.", file_okay=False)] = None,
    model: options.Model = "auto",
    workers: options.Workers = None,
    direction: options.ForcedDirection = None,
    overlay: Annotated[bool, typer.Option("--overlay", help="Also draw the reading in STEM.overlay.png.")] = False,
    second_reader: options.SecondReader = None,
) -> None:
    """Read pages and print their text."""
    from wenyuan.io.outputs import OutputFolder
    from wenyuan.pipeline.guards import Failure
    from wenyuan.pipeline.jobs import Readers
    from wenyuan.pipeline.loose import read_book
    from wenyuan.runtime.compiled import on_first_compile
    from wenyuan.runtime.threads import cores
    from wenyuan.scans.sources import loose_pages, page_name

    on_first_compile(lambda: tell(COMPILING))
    scans = loose_pages(images)
    taken = set[str]()
    failures = []
    names = [page_name(scan, taken) for scan in scans]
    folder = OutputFolder(out or Path(), {scan.source for scan in scans})
    for name in names:
        if out:
            folder.check(f"{name}.txt")
        if overlay:
            folder.check(f"{name}.overlay.png")
    models = Counter[str]()
    doubtful = []
    readers = Readers(model, options.second_reader_path(second_reader))
    workers = workers or min(cores(), len(scans) // _PAGES_PER_WORKER)
    for scan, name, page in zip(scans, names, read_book(scans, readers, direction, workers), strict=True):
        if isinstance(page, Failure):
            failures.append((str(scan), page.cause))
            continue
        models[page.model] += 1
        if are_concerning(page.flags):
            doubtful.append(DoubtfulPage(page.expected_accuracy, name, page.flags))
        if out:
            with folder.staging() as scratch:
                (scratch / f"{name}.txt").write_text(page.text, "utf-8")
        else:
            print(page.text, end="\n" if len(scans) > 1 else "")
        if overlay:
            from wenyuan.export.overlay import chinese_font, draw_overlay
            from wenyuan.scans.images import load_scan

            with folder.staging() as scratch:
                draw_overlay(load_scan(scan), page.page()).save(scratch / f"{name}.overlay.png")
            if scan is scans[0] and chinese_font() is None:
                tell("Overlays show boxes only: install Noto Serif CJK to see the characters too.")
    tell_models(models)
    tell_doubts(doubtful, len(doubtful))
    fail_if_any(failures, "page")


@app.command()
def evaluate(
    truth: Annotated[Path, typer.Argument(help="A folder of NAME.gt.txt or NAME.txt transcriptions.")],
    readings: Annotated[
        Path | None, typer.Argument(help="An archive, or a folder of NAME.txt. Default: read the scans in TRUTH.")
    ] = None,
    model: options.Model = "auto",
    as_json: options.Json = False,
) -> None:
    """Measure readings against transcriptions."""
    from wenyuan.pipeline.evaluation import compare, find_readings, find_truths

    truths = find_truths(truth)
    result = compare(truths, find_readings(truths, truth, readings, model))
    if as_json:
        print(json.dumps(result, ensure_ascii=False))
        return
    confusions = result.pop("confusions")
    print_table([result])
    print_table(confusions, "Commonest errors")

"""What digitizing some sources would take, from a sample of their pages."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from wenyuan.archive.page_row import Key
from wenyuan.models.reading import load_model
from wenyuan.pipeline.drafting import draft_shard, survey_sample
from wenyuan.pipeline.finishing import Dossier, finish_section
from wenyuan.pipeline.jobs import PageJob, SectionJob
from wenyuan.reading.warm_up import warm_up
from wenyuan.records.errors import InputError
from wenyuan.records.scan import Scan
from wenyuan.scans import iiif
from wenyuan.scans.iiif_images import Picture
from wenyuan.scans.sources import find_books

SAMPLE_PAGES = 20
_TIMEOUT = 600


class Estimate(NamedTuple):
    books: int
    pages: int
    sampled: int
    unreadable: int  # of the sampled
    characters: int
    workers: int
    hours: float
    disk_mb: float
    expected_accuracy: float | None


def estimate(sources: Sequence[str], model: str, workers: int) -> Estimate:
    with TemporaryDirectory() as downloads:
        books, pages, sample = _sample(sources, Path(downloads))
        jobs = [PageJob("sample", str(number), "", scan, "draft", model) for number, scan in enumerate(sample)]
        loaded = load_model(model)
        warm_up(loaded)
        drafts, seconds = dict[Key, bytes](), 0.0
        for job in jobs:
            # The pages come from many books, so each stands for its book's survey too. That is not timed.
            survey = survey_sample([job], loaded, _TIMEOUT)
            started = time.monotonic()
            drafts[job.key] = draft_shard([job], loaded, survey, _TIMEOUT)[0].content
            seconds += time.monotonic() - started
    started = time.monotonic()
    files, outcome = finish_section(Dossier(SectionJob("sample", jobs), {}, drafts), load_model)
    seconds += time.monotonic() - started
    totals = outcome.after["sample"]
    scale = pages / len(sample)
    return Estimate(
        books=books,
        pages=pages,
        sampled=len(sample),
        unreadable=totals.pages_failed,
        characters=round(scale * totals.characters),
        workers=workers,
        hours=round(scale * seconds / workers / 3600, 4),
        disk_mb=round(scale * sum(map(len, files.values())) / 1e6, 1),
        expected_accuracy=totals.expected_accuracy,
    )


def _sample(sources: Sequence[str], downloads: Path) -> tuple[int, int, list[Scan]]:
    """The number of books and of pages, and pages that are drawn evenly from them all."""
    rng = random.Random(0)
    sample: list[Scan | Picture] = []
    books = pages = 0
    for book in _books(sources):
        books += 1
        for page in book:
            pages += 1
            if len(sample) < SAMPLE_PAGES:
                sample.append(page)
            elif (place := rng.randrange(pages)) < SAMPLE_PAGES:
                sample[place] = page
    if not sample:
        raise InputError(f"no page was found in {', '.join(sources)}")
    for number, picture in enumerate(page for page in sample if isinstance(page, Picture)):
        iiif.download_picture(picture, downloads / f"{number:04}")
        time.sleep(iiif.PAUSE)
    downloaded = [scan for book in find_books([downloads]) for scan in book.scans]
    return books, pages, [page for page in sample if isinstance(page, Scan)] + downloaded


def _books(sources: Sequence[str]) -> Iterator[Sequence[Scan | Picture]]:
    """The pages of each book."""
    failures: iiif.Failures = []
    for source in filter(iiif.is_manifest, sources):
        for _, manifest in iiif.manifests(source, failures):
            yield [picture for picture in manifest.pictures if picture]
    if failures:
        raise InputError(": ".join(failures[0]))
    for book in find_books([source for source in sources if not iiif.is_manifest(source)]):
        yield book.scans

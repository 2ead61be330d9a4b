"""What digitizing some sources would take, from a sample of their pages."""

import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from wenyuan.archive.store import Store
from wenyuan.pipeline import drafting
from wenyuan.pipeline.executors import InProcess, Site, Work
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob, Readers, SectionJob
from wenyuan.pipeline.keeping import ArchiveKeeper
from wenyuan.pipeline.runner import Runner
from wenyuan.pipeline.watching import Watcher
from wenyuan.reading.warm_up import warm_up
from wenyuan.records.errors import InputError
from wenyuan.records.scan import Scan
from wenyuan.scans import iiif
from wenyuan.scans.iiif_images import Picture
from wenyuan.scans.sources import find_books

SAMPLE_PAGES = 20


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


class _Timed(InProcess):
    """Counts the seconds that drafting and reading take. A long run spends hardly any on its surveys."""

    seconds = 0.0

    def submit(self, work: Work, argument: Any, title: str) -> Any:
        def timed(argument: Any, site: Site) -> Any:
            started = time.monotonic()
            result = work(argument, site)
            self.seconds += 0 if work is drafting.survey else time.monotonic() - started
            return result

        return super().submit(timed, argument, title)


def estimate(sources: Sequence[str], readers: Readers, workers: int) -> Estimate:
    warm_up(Site().model(readers))
    with TemporaryDirectory() as folder:
        books, pages, sample = _sample(sources, Path(folder) / "downloads")
        jobs = [PageJob(f"{n:016}", "sample", str(n), "", scan, "draft", readers) for n, scan in enumerate(sample)]
        store = Store.create(Path(folder) / "archive")
        executor = _Timed()
        with store.writing("scans") as writer:
            runner = Runner(ArchiveKeeper(store, writer), executor, Watcher(), len(jobs), timeout=None)
            ((_, finished),) = runner.run([SectionJob("sample", jobs)])
    if isinstance(finished, Failure):
        raise InputError(f"the sample could not be read: {finished.cause}")
    files = finished.files
    totals = finished.outcome.after["sample"]
    seconds = executor.seconds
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
    books = 0
    pages = 0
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
    downloads.mkdir(exist_ok=True)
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

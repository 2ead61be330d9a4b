"""Reading pages as one book, without Prefect or an archive."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from wenyuan.models.reading import DEFAULT, Model, load_model
from wenyuan.reading import stages
from wenyuan.reading.finish import SECTION_PAGES, finish_pages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.survey import Survey, combined, sample_of
from wenyuan.records.drafts import Draft, PageReading
from wenyuan.records.errors import InputError
from wenyuan.records.page import Direction
from wenyuan.records.scan import Scan
from wenyuan.runtime.threads import use_one_thread
from wenyuan.scans.images import decode


def read_book(
    scans: Sequence[Scan], model: str | Path = DEFAULT, direction: Direction | None = None, workers: int = 1
) -> Iterator[PageReading | InputError]:
    """A page's reading, or the reason that it could not be read, for each scan in order."""
    loaded = load_model(model)

    def begin(start: int) -> Iterator[Draft | InputError]:
        section = scans[start : start + SECTION_PAGES]
        survey = combined([_survey(scan, loaded) for scan in sample_of(section)])
        return mapping(partial(_draft, model=model, direction=direction, survey=survey), section)

    with _mapper(min(workers, len(scans))) as mapping:
        upcoming = begin(0)
        for start in range(0, len(scans), SECTION_PAGES):
            # Workers go on with the next section while this one is read together.
            current, upcoming = upcoming, begin(start + SECTION_PAGES)
            drafts = list(current)
            pages = iter(finish_pages([each for each in drafts if isinstance(each, Draft)], loaded))
            yield from (next(pages) if isinstance(each, Draft) else each for each in drafts)


@contextmanager
def _mapper(workers: int) -> Iterator[Callable]:
    if workers <= 1:
        yield map
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("spawn"), use_one_thread)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


def _survey(scan: Scan, model: Model) -> Survey | None:
    try:
        return stages.survey(PageRequest(partial(decode, scan), model))
    except InputError:
        return None  # It is reported when its own turn comes.


def _draft(scan: Scan, model: str | Path, direction: Direction | None, survey: Survey | None) -> Draft | InputError:
    try:
        return stages.draft_page(PageRequest(partial(decode, scan), load_model(model), direction, survey=survey))
    except InputError as error:
        return error

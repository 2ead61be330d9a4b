"""Reading pages as one book, without Prefect or an archive."""

import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path

from wenyuan.drafts import Draft
from wenyuan.errors import InputError
from wenyuan.models import DEFAULT, load_model
from wenyuan.reading.finish import SECTION_PAGES, finish_pages
from wenyuan.reading.stages import draft_pages
from wenyuan.records import Direction, Page
from wenyuan.scan import Scan
from wenyuan.scans.images import load_scan
from wenyuan.threads import use_one_thread


def read_book(
    scans: Sequence[Scan], model: str | Path = DEFAULT, direction: Direction | None = None, workers: int = 1
) -> Iterator[Page | InputError]:
    """A page, or the reason that it could not be read, for each scan in order."""
    loaded, draft = load_model(model), partial(_draft, model=model, direction=direction)
    with ExitStack() as stack:
        drafts: Iterator[Draft | InputError] = map(draft, scans)
        if min(workers, len(scans)) > 1:
            pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), use_one_thread)
            stack.callback(pool.shutdown, cancel_futures=True)
            drafts = pool.map(draft, scans)
        while section := list(islice(drafts, SECTION_PAGES)):
            pages = iter(finish_pages([each for each in section if isinstance(each, Draft)], loaded))
            yield from (next(pages) if isinstance(each, Draft) else each for each in section)


def _draft(scan: Scan, model: str | Path, direction: Direction | None) -> Draft | InputError:
    return draft_pages([partial(load_scan, scan)], load_model(model), direction)[0]

"""A worker's part: drafting a shard of pages, one file each, so that no crash loses more than a batch."""

import faulthandler
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa

from wenyuan.archive import rows
from wenyuan.archive.jobs import Context, PageJob
from wenyuan.archive.schemas import FEATURES
from wenyuan.archive.store import Writer
from wenyuan.errors import InputError
from wenyuan.files import replacing
from wenyuan.models import load_model
from wenyuan.reading.draft import LAYOUT_VERSION, Draft
from wenyuan.reading.stages import PLAIN, Stages, draft_pages, warm_up
from wenyuan.scans.images import load_scan

# More pages would take a worker past 600 MB.
_BATCH_PAGES = 13
# A page is tried once in a batch and twice alone before it is set aside.
ATTEMPTS = 3


def draft_shard(context: Context, pages: Sequence[PageJob], stages: Stages = PLAIN) -> None:
    """Draft the pages that have no draft yet.

    Only the first batch goes through `stages`: reporting on every one would cost a tenth of the time.
    A page that kills its worker has left a mark of the attempt, so the next worker takes that batch page by page.
    """
    waiting = [page for page in pages if not context.draft_file(page).exists()]
    if waiting:
        warm_up(load_model(context.model))
    fresh = [page for page in waiting if not _attempts(context, page)]
    for start in range(0, len(fresh), _BATCH_PAGES):
        _attempt(context, fresh[start : start + _BATCH_PAGES], PLAIN if start else stages)
    for page in waiting:
        if context.draft_file(page).exists():
            continue
        if _attempts(context, page) < ATTEMPTS:
            _attempt(context, [page], stages)
        else:
            cause = f"crashed its worker, or took more than {context.page_timeout:g} s, {ATTEMPTS} times"
            _save(context, page, InputError(cause), set_aside=True)


def load_draft(context: Context, page: PageJob) -> tuple[rows.Row, pa.Table]:
    """The columns of the page table that drafting decides, and the page's features."""
    table = pa.ipc.open_file(context.draft_file(page).read_bytes()).read_all()
    return json.loads(table.schema.metadata[b"page"]), table.replace_schema_metadata()


def discard_drafts(writer: Writer) -> None:
    """After a run that ended well, whatever earlier runs left unfinished is of scans that have since changed."""
    shutil.rmtree(writer.work / "drafts", ignore_errors=True)


def _mark(context: Context, page: PageJob) -> Path:
    return context.draft_file(page).with_suffix(f".{context.run}")


def _attempts(context: Context, page: PageJob) -> int:
    return _mark(context, page).stat().st_size if _mark(context, page).exists() else 0


def _attempt(context: Context, pages: Sequence[PageJob], stages: Stages) -> None:
    model = load_model(context.model)
    for page in pages:
        _mark(context, page).parent.mkdir(parents=True, exist_ok=True)
        with _mark(context, page).open("ab") as mark:
            mark.write(b".")
    for direction in dict.fromkeys(page.direction for page in pages):
        batch = [page for page in pages if page.direction == direction]
        try:
            with _time_limit(context.page_timeout * (1 + (len(batch) - 1) / 10)):
                loaders = [partial(load_scan, page.scan) for page in batch]
                drafts = draft_pages(loaders, model, direction, stages, stored=True)
        except Exception as error:
            if len(batch) > 1:
                continue
            drafts = [InputError(f"reading failed: {type(error).__name__}: {error}")]
        for page, draft in zip(batch, drafts, strict=True):
            _save(context, page, draft)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """End the whole process if the block overruns: nothing less interrupts native code. Dask starts another."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


def _save(context: Context, page: PageJob, draft: Draft | InputError, set_aside: bool = False) -> None:
    columns: rows.Row = {"forced_direction": page.direction, "layout_version": LAYOUT_VERSION}
    try:
        # Merely reading the file may be what hangs, so a page that is set aside is known by its size and time alone.
        columns["source_sha256"] = "" if set_aside else page.scan.sha256()
    except OSError:
        # A file that could not be opened is tried again by the next run, changed or not.
        columns["source_sha256"] = None
    if isinstance(draft, Draft):
        columns |= rows.draft_columns(draft) | {"status": "done"}
        table = rows.feature_rows(page.key, draft.cuts)
    else:
        columns |= {"status": "failed", "error": str(draft), "glyphs": 0, "characters": 0}
        table = FEATURES.empty_table()
    table = table.replace_schema_metadata({"page": json.dumps(columns)})
    with replacing(context.draft_file(page)) as path, pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table)
    _mark(context, page).unlink(missing_ok=True)

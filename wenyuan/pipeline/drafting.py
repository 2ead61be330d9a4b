"""A worker's part: cutting a shard of pages into glyphs. It needs their scans and the model, and nothing else."""

import faulthandler
import json
import os
import traceback
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from wenyuan import remote
from wenyuan.archive import rows
from wenyuan.archive.page_row import Key, PageRow
from wenyuan.archive.schemas import FEATURES
from wenyuan.drafts import LAYOUT_VERSION, Draft
from wenyuan.errors import InputError, PassingError
from wenyuan.models import Model
from wenyuan.pipeline.jobs import PageJob
from wenyuan.reading.stages import PLAIN, Loader, Stages, draft_pages
from wenyuan.scans import parcels
from wenyuan.scans.decoding import naming_the_cause
from wenyuan.scans.images import load_scan
from wenyuan.scans.parcels import Parcel
from wenyuan.scans.sources import file_scan

# So many pages go through the stages together when those are shown as tasks. More would only take memory.
_SHOWN_PAGES = 4


class Drafted(NamedTuple):
    key: Key
    content: bytes  # an Arrow table of the page's features, with its row as metadata, and then a CRC
    error: str | None = None
    trace: str | None = None  # of a failure that may pass


def can_open(pages: Sequence[PageJob]) -> bool:
    """Whether this machine sees the pages' files as the coordinator did."""
    files = {replace(page.scan, member="", frame=0) for page in pages}
    return all(file_scan(file.source) == file for file in files)


def draft_shard(
    pages: Sequence[PageJob],
    model: Model,
    timeout: float,
    sent: Mapping[Key, Parcel] | None = None,
    stages: Stages = PLAIN,
) -> list[Drafted]:
    """Draft pages of one model and direction. Only the first few go through `stages`, which cost time."""
    sent, drafted = dict(sent or {}), []
    shown = pages[: 0 if stages is PLAIN else _SHOWN_PAGES]
    with suppress(Exception):  # Each is then tried alone, which tells whose failure it was.
        drafted += _draft(shown, model, timeout, sent, stages) if shown else []
    for page in pages[len(drafted) :]:
        try:
            drafted += _draft([page], model, timeout, sent, PLAIN)
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else f"reading failed: {type(error).__name__}: {error}"
            drafted.append(failed(page, cause, None)._replace(trace=traceback.format_exc()))
    return drafted


def failed(page: PageJob, cause: str, sha256: str | None) -> Drafted:
    """A page that could not be read. With no `sha256`, the next run tries it again."""
    row = replace(_row(page, sha256), status="failed", error=cause)
    return Drafted(page.key, _encode(row, FEATURES.empty_table()), cause)


def is_whole(content: bytes) -> bool:
    return len(content) > 4 and zlib.crc32(memoryview(content)[:-4]).to_bytes(4) == content[-4:]


def decode_draft(content: bytes) -> tuple[PageRow, pa.Table]:
    """A page's row, as far as drafting decides it, and its features."""
    table = pa.ipc.open_stream(memoryview(content)[:-4]).read_all()
    return PageRow(**json.loads(table.schema.metadata[b"page"])), table.replace_schema_metadata()


def _draft(
    pages: Sequence[PageJob], model: Model, timeout: float, sent: dict[Key, Parcel], stages: Stages
) -> list[Drafted]:
    def loader(page: PageJob) -> Loader:
        # A remote image is fetched once, to be both decoded and hashed.
        if page.key not in sent and remote.is_remote(page.scan.source) and not (page.scan.frame or page.scan.member):
            sent[page.key] = parcels.pack(page.scan)
        return sent[page.key].load if page.key in sent else partial(load_scan, page.scan)

    with _time_limit(timeout * (1 + (len(pages) - 1) / 10)):
        loaders = [loader(page) for page in pages]
        drafts = draft_pages(loaders, model, pages[0].direction, stages, stored=True, turns=pages[0].turns)
        for error in (draft for draft in drafts if isinstance(draft, PassingError)):
            raise error
        with naming_the_cause():
            digests = [sent[page.key].sha256 if page.key in sent else parcels.sha256(page.scan) for page in pages]
    return [
        _done(page, draft, digest) if isinstance(draft, Draft) else failed(page, str(draft), digest)
        for page, draft, digest in zip(pages, drafts, digests, strict=True)
    ]


def _row(page: PageJob, sha256: str | None) -> PageRow:
    row = PageRow(*page.key, source_sha256=sha256, forced_direction=page.direction, layout_version=LAYOUT_VERSION)
    return replace(row, forced_turns=page.turns).found_at(page.origin, page.scan)


def _done(page: PageJob, draft: Draft, sha256: str) -> Drafted:
    row = rows.with_draft(_row(page, sha256), draft)
    return Drafted(page.key, _encode(row, rows.feature_rows(page.key, draft.cuts)))


def _encode(row: PageRow, features: pa.Table) -> bytes:
    table, file = features.replace_schema_metadata({"page": json.dumps(vars(row))}), pa.BufferOutputStream()
    with pa.ipc.new_stream(file, table.schema) as stream:
        stream.write_table(table)
    content = file.getvalue().to_pybytes()
    return content + zlib.crc32(content).to_bytes(4)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """End the whole process if the block overruns: nothing less interrupts native code. Dask starts another."""
    with Path(os.devnull).open("w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()

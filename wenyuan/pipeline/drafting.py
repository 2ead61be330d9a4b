"""A worker's part: surveying a book, and cutting a shard of its pages into glyphs. It needs only scans and a model."""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from wenyuan.archive import rows
from wenyuan.archive.page_row import Key, PageRow
from wenyuan.archive.schemas import FEATURES
from wenyuan.io import remote
from wenyuan.models.reading import Model
from wenyuan.pipeline.guards import Failure, run_stage
from wenyuan.pipeline.jobs import PageJob
from wenyuan.reading import stages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.survey import Survey, combined
from wenyuan.records.drafts import LAYOUT_VERSION, Draft
from wenyuan.scans import images, parcels
from wenyuan.scans.decoding import naming_the_cause
from wenyuan.scans.parcels import Parcel
from wenyuan.scans.sources import file_scan

# Takes a stage, its input for each page and a time limit for each, as `run_stage` does.
StageRunner = Callable[[Callable, list, float], list]


class Drafted(NamedTuple):
    key: Key
    content: bytes  # an Arrow table of the page's features, with its row as metadata, and then a CRC
    error: str | None = None
    trace: str | None = None  # of a failure that may pass


def can_open(pages: Sequence[PageJob]) -> bool:
    """Whether this machine sees the pages' files as the coordinator did."""
    files = {replace(page.scan, member="", frame=0) for page in pages}
    return all(file_scan(file.source) == file for file in files)


def survey_sample(
    sample: Sequence[PageJob], model: Model, timeout: float, sent: Mapping[Key, Parcel] | None = None
) -> Survey | None:
    """Survey a book. A page that fails is passed over, and is reported when its own turn comes."""
    scans = _Scans(sent)
    surveys = run_stage(stages.survey, [scans.request(page, model, None) for page in sample], timeout)
    return combined([survey for survey in surveys if not isinstance(survey, Failure)])


def draft_shard(
    pages: Sequence[PageJob],
    model: Model,
    survey: Survey | None,
    timeout: float,
    sent: Mapping[Key, Parcel] | None = None,
    run: StageRunner = run_stage,
) -> list[Drafted]:
    """Take all the pages through one stage after another. Each page's draft is the same whatever else is there."""
    scans = _Scans(sent)
    records: list[Any] = [scans.request(page, model, survey) for page in pages]
    for stage in stages.STAGES:
        records = run(stage, records, timeout)
    # A file that will fail again is hashed too, so that it is not tried until it changes.
    to_hash = [_to_retry(record) or page for page, record in zip(pages, records, strict=True)]
    return list(map(_drafted, pages, records, run_stage(scans.sha256, to_hash, timeout)))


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


class _Scans:
    """The scans of a shard: sent with it, or opened here."""

    def __init__(self, sent: Mapping[Key, Parcel] | None) -> None:
        self._sent = sent or {}
        self._digests = {key: parcel.sha256 for key, parcel in self._sent.items()}

    def request(self, page: PageJob, model: Model, survey: Survey | None) -> PageRequest:
        return PageRequest(partial(self._decode, page), model, page.direction, page.turns, survey, is_stored=True)

    def sha256(self, page: PageJob) -> str:
        with naming_the_cause():
            return self._digests.get(page.key) or parcels.sha256(page.scan)

    def _decode(self, page: PageJob, reduction: int) -> images.Decoded:
        if page.key in self._sent:
            return self._sent[page.key].decode(reduction)
        if not remote.is_remote(page.scan.source) or page.scan.frame or page.scan.member:
            return images.decode(page.scan, reduction)
        # One fetch of a remote image serves both to decode and to hash it.
        parcel = parcels.pack(page.scan)
        self._digests[page.key] = parcel.sha256
        return parcel.decode(reduction)


def _to_retry(record: Draft | Failure) -> Failure | None:
    return record if isinstance(record, Failure) and record.trace else None


def _drafted(page: PageJob, draft: Draft | Failure, sha256: str | Failure) -> Drafted:
    if isinstance(sha256, Failure):
        return failed(page, sha256.cause, None)._replace(trace=sha256.trace)
    if isinstance(draft, Failure):
        return failed(page, draft.cause, sha256)
    row = rows.with_draft(_row(page, sha256), draft)
    return Drafted(page.key, _encode(row, rows.feature_rows(page.key, draft.cuts)))


def _row(page: PageJob, sha256: str | None) -> PageRow:
    row = PageRow(*page.key, source_sha256=sha256, forced_direction=page.direction, layout_version=LAYOUT_VERSION)
    return replace(row, forced_turns=page.turns).found_at(page.origin, page.scan)


def _encode(row: PageRow, features: pa.Table) -> bytes:
    table, file = features.replace_schema_metadata({"page": json.dumps(vars(row))}), pa.BufferOutputStream()
    with pa.ipc.new_stream(file, table.schema) as stream:
        stream.write_table(table)
    content = file.getvalue().to_pybytes()
    return content + zlib.crc32(content).to_bytes(4)

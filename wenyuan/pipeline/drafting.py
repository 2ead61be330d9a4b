"""A worker's part: surveying a book, and cutting a shard of its pages into glyphs. It needs only scans and a model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from wenyuan.io import remote
from wenyuan.pipeline.executors import Site
from wenyuan.pipeline.guards import Failure, run_stage
from wenyuan.pipeline.jobs import PageJob
from wenyuan.reading import stages
from wenyuan.reading.pages import PageRequest
from wenyuan.reading.survey import Survey, combined
from wenyuan.reading.warm_up import warm_up
from wenyuan.records.drafts import Draft
from wenyuan.records.scan import Scan
from wenyuan.scans import contents, images
from wenyuan.scans.contents import PageFile
from wenyuan.scans.sources import file_scan


class Shard(NamedTuple):
    """Some pages of one book, and how to read them."""

    pages: list[PageJob]
    is_stored: bool  # whether their drafts are for an archive
    timeout: float | None
    survey: Survey | None = None
    sent: Mapping[Scan, PageFile] | None = None  # to a worker that cannot open the scans


class Drafted(NamedTuple):
    draft: Draft | bytes | Failure  # encoded, if it is to be stored
    digest: str | None = None  # of the image. With none, a page that failed is tried again by the next run.


class Unopened:
    """What a worker elsewhere gives if it cannot open the scans, and was not sent them."""


def survey(sample: Shard, site: Site) -> Survey | Unopened | None:
    """Find a book's glyph size, turn and model. A page that fails is reported when its own turn comes."""
    if not _can_open(sample, site):
        return Unopened()
    surveys = run_stage(stages.survey, _Scans(sample).requests(site), sample.timeout)
    return combined([each for each in surveys if not isinstance(each, Failure)])


def shard(shard: Shard, site: Site) -> list[Drafted] | Unopened:
    """Take all the pages through one stage after another. Each page's draft is the same whatever else is there."""
    if not _can_open(shard, site):
        return Unopened()
    scans = _Scans(shard)
    drafts: list[Any] = scans.requests(site)
    for stage in stages.STAGES:
        drafts = site.run_stage(stage, drafts, shard.timeout)
    if not shard.is_stored:
        return list(map(Drafted, drafts))
    # An image that will fail again is hashed too, so that it is not tried until it changes.
    to_hash = [_to_retry(draft) or page.scan for page, draft in zip(shard.pages, drafts, strict=True)]
    return list(map(_for_storing, drafts, run_stage(scans.digest, to_hash, shard.timeout)))


def _can_open(shard: Shard, site: Site) -> bool:
    """Whether this machine sees the pages' files as the coordinator did, or need not."""
    if shard.sent is not None or not site.is_elsewhere:
        return True
    files = {replace(page.scan, member="", frame=0) for page in shard.pages}
    return all(file_scan(file.source) == file for file in files)


class _Scans:
    """The scans of a shard: sent with it, or opened here."""

    def __init__(self, shard: Shard) -> None:
        self._shard = shard
        self._sent = shard.sent or {}
        self._digests = {scan: file.digest for scan, file in self._sent.items()}

    def requests(self, site: Site) -> list[PageRequest]:
        pages, is_stored, timeout, survey, _ = self._shard
        model = site.model(pages[0].readers)
        if timeout:
            warm_up(model)
        return [
            PageRequest(partial(self._decode, page.scan), model, page.direction, page.turns, survey, is_stored)
            for page in pages
        ]

    def digest(self, scan: Scan) -> str:
        return self._digests.get(scan) or contents.image_digest(scan)

    def _decode(self, scan: Scan, reduction: int) -> images.Decoded:
        """One fetch or one rendering serves to hash the image too."""
        if scan in self._sent:
            return self._sent[scan].decode(reduction)
        if self._shard.is_stored and scan.is_whole_file and remote.is_remote(scan.source):
            file = contents.page_file(scan)
            self._digests[scan] = file.digest
            return file.decode(reduction)
        decoded = images.decode(scan, reduction)
        if self._shard.is_stored and contents.is_known_by_pixels(scan) and decoded.reduction == 1:
            self._digests[scan] = contents.pixel_digest(decoded.pixels)
        return decoded


def _to_retry(draft: Draft | Failure) -> Failure | None:
    return draft if isinstance(draft, Failure) and draft.trace else None


def _for_storing(draft: Draft | Failure, digest: str | Failure) -> Drafted:
    from wenyuan.archive.draft_files import encode_draft

    if isinstance(digest, Failure):
        # A page that cannot be hashed for its damage is known by its file's size and time.
        return Drafted(digest, None if digest.trace else "")
    return Drafted(draft if isinstance(draft, Failure) else encode_draft(draft, digest), digest)

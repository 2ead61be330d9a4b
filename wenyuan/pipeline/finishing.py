"""A worker's part: reading a section's drafts together. Its files come as bytes, and its new files go back so."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Levenshtein

from wenyuan.archive import rows
from wenyuan.archive.draft_files import decode_draft
from wenyuan.archive.page_row import EarlierScan, Key, PageRow
from wenyuan.archive.rescans import find_anchors
from wenyuan.archive.section import BOTH, Section
from wenyuan.language.variants import fold_for_search
from wenyuan.models.reading import Model
from wenyuan.pipeline.drafting import Drafted
from wenyuan.pipeline.executors import Site
from wenyuan.pipeline.guards import Failure
from wenyuan.pipeline.jobs import PageJob, SectionJob
from wenyuan.pipeline.outcome import ChangedPage, Outcome
from wenyuan.reading.finish import finish_pages
from wenyuan.records.errors import ArchiveError
from wenyuan.records.page import DoubtfulPage, are_concerning


@dataclass
class SectionFiles:
    """All that reading a section needs of the archive."""

    job: SectionJob
    drafts: dict[str, Drafted]  # by the ids of their pages
    stored: dict[str, bytes] = field(default_factory=dict)  # each table that is sound
    # Where replaced readings are kept, and what is there already for this section.
    previous_folder: str = ""
    previous: dict[str, bytes] = field(default_factory=dict)


class Finished(NamedTuple):
    files: dict[str, bytes]  # by their paths within the archive
    outcome: Outcome
    rescanned: list[PageRow]


def read_together(given: SectionFiles, site: Site) -> Finished:
    """Decide the characters of a section's pages, and make its new files. No reading gives way to a failure."""
    # What the stages freed lies in pieces, which a section's large arrays cannot use.
    pa.system_memory_pool().release_unused()
    outcome = Outcome()
    before = Section.decode(given.job.section, given.stored)
    section = before.copy()
    earlier = before.by_id()
    read = [page for page in given.job.pages if _take_draft(page, given, earlier.get(page.id), section, outcome)]
    if any(row.glyphs and key not in section.features for key, row in section.pages.items()):
        raise ArchiveError(f"features/{section.name}.parquet is damaged, and not all of its scans could be read again")
    keys = {row.id: key for key, row in section.pages.items()}
    for book, readers in dict.fromkeys((keys[page.id][0], page.readers) for page in read):
        wanted = {keys[page.id] for page in read if (keys[page.id][0], page.readers) == (book, readers)}
        _read_book(section, book, wanted, site.model(readers))

    release = version("wenyuan")
    rescanned = []
    for page in read:
        old = earlier.get(page.id)
        row = section.pages[keys[page.id]]
        row = replace(row, model=page.readers.model, wenyuan_version=release, read_at=datetime.now(UTC))
        if old and old.status == "done" and old.scan_id != row.scan_id:
            row = _with_anchors(row, old, before.glyphs.get(old.key), section.glyphs.get(row.key))
            rescanned.append(row)
        section.pages[row.key] = row
        _count(page, old, row, outcome)
    outcome.pages_rescanned = len(rescanned)
    is_recut = any(page.action == "draft" for page in read) or len(given.stored) < 3
    files = section.encode(BOTH if is_recut else ["glyphs"])
    return Finished(files | _replaced(given, before, section, read), outcome, rescanned)


def preview(given: SectionFiles, site: Site) -> list[str | Failure]:
    """The text of each page, from which the coordinator tells a rescan from another page."""
    contents = [given.drafts[page.id].draft for page in given.job.pages]
    drafts = [rows.to_draft(*decode_draft(each)) for each in contents if isinstance(each, bytes)]
    readings = iter(finish_pages(drafts, site.model(given.job.pages[0].readers)))
    return [each if isinstance(each, Failure) else next(readings).text for each in contents]


def _take_draft(page: PageJob, given: SectionFiles, old: PageRow | None, section: Section, outcome: Outcome) -> bool:
    """Put a page's new draft, if it has one, into the section. Returns whether the page is to be read."""
    if page.action == "reread":
        return True
    content, digest = given.drafts[page.id]
    if not isinstance(content, Failure):
        assert isinstance(content, bytes)
        drafted, features = decode_draft(content)
        digest = drafted.image
    elif old and old.status == "done":
        outcome.failures.append((str(page.scan), f"{content.cause}; its earlier reading is kept"))
        return False
    else:
        drafted = PageRow("", "", "failed", content.cause)
        features = None
    place = old or PageRow(page.book, page.page, id=page.id, section=section.name)
    is_same_scan = old is not None and old.has_image(digest, page.file_digest)
    row = replace(
        place.with_reading_of(drafted).found_at(page.origin, page.scan),
        source_sha256=digest and (page.file_digest or digest),
        image=digest or None,
        scan_id=place.scan_id if is_same_scan else digest or "",
        second_reader=page.readers.second,
        forced_direction=page.direction,
        forced_turns=page.turns,
    )
    section.drop(row.key)
    section.pages[row.key] = row
    if features is not None:
        section.features[row.key] = rows.named(features, row.key)
    return True


def _read_book(section: Section, book: str, wanted: set[Key], model: Model) -> None:
    """Read the wanted pages, among all those of the book."""
    keys = [key for key in section.in_order() if key[0] == book and section.pages[key].status == "done"]
    drafts = [rows.to_draft(section.pages[key], section.features.get(key)) for key in keys]
    for key, reading in zip(keys, finish_pages(drafts, model), strict=True):
        if key in wanted or key not in section.glyphs:
            section.pages[key] = rows.with_reading(section.pages[key], reading)
            section.glyphs[key] = rows.glyph_rows(key, reading)


def _with_anchors(row: PageRow, old: PageRow, before: pa.Table | None, after: pa.Table | None) -> PageRow:
    """The row of a page that was scanned again, with what carries its corrections over."""

    def glyphs(table: pa.Table | None) -> tuple[list[str], np.ndarray]:
        if table is None:
            return [], np.empty((0, 4), int)
        return list(map(fold_for_search, table["char"].to_pylist())), rows.boxes(table)

    earlier = EarlierScan(scan_id=old.scan_id, anchors=find_anchors(*glyphs(before), *glyphs(after)))
    return replace(row, earlier_scans=[*(old.earlier_scans or ()), earlier])


def _replaced(given: SectionFiles, before: Section, section: Section, read: list[PageJob]) -> dict[str, bytes]:
    """The files that keep each page's oldest reading in this run, and its features once those change."""
    earlier = before.by_id()
    now = section.by_id()
    pages = [page for page in read if page.id in earlier and earlier[page.id].status == "done"]
    # A page that is only read again beside its new neighbours, by the same model, loses nothing.
    pages = [page for page in pages if page.action == "draft" or earlier[page.id].model != now[page.id].model]
    if not pages or len(given.stored) < 3:
        return {}
    replaced = Section.decode(section.name, given.previous)
    # Pages may have been renamed since an interrupted run kept them.
    kept = replaced.by_id()
    for page in pages:
        old = earlier[page.id]
        if page.id not in kept:
            kept[page.id] = replace(old, page=f"{old.page} {old.id}") if old.key in replaced.pages else old
            replaced.put(kept[page.id], before, old.key, ["glyphs"])
        if page.action == "draft" and kept[page.id].key not in replaced.features:
            replaced.put(kept[page.id], before, old.key, ["features"])
    return replaced.encode(within=given.previous_folder)


def _count(page: PageJob, old: PageRow | None, row: PageRow, outcome: Outcome) -> None:
    outcome.after[row.book].count(row)
    if row.status == "failed":
        outcome.failures.append((str(page.scan), str(row.error)))
        return
    name = " ".join(row.key)
    accuracy, flags = row.quality
    outcome.pages_read += page.action == "draft"
    outcome.pages_reread += page.action == "reread"
    outcome.characters += row.characters
    outcome.models[row.model_name or ""] += 1
    if are_concerning(flags):
        outcome.pages_doubtful += 1
        outcome.worst.append(DoubtfulPage(accuracy, name, flags, page.scan if page.action == "draft" else None))
    if old is not None:
        outcome.before[row.book].count(old)
        if edits := Levenshtein.distance(old.text or "", row.text or ""):
            outcome.pages_changed += 1
            outcome.characters_changed += edits
            outcome.most_changed.append(ChangedPage(edits, name, old.quality[0], accuracy))

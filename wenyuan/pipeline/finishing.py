"""A worker's part: reading a section's drafts together. Its files come as bytes, and its new files go back so."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from wenyuan.archive import rows
from wenyuan.archive.page_row import Key, PageRow
from wenyuan.archive.section import BOTH, Section
from wenyuan.models.reading import Model
from wenyuan.pipeline.drafting import decode_draft
from wenyuan.pipeline.jobs import ChangedPage, Outcome, PageJob, SectionJob
from wenyuan.reading.finish import finish_pages
from wenyuan.records.errors import ArchiveError
from wenyuan.records.page import DoubtfulPage, are_concerning

# A new scan of the same size is the same page if its text is at least this alike.
_SAME_PAGE = 0.5


@dataclass
class Dossier:
    """All that reading a section needs of the archive."""

    job: SectionJob
    files: dict[str, bytes]  # of each table that is sound
    drafts: dict[Key, bytes]
    corrections: dict[Key, list[str]] = field(default_factory=dict)  # the ids of those that each page has
    # Where replaced readings are kept, if they are; and what is there already for this section.
    previous_folder: str | None = None
    previous_files: dict[str, bytes] = field(default_factory=dict)


class Finished(NamedTuple):
    files: dict[str, bytes]  # by their paths within the archive
    outcome: Outcome


def finish_section(dossier: Dossier, model_of: Callable[[str], Model]) -> Finished:
    """The section as it is to be. A good reading is never replaced by a failure."""
    job, outcome = dossier.job, Outcome()
    before = Section.decode(job.section, dossier.files)
    section = before.copy()
    done = [page for page in job.pages if _apply(page, section, dossier.drafts, outcome)]
    read = [page for page in done if page.action in ("draft", "reread")]
    if any(row.glyphs and key not in section.features for key, row in section.pages.items()):
        raise ArchiveError(f"features/{job.section}.parquet is damaged, and not all of its scans could be read again")
    for book, model in dict.fromkeys((page.book, page.model) for page in read):
        wanted = {page.key for page in read if (page.book, page.model) == (book, model)}
        _read_book(section, book, wanted, model_of(model))
    release = version("wenyuan")
    for page in read:
        row, earlier = section.pages[page.key], before.pages.get(page.key)
        row = replace(row, model=page.model, wenyuan_version=release, read_at=datetime.now(UTC))
        section.pages[page.key] = _with_corrections(row, earlier, dossier.corrections.get(page.key, []), outcome)
        _count(page, earlier, row, outcome)
    recut = {page.key for page in read if page.action == "draft"}
    files = section.encode(BOTH if recut or len(dossier.files) < 3 else ["glyphs"] if read else [])
    if dossier.previous_folder and len(dossier.files) == 3 and any(page.key in before.pages for page in read):
        replaced = Section.decode(job.section, dossier.previous_files)
        for key in (page.key for page in read if page.key in before.pages):
            _keep(replaced, before, key, key in recut)
        files |= replaced.encode(within=dossier.previous_folder)
    return Finished(files, outcome)


def _apply(page: PageJob, section: Section, drafts: Mapping[Key, bytes], outcome: Outcome) -> bool:
    """Put a page's new draft or place into the section. Returns whether the job could be done."""
    if page.action == "drop":
        del section.pages[page.key]
    elif page.action == "draft":
        row, features = decode_draft(drafts[page.key])
        if row.status == "failed" and page.key in section.pages and section.pages[page.key].status == "done":
            outcome.failures.append((str(page.scan), f"{row.error}; its earlier reading is kept"))
            return False
        section.pages[page.key], section.features[page.key] = replace(row, section=section.name), features
        section.glyphs.pop(page.key, None)
    else:
        section.pages[page.key] = section.pages[page.key].found_at(page.origin, page.scan)
    return True


def _read_book(section: Section, book: str, wanted: set[Key], model: Model) -> None:
    """Read the wanted pages, among all those of the book."""
    keys = [key for key in section.in_order() if key[0] == book and section.pages[key].status == "done"]
    drafts = [rows.to_draft(section.pages[key], section.features.get(key)) for key in keys]
    for key, reading in zip(keys, finish_pages(drafts, model), strict=True):
        if key in wanted or key not in section.glyphs:
            section.pages[key] = rows.with_reading(section.pages[key], reading)
            section.glyphs[key] = rows.glyph_rows(key, reading)


def _with_corrections(row: PageRow, earlier: PageRow | None, corrections: list[str], outcome: Outcome) -> PageRow:
    """Corrections name places on a scan, so they are set aside when another page has taken its name."""
    if earlier is None:
        return row
    set_aside = earlier.set_aside or []
    if corrections and earlier.source_sha256 != row.source_sha256:
        is_alike = Levenshtein.normalized_similarity(earlier.text or "", row.text or "") >= _SAME_PAGE
        if not is_alike or (earlier.width, earlier.height) != (row.width, row.height):
            outcome.set_aside[" ".join(row.key)] = len(set(corrections) - set(set_aside))
            set_aside = corrections
    return replace(row, set_aside=set_aside or None)


def _keep(replaced: Section, before: Section, key: Key, is_recut: bool) -> None:
    """Keep a page's oldest reading, and the features that go with it once those change."""
    if key not in replaced.pages:
        replaced.take(before, key, ["glyphs"])
    if is_recut and key not in replaced.features and replaced.pages[key].glyphs:
        replaced.features[key] = before.features[key]


def _count(page: PageJob, earlier: PageRow | None, row: PageRow, outcome: Outcome) -> None:
    outcome.after[row.book].count(row)
    if row.status == "failed":
        outcome.failures.append((str(page.scan), str(row.error)))
        return
    name, (accuracy, flags) = " ".join(row.key), row.quality
    outcome.pages_read += page.action == "draft"
    outcome.pages_reread += page.action == "reread"
    outcome.characters += row.characters
    outcome.models[row.model_name or ""] += 1
    if are_concerning(flags):
        outcome.pages_doubtful += 1
        outcome.worst.append(DoubtfulPage(accuracy, name, flags, page.scan if page.action == "draft" else None))
    if earlier is not None:
        outcome.before[row.book].count(earlier)
        if edits := Levenshtein.distance(earlier.text or "", row.text or ""):
            outcome.pages_changed += 1
            outcome.characters_changed += edits
            outcome.most_changed.append(ChangedPage(edits, name, earlier.quality[0], accuracy))

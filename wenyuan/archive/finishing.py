"""A worker's part: reading a section's drafts together, and staging its new files."""

from datetime import UTC, datetime
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from wenyuan.archive import rows
from wenyuan.archive.drafting import load_draft
from wenyuan.archive.jobs import Context, Outcome, SectionJob
from wenyuan.archive.section import Section
from wenyuan.archive.store import Store
from wenyuan.models import Model, load_model
from wenyuan.reading.finish import finish_pages
from wenyuan.records import BLANK, DoubtfulPage


def finish_section(context: Context, job: SectionJob, staging: Path) -> Outcome:
    """Write the section as it will be into `staging`. Only the coordinator, which holds the lock, commits it."""
    store, model = Store(context.archive), load_model(context.model)
    sound = [table for table in ("glyphs", "features") if store.rows(table, job.section) is not None]
    before = Section.load(store, job.section, tables=sound)
    section = Section(job.section, dict(before.pages), dict(before.glyphs), dict(before.features))
    for page in job.pages:
        if page.action == "drop":
            del section.pages[page.key]
            continue
        row = section.pages.get(page.key, {})
        if page.action == "draft":
            row, section.features[page.key] = load_draft(context, page)
            section.glyphs.pop(page.key, None)
        if page.action != "note":
            row = row | {"model": context.model_id, "wenyuan_version": version("wenyuan"), "read_at": datetime.now(UTC)}
        place = {"book": page.book, "page": page.page, "origin": page.origin, "section": job.section}
        section.pages[page.key] = row | place | rows.scan_columns(page.scan)
    read = {page.key for page in job.readings()}
    _read(section, read, model)
    changed = ["glyphs"] * bool(read) + ["features"] * bool(job.drafts())
    section.save(staging, changed)
    if context.keep_previous and read and len(sound) == 2:
        replaced = Section(job.section)
        for key in read & before.pages.keys():
            replaced.take(before, key)
        replaced.save(staging / "previous" / context.run, changed)
    return _outcome(job, before, section)


def _read(section: Section, wanted: set[rows.Key], model: Model) -> None:
    """Read the wanted pages, among all those of the same book."""
    usable = [key for key in section.in_order() if section.pages[key]["status"] == "done"]
    for _, members in groupby(usable, key=lambda key: key[0]):
        keys = list(members)
        if wanted.isdisjoint(keys):
            continue
        drafts = [rows.to_draft(section.pages[key], section.features.get(key)) for key in keys]
        for key, draft, page in zip(keys, drafts, finish_pages(drafts, model), strict=True):
            if key in wanted:
                section.pages[key] = section.pages[key] | rows.reading_columns(page)
                section.glyphs[key] = rows.glyph_rows(key, draft.cuts, page)


def _outcome(job: SectionJob, before: Section, after: Section) -> Outcome:
    outcome = Outcome()
    for page in job.readings():
        row = after.pages[page.key]
        if row["status"] == "failed":
            outcome.failures.append((str(page.scan), row["error"]))
            continue
        outcome.pages_read += page.action == "draft"
        outcome.pages_reread += page.action == "reread"
        outcome.characters += row["characters"]
        outcome.models[row["model_name"]] += 1
        if set(row["flags"]) - {BLANK}:
            outcome.pages_doubtful += 1
            outcome.worst.append(DoubtfulPage(row["expected_accuracy"], " ".join(page.key), tuple(row["flags"])))
        if page.key in before.pages:
            edits = Levenshtein.distance(before.pages[page.key]["text"] or "", row["text"])
            outcome.pages_changed += edits > 0
            outcome.characters_changed += edits
    return outcome

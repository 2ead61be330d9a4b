"""Deciding, a book at a time, which stages of which recorded pages a change has made stale."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from wenyuan.archive.page_row import PageRow
from wenyuan.models.reading import load_model
from wenyuan.pipeline.jobs import Readers
from wenyuan.pipeline.matching import is_still_there, is_untouched, present_scan
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded
from wenyuan.records.drafts import LAYOUT_VERSION
from wenyuan.records.errors import InputError
from wenyuan.records.page import Direction


@dataclass(frozen=True)
class Selection:
    """Pages of these books (all, if none is named) that failed or are doubtful (all, if neither is asked)."""

    books: Sequence[str] = ()
    below_confidence: float | None = None
    failed: bool = False
    # What is to be done with them beside what is stale.
    direction: Direction | None = None
    from_scans: bool = False

    @property
    def takes_whole_books(self) -> bool:
        return self.below_confidence is None and not self.failed

    def holds(self, row: PageRow) -> bool:
        if self.books and row.book not in self.books:
            return False
        if row.status == "failed":
            return self.failed or self.below_confidence is None
        if self.below_confidence is None:
            return not self.failed
        return row.quality[0] < self.below_confidence


def changed_origins(recorded: Recorded, selection: Selection) -> list[str]:
    """Those of the selected books in which some file is no longer as it was read."""
    origins: dict[str, None] = {}
    for book in _selected_books(recorded, selection):
        for row in recorded.pages_of(book):
            if row.origin and row.origin not in origins and row.status == "done" and selection.holds(row):
                scan = present_scan(row)
                if scan.size >= 0 and not is_untouched(row, scan):
                    origins[row.origin] = None
    return list(origins)


def plan_reprocessing(recorded: Recorded, models: ModelChoice, selection: Selection) -> Plan:
    """Plan the stale stages of the selected pages. Nothing is written, and no scan is opened unless it has changed."""
    plan = Plan()
    selected = set(_selected_books(recorded, selection))
    for section in (name for name, tables in recorded.damaged.items() if "pages" in tables):
        plan.outcome.left.append((str(models.store.file("pages", section)), "the file is damaged"))

    @lru_cache
    def embeddings_of(model: str) -> set[str]:
        return {member.embedding_id() for member in load_model(model).members}

    for book, sections in recorded.sections.items():
        if book not in selected and recorded.damaged.keys().isdisjoint(sections):
            continue
        readers = models.readers(book)
        embeddings = embeddings_of(models.for_book(book))
        for row in recorded.pages_of(book):
            damage = recorded.damaged.get(row.section, ())
            if row.status != "removed" and (damage or selection.holds(row)):
                _plan_page(plan, row, selection, damage, readers, embeddings)
    return plan


def _selected_books(recorded: Recorded, selection: Selection) -> Sequence[str]:
    if unknown := set(selection.books) - recorded.sections.keys():
        raise InputError(f"the archive has no book named {', '.join(sorted(unknown))}: `wenyuan status` lists them")
    return selection.books or list(recorded.sections)


def _plan_page(
    plan: Plan, row: PageRow, selection: Selection, damage: Sequence[str], readers: Readers, embeddings: Container
) -> None:
    scan = present_scan(row)
    is_present = scan.size >= 0 and (row.status == "failed" or is_untouched(row, scan) or is_still_there(row))
    is_recut = selection.from_scans or selection.direction not in (None, row.forced_direction)
    if row.status == "failed":
        is_recut |= selection.failed or (is_present and not is_untouched(row, scan))
    else:
        # Without its scan, a page keeps its cuts, and a new network reads the ink that was stored.
        is_stale = row.embedding_id not in embeddings or row.layout_version != LAYOUT_VERSION
        is_recut |= "features" in damage or ((is_stale or row.second_reader != readers.second) and is_present)
    if is_recut and is_present:
        found = row.found_at(row.origin, scan)
        plan.redo(replace(found, forced_direction=selection.direction or row.forced_direction), "draft", readers)
    elif is_recut:
        plan.outcome.left.append((str(scan), "the scan is missing, so the page stays as it is"))
    elif row.status == "done" and (damage or row.model != readers.model):
        plan.redo(row, "reread", readers)
    elif row.status == "done":
        plan.outcome.up_to_date += 1

"""Deciding, a book at a time, which stages of which recorded pages a change has made stale."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from wenyuan.archive.page_row import PageRow
from wenyuan.models.reading import load_model
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded, has_changed
from wenyuan.records.drafts import LAYOUT_VERSION
from wenyuan.records.errors import InputError
from wenyuan.records.page import Direction
from wenyuan.scans.sources import file_scan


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


def plan_reprocessing(models: ModelChoice, selection: Selection) -> Plan:
    """Plan the stale stages of the selected pages. Nothing is written, and no scan is opened unless it has changed."""
    recorded, plan = Recorded(models.store), Plan()
    if unknown := set(selection.books) - recorded.sections.keys():
        raise InputError(f"the archive has no book named {', '.join(sorted(unknown))}: `wenyuan status` lists them")
    for section in (name for name, tables in recorded.damaged.items() if "pages" in tables):
        plan.left.append((str(models.store.file("pages", section)), "the file is damaged: digitize its sources again"))

    @lru_cache
    def embeddings_of(model: str) -> set[str]:
        return {member.embedding_id() for member in load_model(model).members}

    for book, sections in recorded.sections.items():
        if selection.books and book not in selection.books and recorded.damaged.keys().isdisjoint(sections):
            continue
        model, embeddings = models.id_for_book(book), embeddings_of(models.for_book(book))
        for row in recorded.pages_of(book):
            damage = recorded.damaged.get(row.section, ())
            if damage or selection.holds(row):
                _plan_page(plan, row, selection, damage, model, embeddings)
    return plan


def _plan_page(
    plan: Plan, row: PageRow, selection: Selection, damage: Sequence[str], model: str, embeddings: Container[str | None]
) -> None:
    scan = replace(file_scan(row.source), member=row.member, frame=row.frame)
    present = scan.size >= 0
    recut = selection.from_scans or selection.direction not in (None, row.forced_direction)
    recut |= present and has_changed(row, scan)
    if row.status == "failed":
        recut |= selection.failed
    else:
        # Without its scan, a page keeps its cuts, and a new network reads the ink that was stored.
        is_stale = row.embedding_id not in embeddings or row.layout_version != LAYOUT_VERSION
        recut |= "features" in damage or (is_stale and present)
    if recut and present:
        found = row.found_at(row.origin, scan)
        plan.redo(replace(found, forced_direction=selection.direction or row.forced_direction), "draft", model)
    elif recut:
        plan.left.append((str(scan), "the scan is missing, so the page stays as it is"))
    elif row.status == "done" and (damage or row.model != model):
        plan.redo(row, "reread", model)
    elif row.status == "done":
        plan.up_to_date += 1

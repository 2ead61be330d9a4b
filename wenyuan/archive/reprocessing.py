"""Deciding which stages of which recorded pages a change has made stale, and undoing a reprocessing."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wenyuan.archive import rows
from wenyuan.archive.jobs import Action
from wenyuan.archive.planning import Plan, has_changed, job_for, recorded_pages
from wenyuan.archive.rows import Row
from wenyuan.archive.section import Section
from wenyuan.archive.store import Store, Writer
from wenyuan.errors import ArchiveError, InputError
from wenyuan.models import load_model, model_id
from wenyuan.reading.draft import LAYOUT_VERSION
from wenyuan.records import Direction
from wenyuan.scans.sources import file_scan


@dataclass(frozen=True)
class Selection:
    """Pages of these books (all, if none is named) that failed or are doubtful (all, if neither is asked)."""

    books: Sequence[str] = ()
    below_confidence: float | None = None
    failed: bool = False

    def holds(self, row: Row) -> bool:
        if self.books and row["book"] not in self.books:
            return False
        if row["status"] == "failed":
            return self.failed or self.below_confidence is None
        if self.below_confidence is None:
            return not self.failed
        accuracy = row["confidence"] if row["expected_accuracy"] is None else row["expected_accuracy"]
        return accuracy is not None and accuracy < self.below_confidence


def plan_reprocessing(
    store: Store, model: str, selection: Selection, direction: Direction | None = None, from_scans: bool = False
) -> Plan:
    """Plan the stale stages of the selected pages. Nothing is written, and no scan is opened unless it has changed."""
    recorded, damaged = recorded_pages(store, repair=False)
    if unknown := set(selection.books) - {row["book"] for row in recorded}:
        raise InputError(f"the archive has no book named {', '.join(sorted(unknown))}: `wenyuan status` lists them")
    identity = model_id(model)
    embedding_ids = {member.embedding_id() for member in load_model(model).members}
    plan = Plan()
    for section in (name for name, tables in damaged.items() if "pages" in tables):
        plan.left.append((str(store.file("pages", section)), "the file is damaged: digitize its sources again"))
    for row in recorded:
        damage = damaged.get(row["section"], ())
        if not damage and not selection.holds(row):
            continue
        file = file_scan(row["source"])
        scan, present = replace(file, member=row["member"], frame=row["frame"]), file.size >= 0
        recut = from_scans or (present and has_changed(row, scan)) or direction not in (None, row["forced_direction"])
        if row["status"] == "failed":
            recut |= selection.failed
        else:
            # Without its scan, a page keeps its cuts, and a new network reads the ink that was stored.
            is_stale = row["embedding_id"] not in embedding_ids or row["layout_version"] != LAYOUT_VERSION
            recut |= "features" in damage or (is_stale and present)
        action: Action | None = "draft" if recut else "reread" if damage or row["model"] != identity else None
        if action == "draft" and present:
            plan.add(
                row["section"], job_for(row | {"forced_direction": direction or row["forced_direction"]}, action, scan)
            )
        elif action == "draft":
            plan.left.append((str(scan), "the scan is missing, so the page stays as it is"))
        elif row["status"] == "failed":
            continue
        elif action:
            plan.add(row["section"], job_for(row, action))
        else:
            plan.up_to_date += 1
    return plan


def forget_older(store: Store, run: str) -> None:
    """Keep only what this run replaced, if it replaced anything."""
    if (store.path / "previous" / run).exists():
        for folder in (store.path / "previous").iterdir():
            if folder.name != run:
                shutil.rmtree(folder)


def restore(writer: Writer) -> int:
    """Put back the readings that the last reprocessing replaced. Returns the number of pages."""
    store, restored = writer.store, 0
    runs = sorted((store.path / "previous").glob("*"))
    if not runs:
        raise ArchiveError(f"{store.path} holds no previous reading to restore")
    within = f"previous/{runs[-1].name}/"
    for name in store.parts(f"{within}pages"):
        tables = [table for table in ("glyphs", "features") if store.file(within + table, name).exists()]
        section, previous = Section.load(store, name), Section.load(store, name, within, tables)
        if "features" not in tables:
            previous.features = section.features.copy()
        for key, row in previous.pages.items():
            # A page that has been cut again since has features that the old reading does not match.
            if "features" in tables or rows.cut_by(row) == rows.cut_by(section.pages[key]):
                section.take(previous, key)
                restored += 1
                model = row["model"]
        staging = writer.staging()
        section.save(staging)
        writer.commit(staging)
    if restored:
        store.update_manifest(model=model, shipped_model=None)
    shutil.rmtree(runs[-1])
    return restored

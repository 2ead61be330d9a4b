"""Removing pages, and putting back what a removal or a reprocessing took away."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from wenyuan.archive import catalogue, history
from wenyuan.archive.commits import Writer
from wenyuan.archive.history import Step
from wenyuan.archive.page_row import PageRow
from wenyuan.archive.schemas import TABLES
from wenyuan.archive.section import BOTH, Section
from wenyuan.archive.store import Store
from wenyuan.pipeline.model_choice import choice_of, with_choices
from wenyuan.records.errors import ArchiveError, InputError
from wenyuan.records.naming import counted

# The manifest names the reprocessing that has not ended. One that takes it up adds to the same step.
UNFINISHED = "unfinished_reprocessing"
# In the folder of a reprocessing: the archive's choice of models before it.
CHOICES_BEFORE = "models.json"


def remove(store: Store, writer: Writer, book: str, pages: Sequence[str] = ()) -> int:
    """Take a book, or these pages of it, out of the archive. Returns the number of pages.

    Each keeps a bare row, by which later runs know its scan and pass it over.
    """
    rows = [row for row in catalogue.all_pages(store, ["book", "page", "section"]) if row.book == book]
    if not rows and book in catalogue.lost_books(store):
        writer.commit(manifest={catalogue.LOST: [each for each in catalogue.lost_books(store) if each != book]})
        return 0
    if not rows:
        raise InputError(f"the archive has no book named {book}: `wenyuan status` lists them")
    if unknown := set(pages) - {row.page for row in rows}:
        raise InputError(f"{book} has no page named {', '.join(sorted(unknown))}: `wenyuan status --pages` lists them")
    step = Step.new("remove")
    keys = defaultdict(list)
    for row in (row for row in rows if row.page in pages or not pages):
        keys[row.section].append(row.key)
    for name, own in keys.items():
        section = Section.load(store, name)
        kept = Section(name)
        for row in [section.pages[key] for key in own]:
            kept.put(row, section, row.key)
            section.drop(row.key)
            section.pages[row.key] = row.with_reading_of(PageRow("", "", "removed"))
        writer.stage(section.encode() | kept.encode(within=step.folder))
    count = sum(map(len, keys.values()))
    writer.stage(step.noting(store, summary=f"removed {counted(count, 'page')} of {book}", book=book, pages=count))
    writer.commit()
    return count


def restore(store: Store, writer: Writer, number: int | None = None) -> int:
    """Undo, in one commit, the last reprocessing or removal, or the removal of this number. Returns how many pages.

    Only their readings come back. A page keeps the name and the place that it has now.
    """
    step = _chosen(store, number)
    books = dict[str, str]()
    restored = 0
    for name in step.sections(store):
        tables = [table for table in BOTH if table == "glyphs" or store.file(step.folder + table, name).exists()]
        section = Section.load(store, name)
        previous = Section.load(store, name, step.folder, tables)
        present = section.by_id()
        for key, old in previous.pages.items():
            row = present.get(old.id)
            has_features = key in previous.features or old.glyphs == 0
            # A page that has been scanned or cut again since has moved on from the old reading.
            if row and row.scan_id == old.scan_id and (has_features or _cut_by(old) == _cut_by(row)):
                section.put(row.with_reading_of(old), previous, key, BOTH if has_features else ["glyphs"])
                books[row.book] = old.book
                restored += 1
        writer.stage(section.encode())
    manifest = _choices_before(store, step, books) | {UNFINISHED: None} if step.kind == "reprocess" else {}
    writer.stage(step.noting(store, is_undone=True))
    writer.commit([step.folder + table for table in TABLES], manifest)
    return restored


def forget(store: Store, writer: Writer) -> int:
    """Delete the readings that runs replaced, but for those that `restore` would put back. Returns the runs' count."""
    last = history.undoable(store)[-1:]
    steps = [
        step for step in history.steps(store) if step.kind != "remove" and step not in last and step.sections(store)
    ]
    writer.commit([step.folder + table for step in steps for table in TABLES])
    return len(steps)


def _chosen(store: Store, number: int | None) -> Step:
    undoable = history.undoable(store)
    if not undoable:
        raise ArchiveError(f"{store.path} holds no previous reading to restore")
    step = undoable[-1] if number is None else dict(enumerate(history.steps(store), 1)).get(number)
    if step is None or step not in undoable or (step.kind != "remove" and step != undoable[-1]):
        raise InputError(f"step {number} cannot be undone: only the last reprocess, or any removal, can")
    return step


def _choices_before(store: Store, step: Step, books: dict[str, str]) -> dict[str, Any]:
    """The entries of the manifest that give these books, each with its name at the time, their models back."""
    file = store.path / step.folder / CHOICES_BEFORE
    manifest = store.manifest()
    if file.exists():
        before = json.loads(file.read_bytes())
    else:
        # Format 1 kept no choice, but its pages name their model.
        models = store.read(f"{step.folder}pages", step.sections(store)[0], ["model"])["model"]
        before = {"model": next(filter(None, models.to_pylist()), None)}
    is_default_its_own = step.notes(store).get("default", choice_of(manifest, None)) == choice_of(manifest, None)
    own = {book: choice_of(before, then) for book, then in books.items()}
    every = {row.book for row in catalogue.all_pages(store, ["book", "page"])}
    return with_choices(manifest, choice_of(before, None) if is_default_its_own else None, own, every)


def _cut_by(row: PageRow) -> tuple:
    """All that a page's cuts and features depend on, beside its scan."""
    return row.embedding_id, row.second_reader, row.layout_version, row.forced_direction, row.forced_turns, row.glyphs

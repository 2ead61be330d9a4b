"""The readings that the last reprocessing replaced, in `previous/RUN/`, and putting them back.

A reprocessing that was interrupted and run again is one: both add to the same folder.
"""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from wenyuan.archive.commits import Writer
from wenyuan.archive.page_row import PageRow
from wenyuan.archive.section import BOTH, Section
from wenyuan.archive.store import Store
from wenyuan.pipeline.model_choice import CHOICE_KEYS
from wenyuan.records.errors import ArchiveError

# The manifest names the reprocessing that has not ended. Its folder holds the choice of models that it found.
_UNFINISHED, _CHOICE = "unfinished_reprocessing", "models.json"


def begin(store: Store, writer: Writer) -> str:
    """The folder, within the archive and ending in a slash, in which a reprocessing is to keep what it replaces."""
    manifest = store.manifest()
    if not manifest.get(_UNFINISHED):
        manifest[_UNFINISHED] = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")
        choice = json.dumps({key: manifest.get(key) for key in CHOICE_KEYS}).encode()
        writer.stage({f"previous/{manifest[_UNFINISHED]}/{_CHOICE}": choice})
        writer.commit(manifest={_UNFINISHED: manifest[_UNFINISHED]})
    return f"previous/{manifest[_UNFINISHED]}/"


def end(store: Store, writer: Writer, choice: Mapping[str, Any]) -> None:
    """Keep only the last reprocessing that replaced anything, and record its choice of models."""
    kept = _runs(store)[-1:]
    others = [f"previous/{folder.name}" for folder in store.path.glob("previous/*") if folder.name not in kept]
    writer.commit(remove=others, manifest={**choice, _UNFINISHED: None})


def restore(store: Store, writer: Writer) -> int:
    """Put back, in one commit, the readings that the last reprocessing replaced. Returns the number of pages."""
    runs = _runs(store)
    if not runs:
        raise ArchiveError(f"{store.path} holds no previous reading to restore")
    within, restored, choice = f"previous/{runs[-1]}/", 0, dict[str, Any]()
    for name in store.parts(f"{within}pages"):
        tables = [table for table in BOTH if table == "glyphs" or store.file(within + table, name).exists()]
        section, previous = Section.load(store, name), Section.load(store, name, within, tables)
        for key, row in previous.pages.items():
            has_features = key in previous.features or row.glyphs == 0
            # A page that has been cut again since has features that the old reading does not match.
            if has_features or (key in section.pages and _cut_by(row) == _cut_by(section.pages[key])):
                section.take(previous, key, BOTH if has_features else ["glyphs"])
                restored += 1
                choice = {"model": row.model, "shipped_model": None}
        writer.stage(section.encode())
    if (store.path / within / _CHOICE).exists():
        choice = json.loads((store.path / within / _CHOICE).read_bytes())
    writer.commit(remove=[within.rstrip("/")], manifest=choice | {_UNFINISHED: None})
    return restored


def _runs(store: Store) -> list[str]:
    return sorted(
        folder.name for folder in store.path.glob("previous/*") if store.parts(f"previous/{folder.name}/pages")
    )


def _cut_by(row: PageRow) -> tuple:
    """All that a page's cuts and features depend on."""
    return row.source_sha256, row.embedding_id, row.layout_version, row.forced_direction, row.forced_turns, row.glyphs

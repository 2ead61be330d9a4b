"""What each run and removal changed. Each such *step* keeps the readings that it replaced in `previous/`."""

import json
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self, cast

from wenyuan.archive.store import Store

Kind = Literal["digitize", "reprocess", "remove"]
_STAMP = "%Y%m%dT%H%M%S%f"
_NOTES = "step.json"


class Step(NamedTuple):
    name: str  # its time, and then its kind unless that is `reprocess`

    @classmethod
    def new(cls, kind: Kind) -> Self:
        return cls(datetime.now(UTC).strftime(_STAMP) + ("" if kind == "reprocess" else f"-{kind}"))

    @property
    def kind(self) -> Kind:
        return cast(Kind, self.name.partition("-")[2] or "reprocess")

    @property
    def at(self) -> datetime:
        return datetime.strptime(self.name.partition("-")[0], _STAMP).replace(tzinfo=UTC)

    @property
    def folder(self) -> str:
        """Within the archive, and ending in a slash."""
        return f"previous/{self.name}/"

    def sections(self, store: Store) -> list[str]:
        """Those of which it keeps pages."""
        return store.parts(f"{self.folder}pages")

    def notes(self, store: Store) -> dict[str, Any]:
        """Its `summary`, and whatever undoing it needs. One that was interrupted may have none."""
        file = store.path / self.folder / _NOTES
        return json.loads(file.read_bytes()) if file.exists() else {}

    def noting(self, store: Store, **notes: Any) -> dict[str, bytes]:
        """The file that adds these to its notes."""
        return {self.folder + _NOTES: json.dumps(self.notes(store) | notes, ensure_ascii=False).encode()}


def steps(store: Store) -> list[Step]:
    """Oldest first."""
    return sorted(Step(folder.name) for folder in store.path.glob("previous/[0-9]*T*"))


def undoable(store: Store) -> list[Step]:
    """The reprocessings and removals that still have something to put back, oldest first."""
    return [step for step in steps(store) if step.kind != "digitize" and step.sections(store)]


def listing(store: Store) -> list[dict[str, Any]]:
    """As `wenyuan history` shows it."""
    last = undoable(store)[-1:]
    return [
        {
            "step": number,
            "at": step.at.astimezone().strftime("%Y-%m-%d %H:%M"),
            "command": step.kind,
            "changed": (notes := step.notes(store)).get("summary", "some pages; it left no summary"),
            "restore": "undone" if notes.get("is_undone") else "would undo this" if step in last else "",
        }
        for number, step in enumerate(steps(store), 1)
    ]

"""Which model reads each book of an archive, and the archive's own copies of those models."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from wenyuan.archive.store import Store
from wenyuan.io.files import replacing
from wenyuan.models.reading import DEFAULT, SHIPPED, check_model, model_files, model_id

# The entries of the manifest that say which models the archive uses.
CHOICE_KEYS = ("model", "shipped_model", "book_models")


class ModelChoice:
    """The model that was named; else the one that a book was reprocessed with; else the one the archive last used.

    A shipped model is taken as it is installed now, unless the archive's `exact` copy of it is wanted.
    """

    def __init__(self, store: Store, named: str | None = None, exact: bool = False) -> None:
        self.store, self.named, self._exact = store, named, exact
        self._manifest = store.manifest()
        self._ids: dict[str, str] = {}

    def for_book(self, book: str | None = None) -> str:
        """A shipped model's name, or a path."""
        entry = (self._manifest.get("book_models") or {}).get(book, self._manifest)
        if self.named is not None or not entry.get("model"):
            return self.named or DEFAULT
        if entry.get("shipped_model") in SHIPPED and not self._exact:
            return entry["shipped_model"]
        return str(self.folder(entry["model"]))

    def id_for_book(self, book: str | None = None) -> str:
        model = self.for_book(book)
        if model not in self._ids:
            check_model(model)
            self._ids[model] = model_id(model)
        return self._ids[model]

    def name_of(self, identity: str) -> str:
        return next(model for model, known in self._ids.items() if known == identity)

    def folder(self, identity: str) -> Path:
        return self.store.path / "models" / identity

    def adopt(self, identities: Iterable[str]) -> None:
        """Copy models into the archive, unless it has them whole."""
        for identity in identities:
            folder, model = self.folder(identity), self.name_of(identity)
            if any(folder.glob("part-*.npz")) and model_id(folder) == identity:
                continue
            for number, source in enumerate(model_files(model)):
                with replacing(folder / f"part-{number}.npz") as partial:
                    shutil.copyfile(source, partial)

    def as_default(self) -> dict[str, Any]:
        """The entries of the manifest that make this the archive's model."""
        model = self.for_book()
        return {"model": self.id_for_book(), "shipped_model": model if model in SHIPPED else None}

    def after_reprocessing(self, books: Sequence[str]) -> dict[str, Any]:
        """The entries of the manifest once the named model has read these books whole or, if none is given, all."""
        if self.named is None:
            return {}
        self.adopt([self.id_for_book()])
        if not books:
            return self.as_default() | {"book_models": None}
        return {"book_models": (self._manifest.get("book_models") or {}) | dict.fromkeys(books, self.as_default())}

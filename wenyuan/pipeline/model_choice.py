"""Which model and which second reader read each book of an archive, and the archive's own copies of them."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from wenyuan.archive.catalogue import all_pages
from wenyuan.archive.store import Store
from wenyuan.io.files import delete, move, replacing
from wenyuan.models import second_reader
from wenyuan.models.reading import DEFAULT, SHIPPED, check_model, model_files, model_id
from wenyuan.pipeline.jobs import Readers

# A *choice* has these keys. The manifest holds the archive's own, and as `book_models` those that differ from it.
_KEYS = ("model", "shipped_model", "second_reader")
Choice = dict[str, Any]


class ModelChoice:
    """What was named; else what a book was last read with; else what the archive last used.

    A shipped model is taken as it is installed now, unless the archive's `exact` copy of it is wanted.
    """

    def __init__(self, store: Store, named: str | None = None, second: str | None = None, exact: bool = False) -> None:
        self.store = store
        self._named = named
        self._exact = exact
        self._manifest = store.manifest()
        self._ids: dict[str, str] = {}
        self._second: dict[str, str | None] = {} if second is None else {"second_reader": None}
        self._second_folder = None
        if reader := second_reader.load_second_reader(second):
            self._second_folder = reader.folder
            self._second = {"second_reader": second_reader.second_reader_id(reader.folder)}

    @property
    def is_named(self) -> bool:
        return self._named is not None or bool(self._second)

    def for_book(self, book: str | None = None) -> str:
        """A shipped model's name, or a path."""
        choice = choice_of(self._manifest, book)
        if self._named is not None or not choice["model"]:
            return self._named or DEFAULT
        if choice["shipped_model"] in SHIPPED and not self._exact:
            return choice["shipped_model"]
        return str(self.folder(choice["model"]))

    def readers(self, book: str | None = None) -> Readers:
        model = self.for_book(book)
        if model not in self._ids:
            check_model(model)
            self._ids[model] = model_id(model)
        return Readers(self._ids[model], (choice_of(self._manifest, book) | self._second)["second_reader"])

    def choice(self, book: str | None = None) -> Choice:
        model = self.for_book(book)
        readers = self.readers(book)
        return {
            "model": readers.model,
            "shipped_model": model if model in SHIPPED else None,
            "second_reader": readers.second,
        }

    def folder(self, identity: str) -> Path:
        return self.store.path / "models" / identity

    def adopt(self, readers: Iterable[Readers]) -> set[str]:
        """Copy these into the archive, unless it has them whole. Returns their ids."""
        distinct = set(readers)
        for identity in {each.model for each in distinct}:
            folder = self.folder(identity)
            if not (any(folder.glob("part-*.npz")) and model_id(folder) == identity):
                files = model_files(next(model for model, known in self._ids.items() if known == identity))
                _copy({f"part-{number}.npz": file for number, file in enumerate(files)}, folder)
        for identity in {each.second for each in distinct if each.second}:
            folder = self.folder(identity)
            if self._second_folder and not (folder.exists() and stored_id(folder) == identity):
                _copy({name: self._second_folder / name for name in second_reader.FILES}, folder)
            second_reader.second_reader_folder(folder)
        return {identity for each in distinct for identity in each if identity}

    def follow(self, book: str, new_name: str) -> Choice:
        """The entries of the manifest by which a book that is renamed, or made of another's pages, keeps its choice."""
        self._manifest |= with_choices(self._manifest, None, {new_name: choice_of(self._manifest, book)}, ())
        return {"book_models": self._manifest["book_models"]}


def stored_id(folder: Path) -> str | None:
    """That of the model or the second reader in one of an archive's folders, by its content."""
    if all((folder / name).is_file() for name in second_reader.FILES):
        return second_reader.second_reader_id(folder)
    return model_id(folder) if any(folder.glob("part-*.npz")) else None


def choice_of(manifest: Mapping[str, Any], book: str | None) -> Choice:
    entry = (manifest.get("book_models") or {}).get(book, manifest)
    return {key: entry.get(key) for key in _KEYS}


def with_choices(
    manifest: Mapping[str, Any], default: Choice | None, own: Mapping[str, Choice], books: Iterable[str]
) -> dict[str, Any]:
    """The entries of a manifest with a new `default`, and with these books' `own`. All other `books` keep theirs."""
    default = default or choice_of(manifest, None)
    choices = {book: choice_of(manifest, book) for book in (*books, *(manifest.get("book_models") or ()))} | dict(own)
    return default | {
        "book_models": {book: each for book, each in choices.items() if each["model"] and each != default}
    }


def choices_as_read(store: Store) -> dict[str, Any]:
    """Format 2 did not note a book's model when another became the archive's. Its pages tell."""
    manifest = store.manifest()
    used = defaultdict[str, Counter](Counter)
    for row in all_pages(store, ["book", "page", "model", "model_name"]):
        used[row.book][row.model, row.model_name] += row.model_name is not None and row.model_name != ""
    own = {}
    for book, counts in used.items():
        (identity, name), count = counts.most_common(1)[0]
        choice = choice_of(manifest, book)
        is_part = choice["shipped_model"] == name or (
            choice["shipped_model"] == DEFAULT and name in ("classical", "modern")
        )
        if count and identity != choice["model"] and not is_part and book not in (manifest.get("book_models") or ()):
            own[book] = {"model": identity, "shipped_model": name if name in SHIPPED else None, "second_reader": None}
    return with_choices(manifest, None, own, ())


def _copy(sources: Mapping[str, Path], folder: Path) -> None:
    """The folder appears whole. One that is there already is damaged, and gives way."""
    arriving = folder.with_name(f".{folder.name}")
    for name, source in sources.items():
        with replacing(arriving / name) as partial:
            shutil.copyfile(source, partial)
    delete(folder)
    move(arriving, folder)

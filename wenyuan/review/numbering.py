"""Numbers for pages. Once given out, a number means the same page for as long as the server runs."""

from itertools import count

from wenyuan.archive.page_row import Key
from wenyuan.records.errors import InputError
from wenyuan.search.index import Index


class Numbering:
    """The pages that the archive has at the start are numbered in order, and later ones after those."""

    def __init__(self, index: Index) -> None:
        self._index, self._reserved, total = index, dict[str, range](), 0
        for name, book in index.books.items():
            self._reserved[name] = range(total, total + book["pages"])
            total += book["pages"]
        self._later = count(total)
        self._numbers: dict[str, dict[str, int]] = {}
        self._keys: dict[int, Key] = {}

    def number(self, book: str, name: str) -> int:
        if name not in self._numbers.get(book, ()):
            self._list(book)
        return self._numbers[book][name]

    def key(self, number: int) -> Key:
        for book in (each for each in self._reserved if number in self._reserved[each] and each not in self._numbers):
            self._list(book)
        if number not in self._keys:
            raise InputError("there is no such page")
        return self._keys[number]

    def every_key(self) -> list[Key]:
        for book in self._index.books:
            self._list(book)
        return [self._keys.get(number, ("", "")) for number in range(max(self._keys, default=-1) + 1)]

    def _list(self, book: str) -> None:
        reserved = iter(() if book in self._numbers else self._reserved.get(book, ()))
        numbers = self._numbers.setdefault(book, {})
        query = "SELECT name FROM pages WHERE book = ? AND NOT failed ORDER BY place"
        for (name,) in self._index.database.execute(query, (book,)):
            if name not in numbers:
                number = next(reserved, None)
                numbers[name] = next(self._later) if number is None else number
                self._keys[numbers[name]] = book, name

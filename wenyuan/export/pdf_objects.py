"""Writing a PDF object by object. The PDF libraries hold a whole document in memory, and a book's scans do not fit."""

import zlib
from typing import BinaryIO


class PdfWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._offsets: list[int] = []
        stream.write(b"%PDF-1.6\n%\xe2\xe3\xcf\xd3\n")

    def reserve(self) -> int:
        """The number of an object that will be written later."""
        self._offsets.append(0)
        return len(self._offsets)

    def add(self, entries: str, data: bytes | None = None, number: int | None = None) -> int:
        """Write a dictionary of these entries, with a stream if there is `data`, and return its number."""
        number = number or self.reserve()
        self._offsets[number - 1] = self._stream.tell()
        if data is None:
            self._stream.write(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
        else:
            self._stream.write(f"{number} 0 obj\n<<{entries}/Length {len(data)}>>\nstream\n".encode())
            self._stream.writelines((data, b"\nendstream\nendobj\n"))
        return number

    def add_compressed(self, data: bytes, entries: str = "") -> int:
        return self.add(f"{entries}/Filter/FlateDecode", zlib.compress(data))

    def finish(self, catalog: int, info: int) -> None:
        start, size = self._stream.tell(), len(self._offsets) + 1
        table = "".join(f"{offset:010} 00000 n \n" for offset in self._offsets)
        trailer = f"trailer\n<</Size {size}/Root {catalog} 0 R/Info {info} 0 R>>\nstartxref\n{start}\n%%EOF\n"
        self._stream.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode())


def text_string(text: str) -> str:
    return f"<FEFF{text.encode('utf-16-be', 'replace').hex()}>"

"""A page's own bytes, for a worker that cannot open its file."""

import hashlib
import io
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from PIL import Image

from wenyuan.io import remote
from wenyuan.records.scan import Scan
from wenyuan.scans import images
from wenyuan.scans.decoding import naming_the_cause


class Parcel(NamedTuple):
    content: bytes  # a file of one page
    suffix: str
    sha256: str  # of the whole file that it came from

    def decode(self, reduction: int = 1) -> images.Decoded:
        with TemporaryDirectory() as folder:
            path = Path(folder) / f"page{self.suffix}"
            path.write_bytes(self.content)
            return images.decode(Scan(str(path), len(self.content), 0), reduction)


def pack(scan: Scan) -> Parcel:
    with naming_the_cause():
        if scan.frame and scan.suffix == ".pdf":
            from wenyuan.scans import pdfs

            return Parcel(pdfs.extract_page(scan), ".pdf", sha256(scan))
        if scan.frame:
            file = io.BytesIO()
            Image.fromarray(images.load_scan(scan)).save(file, "PNG", compress_level=1)
            return Parcel(file.getvalue(), ".png", sha256(scan))
        content = images.encoded(scan)
        return Parcel(content, scan.suffix, sha256(scan) if scan.member else hashlib.sha256(content).hexdigest())


def sha256(scan: Scan) -> str:
    """Of the whole file. The pages of one PDF or ZIP share it."""
    return _sha256(scan.source, scan.size, scan.modified)


@lru_cache(maxsize=4)
def _sha256(source: str, size: int, modified: int) -> str:
    digest = hashlib.sha256()
    with remote.open_file(source) as stream:
        while block := stream.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()

"""A draft as bytes, in which it waits for the rest of its section: an Arrow table of its features, then a CRC."""

import json
import zlib

import pyarrow as pa

from wenyuan.archive import rows
from wenyuan.archive.page_row import PageRow
from wenyuan.records.drafts import LAYOUT_VERSION, Draft


def encode_draft(draft: Draft, digest: str) -> bytes:
    """`digest` is that of the page's image. The draft does not say what the page is called."""
    row = rows.with_draft(PageRow("", "", id="draft", image=digest, layout_version=LAYOUT_VERSION), draft)
    table = rows.feature_rows(row.key, draft.cuts).replace_schema_metadata({"page": json.dumps(vars(row))})
    file = pa.BufferOutputStream()
    with pa.ipc.new_stream(file, table.schema) as stream:
        stream.write_table(table)
    content = file.getvalue().to_pybytes()
    return content + zlib.crc32(content).to_bytes(4)


def is_whole(content: bytes) -> bool:
    return len(content) > 4 and zlib.crc32(memoryview(content)[:-4]).to_bytes(4) == content[-4:]


def decode_draft(content: bytes) -> tuple[PageRow, pa.Table]:
    """A page's row, as far as drafting decides it, and its features."""
    table = pa.ipc.open_stream(memoryview(content)[:-4]).read_all()
    return PageRow(**json.loads(table.schema.metadata[b"page"])), table.replace_schema_metadata()

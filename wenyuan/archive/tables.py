"""Tables as the bytes of Parquet files."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from wenyuan.archive.schemas import SCHEMAS
from wenyuan.io.credentials import shown_address
from wenyuan.io.files import replacing
from wenyuan.io.web import is_address

# A group of rows is held in memory, several times over, while it is encoded.
_GROUP_ROWS = 8192


def encode_table(table: pa.Table, long_column: str | None = None) -> bytes:
    """The `long_column` of a flat table gets no dictionary and no statistics, which would copy each text many times."""
    file = pa.BufferOutputStream()
    short = [name for name in table.column_names if name != long_column] if long_column else True
    pq.write_table(
        table,
        file,
        _GROUP_ROWS,
        use_dictionary=short,
        write_statistics=short,
        compression="zstd",
        write_page_checksum=True,
    )
    return file.getvalue().to_pybytes()


def write_table(path: Path, table: pa.Table) -> None:
    with replacing(path) as partial:
        partial.write_bytes(encode_table(table))


def decode_table(content: bytes, name: str, columns: Sequence[str] | None = None) -> pa.Table:
    """These columns of a file of the named table. Those that did not exist when it was written hold nulls."""
    with pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True) as file:
        table = file.read(columns, use_threads=False)
    if name in ("documents", "sources") and "source" in table.column_names:
        table = _without_secrets(table)
    if name not in SCHEMAS:
        return table
    wanted = list(columns or SCHEMAS[name].names)
    present = table.column_names
    for field in (SCHEMAS[name].field(column) for column in wanted if column not in present):
        table = table.append_column(field, pa.nulls(len(table), field.type))
    return table.select(wanted)


def _without_secrets(table: pa.Table) -> pa.Table:
    """Earlier releases stored a feed's whole address."""
    sources = table["source"].combine_chunks().dictionary_encode()
    stored = sources.dictionary.to_pylist()
    shown = [shown_address(source) if is_address(source) else source for source in stored]
    if shown == stored:
        return table
    return table.set_column(table.column_names.index("source"), "source", pa.array(shown).take(sources.indices))

"""The tables of digitized books and of documents. docs/archive.md describes each column.

Columns are only ever added, at the end. A file that lacks one is read as if it held nulls.
"""

import pyarrow as pa

_PAGE = [("book", pa.string()), ("page", pa.string())]
_PLACE = [
    *_PAGE,
    ("order", pa.int32()),
    ("line", pa.int32()),
    ("region", pa.string()),
    ("note", pa.bool_()),
    ("half", pa.string()),
    *((side, pa.int32()) for side in ("left", "top", "right", "bottom")),
]
_SETTING = [("block", pa.int32()), ("kind", pa.string()), ("direction", pa.string()), ("cell", pa.list_(pa.int32()))]

PAGES = pa.schema(
    [
        *_PAGE,
        ("status", pa.string()),
        ("error", pa.string()),
        ("text", pa.string()),
        ("characters", pa.int32()),
        ("glyphs", pa.int32()),
        ("confidence", pa.float32()),
        ("width", pa.int32()),
        ("height", pa.int32()),
        ("direction", pa.string()),
        ("skew", pa.float64()),
        ("unread", pa.list_(pa.list_(pa.int32()))),
        ("origin", pa.string()),
        ("source", pa.string()),
        ("member", pa.string()),
        ("frame", pa.int32()),
        ("source_size", pa.int64()),
        ("source_modified", pa.int64()),
        ("source_sha256", pa.string()),
        ("model", pa.string()),
        ("embedding_id", pa.string()),
        ("layout_version", pa.int32()),
        ("forced_direction", pa.string()),
        ("wenyuan_version", pa.string()),
        ("read_at", pa.timestamp("ms", "UTC")),
        ("section", pa.string()),
        ("expected_accuracy", pa.float64()),
        ("aside_accuracy", pa.float64()),
        ("flags", pa.list_(pa.string())),
        ("missed", pa.float64()),
        ("misplaced", pa.float64()),
        ("marks", pa.list_(pa.list_(pa.int32()))),
        ("model_name", pa.string()),
        ("set_aside", pa.list_(pa.string())),
        ("forced_turns", pa.int32()),
        ("handwritten", pa.bool_()),
        ("second_reader", pa.string()),
        ("id", pa.string()),
        ("image", pa.string()),
        ("scan_id", pa.string()),
        ("earlier_scans", pa.list_(pa.struct([("scan_id", pa.string()), ("anchors", pa.list_(pa.list_(pa.int32())))]))),
    ]
)

GLYPHS = pa.schema(
    [
        *_PLACE,
        ("char", pa.string()),
        ("confidence", pa.float32()),
        ("candidates", pa.list_(pa.string())),
        ("probabilities", pa.list_(pa.float32())),
        ("gap", pa.int32()),
        *_SETTING,
    ]
)

FEATURES = pa.schema(
    [
        *_PLACE,
        ("extent", pa.list_(pa.float32())),
        ("embedding", pa.list_(pa.int8())),
        ("embedding_scale", pa.float32()),
        ("line_elements", pa.list_(pa.uint8())),
        ("ink", pa.binary()),
        ("shades", pa.binary()),
        ("gap", pa.int32()),
        *_SETTING,
        ("given", pa.int32()),
        ("given_probability", pa.float32()),
        ("second_points", pa.list_(pa.int32())),
        ("second_probabilities", pa.list_(pa.float32())),
    ]
)

DOCUMENTS = pa.schema(
    [
        ("number", pa.int64()),
        ("id", pa.string()),
        ("source", pa.string()),
        ("label", pa.string()),
        ("text", pa.string()),
        ("duplicate", pa.string()),
        ("duplicate_of", pa.int64()),
        ("predicted", pa.string()),
        ("confidence", pa.float32()),
        ("ingested_at", pa.timestamp("ms", "UTC")),
        ("key", pa.int64()),
        ("digest", pa.int64()),
        ("signature", pa.binary(128)),
        ("date", pa.string()),
        ("extra", pa.string()),
    ]
)

# Those of which each section of digitized pages has a file.
TABLES = {"features": FEATURES, "glyphs": GLYPHS, "pages": PAGES}
SCHEMAS = TABLES | {"documents": DOCUMENTS}

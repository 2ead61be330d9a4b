"""Wenyuan turns Chinese page scans into text, and classifies Chinese text corpora.

The names below are the public API. Each is imported when it is first used, so that commands start quickly.
"""

import importlib
import os
from typing import Any

# ONNX Runtime, Prefect and Hugging Face's hub report on their use, unless they find these when they are imported.
for _switch in ("ORT_DISABLE_TELEMETRY", "DO_NOT_TRACK", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ.setdefault(_switch, "1")

_HOMES = {
    **dict.fromkeys(("read", "read_book", "show", "open_archive", "Archive"), "api"),
    **dict.fromkeys(("Page", "Block", "Cell", "Line", "Glyph", "Box", "Mark"), "records.page"),
    "punctuate": "edition.punctuation",
    "WenyuanError": "records.errors",
    "GlyphFeatures": "glyphs.estimators",
    "LDA": "glyphs.lda",
    "MQDF": "glyphs.mqdf",
    "TermCounter": "corpus.estimators",
    "TermWeighting": "corpus.estimators",
    "TextModel": "corpus.model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wenyuan' has no attribute {name!r}")
    return getattr(importlib.import_module(f"wenyuan.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Recognition of single glyphs."""

import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import SHARED, Rows, main
from benchmarks.peers import rapidocr
from wenyuan.glyphs.features import describe
from wenyuan.models.reading import load_model
from wenyuan.runtime.threads import use_one_thread
from wenyuan.training import statistical
from wenyuan.training.classify import classify
from wenyuan.training.sets import read_set

STEPS: list[tuple[Any, Any]] = [
    ("linear", "hard"),
    ("linear", "fuzzy"),
    ("nonlinear", "hard"),
    ("nonlinear-1d", "fuzzy"),
    ("nonlinear", "fuzzy"),
    ("nonlinear", "gradient"),
]


def steps(work: Path) -> Rows:
    """what each step adds on hwdb105, with LDA and MQDF; the rate is of normalization and features on one core"""
    use_one_thread()
    train, test = (list(read_set(SHARED / f"glyphs/hwdb105-{part}.parquet")) for part in ("train", "test"))
    glyphs = [each.glyph() for each in train]
    labels = [str(each.char) for each in train]
    rows = []
    for normalization, kind in STEPS:
        shard = statistical.spool(work / "shard.npz", glyphs, labels, kind, normalization)
        started = time.process_time()
        describe(glyphs[::4], kind, normalization)
        rate = len(glyphs[::4]) / (time.process_time() - started)
        recognizer = statistical.fit_recognizer([shard], kind, normalization)
        accuracy = np.mean([each.label == each.sample.char for each in classify(test, recognizer)])
        rows.append(
            {"normalization": normalization, "features": kind, "accuracy": accuracy, "glyphs_a_second": int(rate)}
        )
    return rows


def cursive(work: Path) -> Rows:
    """one-writer-3747; the peer's recognizer is given every fourth glyph, as a line of one character"""
    samples = list(read_set(SHARED / "glyphs/one-writer-3747.parquet"))
    engine = rapidocr()
    own = [each.label == each.sample.char for each in classify(samples, load_model("modern").recognizer)]
    peer = [
        "".join(engine(each.image, use_det=False, use_cls=False).txts or ()) == each.char
        for each in islice(samples, 0, None, 4)
    ]
    return [
        {"reader": name, "glyphs": len(right), "accuracy": np.mean(right)}
        for name, right in (("modern", own), ("rapidocr", peer))
    ]


def writers(work: Path) -> Rows:
    """all of hwdb105-test by `modern`, among all its classes"""
    verdicts = classify(read_set(SHARED / "glyphs/hwdb105-test.parquet"), load_model("modern").recognizer)
    right = [each.label == each.sample.char for each in verdicts]
    return [{"glyphs": len(right), "accuracy": np.mean(right)}]


if __name__ == "__main__":
    main({part.__name__: part for part in (steps, cursive, writers)})

"""`glyphs build`, in small: every font is one cut-down font, and the texts are the sample book."""

import bz2
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, TRUTH, sample, wenyuan
from fontTools import subset
from fontTools.ttLib import TTCollection, TTFont

from wenyuan import read
from wenyuan.models.reading import load_model
from wenyuan.training.synthesis.recipes import CLASSICAL

pytest.importorskip("torch", reason="the `train` extra is not installed")
MING = Path("/usr/share/fonts/truetype/arphic/uming.ttc")
pytestmark = pytest.mark.skipif(not MING.exists(), reason="the font AR PL UMing is not installed")
FIRST_LINE = sample(1)[1].split()[0]
UNTRAINED = "丂"


@pytest.fixture
def sources(tmp_path):
    folder = tmp_path / "sources"
    folder.mkdir()
    font = TTFont(MING, fontNumber=0)
    cutter = subset.Subsetter(subset.Options(hinting=False))
    cutter.populate(text=TRUTH[:60] + UNTRAINED)
    cutter.subset(font)
    faces = TTCollection()
    faces.fonts = [font] * 3
    faces.save(folder / "ming.ttc")
    for name in {each.file for hand in CLASSICAL.hands for each in hand.fonts}:
        (folder / name).hardlink_to(folder / "ming.ttc")
    (folder / "永.json").write_text(json.dumps({"medians": [[[100, 400], [900, 400]], [[500, 800], [500, 0]]]}))
    (folder / "Unihan_IRGSources.txt.bz2").write_bytes(bz2.compress(b""))
    return folder


def test_a_model_is_built_from_fonts_and_texts_and_reads(tmp_path, sources, served):
    (tmp_path / "texts" / "prose").mkdir(parents=True)
    (tmp_path / "texts" / "prose" / "book.txt").write_text(TRUTH * 2, "utf-8")
    folders = ["--sources", sources, "--texts", tmp_path / "texts", "--work", tmp_path, "--out", tmp_path / "built"]
    parts = ["--part", "language", "--part", "context", "--part", "network"]
    start = ROOT / "data" / "models" / "classical-network.npz"
    wenyuan("glyphs", "build", "classical", *folders, *parts, "--start", start, "--samples", 1600, env=served)
    assert sorted(path.name for path in (tmp_path / "built").glob("*.npz")) == [
        f"classical-{part}.npz" for part in ("context", "language", "network")
    ]
    model = tmp_path / "built" / "classical-network.npz"
    assert set(load_model(model).recognizer.characters) == {*TRUTH[:60], "永", UNTRAINED}
    assert np.isfinite(load_model(model).recognizer.prototypes[:]).all()
    assert load_model(model).embedding_id() != load_model(start).embedding_id()
    assert read(sample(1)[0], model=model).lines[0].text == FIRST_LINE

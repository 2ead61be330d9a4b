import io
import json
import struct

import numpy as np
import pandas as pd
import pytest
from conftest import sample, wenyuan
from PIL import Image
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from wenyuan.glyphs.estimators import GlyphFeatures
from wenyuan.glyphs.features import describe
from wenyuan.glyphs.ink import as_glyph
from wenyuan.glyphs.lda import LDA
from wenyuan.glyphs.mqdf import MQDF
from wenyuan.glyphs.neural import unit
from wenyuan.glyphs.packing import pack, unpack
from wenyuan.glyphs.products import ByteVectors, Ranking
from wenyuan.glyphs.stacks import GlyphStack
from wenyuan.models.reading import load_model, model_files
from wenyuan.records.errors import InputError, ModelError
from wenyuan.runtime.modelfile import write_arrays
from wenyuan.training.classify import classify
from wenyuan.training.extend import add_characters
from wenyuan.training.graph import from_graph
from wenyuan.training.learning import backprop
from wenyuan.training.sets import Sample, read_set


def drawn(char, seed):
    """A crude 十, 口 or 三, different for each seed."""
    rng, image = np.random.default_rng(seed), np.full((48, 48), 255, np.uint8)
    rows, columns = {"十": ([22], [22]), "口": ([6, 38], [6, 38]), "三": ([6, 22, 38], [])}[char]
    for row in rows:
        image[row + rng.integers(-2, 3) :][:3, 6:41] = 0
    for column in columns:
        image[6:41, column + rng.integers(-2, 3) :][:, :3] = 0
    return image


def png(image):
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, "PNG")
    return encoded.getvalue()


GLYPHS = [(char, drawn(char, seed)) for char in "三口十" for seed in range(12)]


def test_lda_finds_the_direction_that_separates_and_streams():
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    points = rng.normal(size=(600, 3)) * (10, 1, 1) + np.outer(labels, (0, 5, 0))
    axis = LDA(1, shrinkage=0).fit(points, labels).projection()[1][:, 0]
    assert abs(axis[1]) > 10 * abs(axis[[0, 2]]).max()
    streamed = LDA(1, shrinkage=0).partial_fit(points[:101], labels[:101]).partial_fit(points[101:], labels[101:])
    assert np.allclose(abs(streamed.projection()[1][:, 0]), abs(axis), atol=1e-3)


def test_mqdf_tells_classes_with_one_mean_apart_by_their_axes():
    points = np.random.default_rng(0).normal(size=(400, 4)) * np.repeat([[9, 1, 1, 1], [1, 9, 1, 1]], 200, 0)
    mqdf = MQDF(n_axes=1, minor=0.1).fit(points, np.repeat(["wide", "tall"], 200))
    assert mqdf.predict(np.array([[12, 0, 0, 0], [0, -12, 0, 0]])).tolist() == ["wide", "tall"]


def test_the_estimators_make_a_pipeline():
    labels, images = zip(*GLYPHS, strict=True)
    pipeline = clone(make_pipeline(GlyphFeatures(), LDA(8), MQDF(2))).fit(images, labels)
    assert pipeline.predict([255 - drawn(char, 99) for char in "十三口"]).tolist() == list("十三口")


@pytest.fixture
def sets(tmp_path):
    pd.DataFrame([(char, png(image)) for char, image in GLYPHS], columns=["char", "image"]).to_parquet(
        tmp_path / "a.parquet"
    )
    records = [
        struct.pack("<I2sHH", 10 + image.size, char.encode("gbk"), 48, 48) + image.tobytes() for char, image in GLYPHS
    ]
    (tmp_path / "a.gnt").write_bytes(b"".join(records))
    for number, (char, image) in enumerate(GLYPHS):
        (tmp_path / "folders" / char).mkdir(parents=True, exist_ok=True)
        (tmp_path / "folders" / char / f"{number}.PNG").write_bytes(png(255 - image))
    return tmp_path


@pytest.mark.parametrize("name", ["a.parquet", "a.gnt", "folders"])
def test_every_form_of_a_set_gives_the_same_glyphs(sets, name):
    found = sorted((each.char, each.glyph().tobytes()) for each in read_set(sets / name))
    assert found == sorted((char, as_glyph(image).tobytes()) for char, image in GLYPHS)


def test_a_truncated_gnt_is_named(sets):
    (sets / "a.gnt").write_bytes((sets / "a.gnt").read_bytes()[:-5])
    with pytest.raises(InputError, match="a.gnt is truncated"):
        list(read_set(sets / "a.gnt"))


def test_train_classify_and_evaluate(sets, served):
    wenyuan("glyphs", "train", sets / "a.gnt", "--out", sets / "m", "--features", "fuzzy", env=served)
    (sets / "folders" / "十" / "99.png").write_bytes(b"not an image")
    result = wenyuan("glyphs", "classify", sets / "folders", "--model", sets / "m", "--out", sets / "o.jsonl", code=3)
    assert "99.png" in result.stderr
    lines = [json.loads(line) for line in (sets / "o.jsonl").read_text("utf-8").splitlines()]
    assert [line["id"] for line in lines if line["label"] != line["id"].split("/")[-2]] == [
        str(sets / "folders/十/99.png")
    ]
    assert (
        json.loads(wenyuan("glyphs", "evaluate", sets / "a.parquet", "--model", sets / "m", "--json").stdout)[
            "accuracy"
        ]
        == 1
    )


def test_a_character_is_added_from_a_few_samples(tmp_path):
    image = sample(1)[0][100:400, -215:-120]
    made_up = [np.rot90(image[10:130], 1 + 2 * (shift > 9))[:, shift:] for shift in range(3)]
    add_characters(load_model("classical"), [("𱍐", as_glyph(each)) for each in made_up[:2]]).save(tmp_path / "m")
    samples = [Sample(0, None, np.ascontiguousarray(made_up[2])), Sample(1, None, drawn("十", 0))]
    assert [each.label for each in classify(samples, load_model(tmp_path / "m").recognizer)] == ["𱍐", "十"]


def test_shipped_models_keep_their_promises():
    assert sum(path.stat().st_size for path in model_files("classical")[0].parent.iterdir()) <= 60e6
    classical = set(load_model("classical").recognizer.characters)
    assert len(classical) >= 40_000
    assert classical >= set("㑹𤣥亖，。0")
    assert len(load_model("classical-mqdf").recognizer.characters) >= 10_000
    assert set(load_model("modern").recognizer.characters) >= set("啊齄Az9，")


def test_a_file_that_is_no_model_says_so(tmp_path):
    (tmp_path / "junk").write_text("junk")
    write_arrays(tmp_path / "texts", "texts", {}, {})
    write_arrays(tmp_path / "future", "reading", {"format_version": 99}, {})
    for name, message in {
        "junk": "not a Wenyuan model",
        "texts": "classifies texts",
        "future": "upgrade",
        "no": "no model",
    }.items():
        with pytest.raises(ModelError, match=message):
            load_model(tmp_path / name)


def test_products_in_bytes_find_what_floats_find():
    rng = np.random.default_rng(0)
    vectors, offsets = rng.normal(size=(2345, 160)).astype(np.float32), rng.normal(size=2345)
    points = vectors[::-3] + rng.normal(size=(782, 160)).astype(np.float32)
    ranking = Ranking(ByteVectors.of(vectors), np.arange(len(vectors)), 1, offsets)
    places, values = ranking.best(ByteVectors.of(points, levels=127), 5)
    exact = points @ vectors.T + offsets
    assert places[:, 0].tolist() == exact.argmax(1).tolist()
    assert np.allclose(values, -np.sort(-exact)[:, :5], atol=1.5)


def test_a_packed_glyph_is_the_same_glyph():
    glyph = as_glyph(drawn("口", 0))
    ink, shades = pack(GlyphStack.of([glyph[:9, :5], glyph]))
    assert np.array_equal(unpack(ink[1], shades[1]), glyph)


def test_numpy_runs_the_stored_network_and_finds_its_gradient():
    recognizer = load_model("classical").recognizer
    layers = from_graph(recognizer.graph)
    glyphs = [as_glyph(drawn(char, 0)) for char in "三口十"]
    features = describe(glyphs, recognizer.features)
    matrices, strides = [each.astype(float) for each in backprop.to_matrices(layers)], [each.stride for each in layers]
    embeddings, backward = backprop.forward(matrices, strides, features)
    assert (unit(embeddings) * recognizer.embed_glyphs(glyphs)).sum(1).min() > 0.99
    for matrix, gradient in zip(matrices, backward(embeddings), strict=True):
        nudge = np.random.default_rng(0).normal(0, 1e-7, matrix.shape)
        matrix += nudge
        change = ((backprop.forward(matrices, strides, features)[0] ** 2).sum() - (embeddings**2).sum()) / 2
        matrix -= nudge
        assert change == pytest.approx((gradient * nudge).sum(), rel=0.01)

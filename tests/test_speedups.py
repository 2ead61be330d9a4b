"""Each quick way gives what the plain one does."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from conftest import SAMPLE_BOOK, sample, shared
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from onnx import TensorProto, helper, numpy_helper

import wenyuan
from wenyuan.glyphs import components
from wenyuan.glyphs.cutting import cut_glyph, cut_glyphs
from wenyuan.glyphs.features import extract, extract_each
from wenyuan.glyphs.normalization import fit_warps
from wenyuan.layout import groups
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.scales import find_at_any_scale
from wenyuan.models.reading import load_model
from wenyuan.reading.neighbours import find_neighbours
from wenyuan.records.errors import ModelError
from wenyuan.records.han import is_han
from wenyuan.runtime.modelfile import read_arrays, write_arrays
from wenyuan.runtime.networks import session
from wenyuan.scans.ink import separate
from wenyuan.training.detector_graph import streamlined
from wenyuan.training.graph import quantized


@pytest.fixture(scope="module")
def inked():
    """A page's darkness, and the boxes of its glyphs."""
    image = sample(4)[0]
    return 255 - image, np.array([glyph.box for glyph in wenyuan.read(image).glyphs], float)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12), fill=st.nothing()))
def test_runs_are_joined_as_opencv_joins_pixels(ink):
    runs = np.empty((ink.size, 4), int)
    runs = runs[: components.find_runs(255 * ink, *ink.shape, np.empty(13, int), runs)]
    count, labels = cv2.connectedComponents(ink.astype(np.uint8))
    pairs = {(label, labels[row, x]) for row, start, end, label in runs for x in range(start, end)}
    assert len(pairs) == len(set(runs[:, components.LABEL])) == count - 1
    assert (runs[:, components.END] - runs[:, components.START]).sum() == ink.sum()


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(-9, 9)), min_size=1, max_size=20))
def test_quantiles_of_groups(rows):
    keys, values = np.array(rows).T
    numbers = np.unique(keys, return_inverse=True)[1]
    expected = [np.quantile(values[numbers == number], 0.65) for number in range(numbers.max() + 1)]
    assert groups.quantiles(values, numbers, 0.65) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", ["maps+pixels", "fuzzy"])
def test_a_glyph_has_the_same_features_in_a_stack_as_alone(inked, kind):
    darkness, boxes = inked
    stacked = extract(fit_warps(cut_glyphs(darkness, boxes, 50)), kind)
    alone = np.vstack([extract_each([cut_glyph(darkness, box, 50)], kind, "nonlinear") for box in boxes])
    assert np.abs(stacked.astype(int) - alone).max() <= 1


def test_a_box_beyond_the_page_holds_paper():
    stack = cut_glyphs(np.full((9, 9), 255, np.uint8), np.array([[-90.0, -90, -50, -50], [50, 0, 90, 40]]), 40)
    assert not stack.pixels.any() and (stack.shapes == 1).all()


def test_the_walk_finds_the_rare_characters_that_trying_all_does():
    recognizer, rng = load_model("classical").recognizer, np.random.default_rng(0)
    prototypes = recognizer.prototypes[:]
    rare = rng.choice(np.argsort(recognizer.log_priors)[:40_000], 500)
    noisy = prototypes[rare] + rng.normal(0, 0.05, (500, prototypes.shape[1])).astype(np.float32)
    noisy /= np.linalg.norm(noisy, axis=1, keepdims=True)
    exact = (recognizer.scale * noisy @ prototypes.T + recognizer.log_priors).argmax(1)
    assert (exact == rare).mean() > 0.7
    assert (recognizer.score(noisy, 32).classes[:, 0] == exact).mean() > 0.97


@pytest.mark.parametrize("name", ["classical", "modern"])
def test_no_mark_is_left_to_the_walk(name):
    recognizer = load_model(name).recognizer
    assert all(is_han(recognizer.characters[label]) for label in np.unique(recognizer.look_alikes))


def test_a_rare_character_that_is_taught_anew_is_found_under_its_new_shape():
    recognizer = load_model("classical").recognizer
    rarest = recognizer.characters[recognizer.log_priors.argmin()]
    shape = np.eye(recognizer.rejects.shape[1], dtype=np.float32)[:1]
    taught = recognizer.with_character(rarest, shape)
    assert taught.characters == recognizer.characters
    assert taught.characters[taught.score(shape).classes[0, 0]] == rarest


def test_neighbours_are_the_nearest_of_those_that_are_read_alike():
    embeddings = np.array([[1, 0], [0.9, 0.1], [0, 1], [2, 0.1]], np.float32)
    rows, weights = find_neighbours(embeddings, np.array([[7, 8], [8, 9], [5, 6], [7, 4]]))
    assert rows[0, :2].tolist() == [3, 1]
    assert (weights > 0.9).sum(1).tolist() == [2, 1, 0, 1]


def test_the_streamlined_graph_gives_the_same_maps():
    rng = np.random.default_rng(0)
    shapes = {"a": (8, 1, 4, 4), "b": (8, 8, 3, 3), "c": (5, 8, 1, 1), "a0": (8,), "b0": (8,), "c0": (5,)}
    constants = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    constants["twice"] = np.array([1, 1, 2, 2], np.float32)
    nodes = [
        helper.make_node("Conv", ["darkness", "a", "a0"], ["stem"], strides=[2, 2], pads=[1] * 4),
        helper.make_node("Conv", ["stem", "b", "b0"], ["coarse"], strides=[2, 2], pads=[1] * 4),
        helper.make_node("Resize", ["coarse", "", "twice"], ["fine"], coordinate_transformation_mode="asymmetric"),
        helper.make_node("Add", ["stem", "fine"], ["both"]),
        helper.make_node("Conv", ["both", "c", "c0"], ["maps"], name="head"),
    ]
    darkness = helper.make_tensor_value_info("darkness", TensorProto.FLOAT, [1, 1, "H", "W"])
    maps = helper.make_tensor_value_info("maps", TensorProto.FLOAT, [1, 5, "h", "w"])
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "tiny", [darkness], [maps], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    page = rng.integers(0, 256, (1, 1, 32, 64), np.uint8)
    floats = {"darkness": page / np.float32(255)}
    plain = quantized(model, iter([floats]), in_floats=["head"])
    (found,) = session(streamlined(plain)).run(None, {"darkness": page})
    assert found == pytest.approx(session(plain).run(None, floats)[0], abs=1e-3)


def test_a_framed_page_with_few_glyphs_is_looked_at_once():
    looks = []

    def detector(image):
        looks.append(image.shape)
        return shipped_detector()(image)

    page = cv2.imread(str(shared("pages/siku-framed/book1_07.png")), cv2.IMREAD_GRAYSCALE)
    assert len(find_at_any_scale(separate(page).main, detector).boxes) > 20
    assert len(looks) == 1


def test_a_mapped_model_is_a_plain_npz_and_its_damage_is_found(tmp_path):
    stored = {"odd": np.arange(3, dtype=np.uint8), "large": np.arange(50_000.0).reshape(-1, 2)}
    write_arrays(tmp_path / "m", "reading", {}, stored, mappable=True)
    large = read_arrays(tmp_path / "m", "reading")[1]["large"]
    assert large.flags.aligned and not large.flags.owndata
    assert np.array_equal(large, stored["large"]) and np.array_equal(np.load(tmp_path / "m")["large"], large)
    content = bytearray((tmp_path / "m").read_bytes())
    content[200_000] ^= 1
    (tmp_path / "damaged").write_bytes(content)
    with pytest.raises(ModelError, match="damaged"):
        read_arrays(tmp_path / "damaged", "reading")


def test_reading_imports_no_compiler_tables_and_no_archive():
    program = f"""
import sys
from wenyuan.cli.main import app

app(["read", {str(SAMPLE_BOOK / "page-1.png")!r}], standalone_mode=False)
print({{"scipy.linalg", "pyarrow", "prefect", "filelock"}} & set(sys.modules))
"""
    for _ in range(2):  # The first may have to compile.
        result = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert result.stdout.endswith("set()\n"), result.stderr

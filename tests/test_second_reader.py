import importlib.util
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import onnx
import pandas as pd
import pytest
from conftest import SAMPLE_BOOK, digitize_here, free_port, reprocess_here, sample, shared, wenyuan
from onnx import TensorProto, helper, numpy_helper
from rapidfuzz.distance import Levenshtein

from benchmarks.pages import handwritten_pages
from wenyuan import read, read_book
from wenyuan.language.ngrams import code_points
from wenyuan.models.reading import load_model
from wenyuan.reading.quality import NEEDS_SECOND_READER
from wenyuan.reading.second_opinion import familiar, second_log_probs
from wenyuan.records.drafts import SecondReadings

HUB_PATH = "/PaddlePaddle/PP-OCRv6_small_rec_onnx/resolve/b8f84f0b80c529de40b4fbb3544b84fa7233a513"


@pytest.fixture(scope="module")
def stubborn(tmp_path_factory):
    """The folder of a recognizer that sees 入 in every frame."""
    folder, characters = tmp_path_factory.mktemp("stubborn"), "入人一二三四五六七八九十"
    constants = {"zeros": np.zeros((1, len(characters) + 2)), "answer": np.eye(len(characters) + 2)[1]}
    constants = [numpy_helper.from_array(each.astype(np.float32), name) for name, each in constants.items()]
    constants.append(numpy_helper.from_array(np.array([1, 2]), "axes"))
    nodes = [
        helper.make_node("AveragePool", ["x"], ["pooled"], kernel_shape=[48, 8], strides=[48, 8]),
        helper.make_node("ReduceSum", ["pooled", "axes"], ["flat"]),
        helper.make_node("Transpose", ["flat"], ["turned"], perm=[0, 1, 3, 2]),
        helper.make_node("MatMul", ["turned", "zeros"], ["nothing"]),
        helper.make_node("Add", ["nothing", "answer"], ["wide"]),
        helper.make_node("ReduceMax", ["wide"], ["y"], axes=[1], keepdims=0),
    ]
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in "xy"]
    graph = helper.make_graph(nodes, "stubborn", *ends, constants)
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), folder / "inference.onnx"
    )
    (folder / "inference.yml").write_text(json.dumps({"PostProcess": {"character_dict": list(characters)}}))
    return folder


@pytest.fixture(scope="module")
def ppocr(tmp_path_factory):
    if importlib.util.find_spec("rapidocr") is None:
        pytest.skip("rapidocr, which holds a copy of the recognizer, is not installed")
    folder = tmp_path_factory.mktemp("ppocr")
    subprocess.run([sys.executable, shared("tools/second-reader-folder"), folder], check=True)
    return folder


def test_a_character_that_it_lacks_or_would_simplify_is_not_lost():
    second = SecondReadings.none(2)
    second.points[0, 0], second.probabilities[0, 0] = ord("学"), 1
    candidates = np.tile(code_points("学學𠀀字"), (2, 1))
    seen, unseen = np.exp(second_log_probs(candidates, second, code_points("学學字")))
    assert seen.argsort().tolist() == [3, 2, 1, 0]
    assert seen[1] > 0.4
    assert unseen.tolist() == [1, 1, 1, 1]


def test_it_is_not_trusted_to_know_a_rare_character_of_its_alphabet():
    reader = SimpleNamespace(points=code_points("濃穠"))
    assert familiar(reader, load_model("classical")).tolist() == [ord("濃")]


def test_it_is_fetched_once_and_only_when_asked_for(tmp_path, website, stubborn):
    from wenyuan.runtime.compiled import cache_folder

    own = {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": str(cache_folder().parent)}
    env, page = os.environ | own | {"HF_ENDPOINT": website.url}, SAMPLE_BOOK / "page-4.png"
    wenyuan("read", page, env=env)
    assert website.requests == []
    errors = wenyuan("read", page, "--second-reader", "ppocr", env=env, code=4).stderr
    assert "could not be fetched" in errors and "404" in errors
    for file in stubborn.iterdir():
        website.routes[f"{HUB_PATH}/{file.name}"] = lambda _: (200, {}, b"<html>Sign in to this network</html>")
    assert "is damaged" in wenyuan("read", page, "--second-reader", "ppocr", env=env, code=4).stderr
    for file in stubborn.iterdir():
        website.routes[f"{HUB_PATH}/{file.name}"] = lambda _, file=file: (200, {}, file.read_bytes())
    assert "kB of inference.onnx" in wenyuan("read", page, "--second-reader", "ppocr", env=env).stderr
    unreachable = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    assert wenyuan("read", page, "--second-reader", "ppocr", env=env | unreachable).stdout.startswith("論收藏第四")


def test_an_archive_records_it_and_keeps_its_evidence(tmp_path, stubborn):
    (tmp_path / "book").mkdir()
    worn = cv2.resize(sample(1)[0], None, fx=0.21, fy=0.21, interpolation=cv2.INTER_AREA)
    cv2.imwrite(str(tmp_path / "book" / "1.png"), worn)
    archive = tmp_path / "archive"
    digitize_here(archive, tmp_path / "book", second_reader=str(stubborn))
    cv2.imwrite(str(tmp_path / "book" / "2.png"), worn[1:])
    digitize_here(archive, tmp_path / "book", model=None)
    (identity,) = set(pd.read_parquet(archive / "pages").second_reader)
    assert (archive / "models" / identity / "inference.onnx").exists()
    seen = pd.read_parquet(archive / "features").second_points.dropna()
    assert len(seen) > 10 and {points[0] for points in seen} == {ord("入")}
    wenyuan("verify", archive)
    assert reprocess_here(archive).up_to_date == 2
    assert reprocess_here(archive, second_reader="none").pages_read == 2
    assert pd.read_parquet(archive / "features").second_points.isna().all()


def test_a_folder_without_one_is_refused(tmp_path):
    assert "no second reader" in wenyuan("read", SAMPLE_BOOK, "--second-reader", tmp_path, code=4).stderr


def test_handwriting_is_flagged_without_it_and_read_with_it(ppocr):
    scan = shared("pages/modern/mixed/note_12.jpg")
    alone = read(scan)
    assert NEEDS_SECOND_READER in alone.flags
    assert alone.model == "modern"
    page = read(scan, second_reader=ppocr)
    assert NEEDS_SECOND_READER not in page.flags
    assert "个地方短时间里阴晴" in page.text and "100~200" in page.text


def test_without_it_the_language_mends_much_of_a_running_hand(tmp_path):
    shared("glyphs/one-writer-3747.parquet")
    scans = sorted(handwritten_pages(tmp_path).glob("*.jpg"))
    truth = "".join(scan.with_suffix(".gt.txt").read_text("utf-8") for scan in scans)
    text = "".join(page.text for page in read_book(scans))
    assert Levenshtein.normalized_similarity("".join(text.split()), "".join(truth.split())) > 0.865


def test_it_mends_a_worn_page_and_keeps_its_traditional_forms(ppocr):
    scan = sorted(shared("pages/library/koreana").glob("*.jpg"))[3]
    truth = scan.with_suffix(".gt.txt").read_text("utf-8")
    alone, seconded = (read(scan, second_reader=reader).text for reader in (None, ppocr))
    assert Levenshtein.distance(seconded, truth) < Levenshtein.distance(alone, truth)
    assert not set(seconded) & set("经译门录")

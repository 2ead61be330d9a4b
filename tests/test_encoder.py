"""A pretrained encoder in a text classifier. A tiny one with random weights stands for the real ones."""

import json

import numpy as np
import pytest
from conftest import wenyuan
from test_corpus import fitted_to

from wenyuan.corpus.documents import Document
from wenyuan.corpus.encoder import Encoder
from wenyuan.corpus.model import TextModel

transformers = pytest.importorskip("transformers", reason="the `encoder` extra is not installed")
STEMS, BRANCHES = "甲乙丙丁戊己庚辛", "子丑寅卯辰巳午未"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *STEMS, *BRANCHES]
    (folder / "vocab.txt").write_text("\n".join(tokens), "utf-8")
    transformers.set_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokens), **sizes)).save_pretrained(folder)
    return str(folder)


def documents(count, seed):
    rng = np.random.default_rng(seed)
    kinds = [("stems", STEMS), ("branches", BRANCHES)] * (count // 2)
    return [Document(n, "".join(rng.choice(list(own), 8)), label, "") for n, (label, own) in enumerate(kinds)]


@pytest.mark.parametrize(("classifier", "passes"), [("encoder", 0), ("encoder", 6), ("blend", 6)])
def test_an_encoder_is_saved_and_labels_unseen_texts(tmp_path, folder, classifier, passes):
    fitted = fitted_to(tmp_path, classifier, documents(200, 0), Encoder(folder, passes))
    fitted.model.save(tmp_path / "m")
    unseen = documents(20, 1)
    verdicts = TextModel.load(tmp_path / "m").predict([each.text for each in unseen])
    assert [each.label for each in verdicts] == [each.label for each in unseen]
    assert np.mean(np.array(fitted.held_out) == fitted.truths) > 0.9


def test_tuning_is_kept_in_the_model_and_changes_no_other(tmp_path, folder):
    before = Encoder(folder).encode([STEMS])
    model = fitted_to(tmp_path, "encoder", documents(200, 0), Encoder(folder, 2)).model
    model.save(tmp_path / "m")
    tuned = TextModel.load(tmp_path / "m").encoder[0].encode([STEMS])
    assert np.array_equal(tuned, model.encoder[0].encode([STEMS]))
    assert np.abs(tuned - before).max() > 0.01
    assert np.array_equal(Encoder(folder).encode([STEMS]), before)


def test_the_held_out_accuracy_of_a_tuned_encoder_is_of_unseen_texts(tmp_path, folder):
    """Labels that are drawn by lot can be learned by heart, and not foreseen."""
    lots = np.random.default_rng(2).choice(["a", "b"], 60)
    drawn = [each._replace(label=str(lot)) for each, lot in zip(documents(60, 0), lots, strict=True)]
    fitted = fitted_to(tmp_path, "encoder", drawn, Encoder(folder, 300))
    verdicts = fitted.model.predict([each.text for each in drawn])
    assert (
        np.mean([each.label for each in verdicts] == lots) > 0.8 > np.mean(np.array(fitted.held_out) == fitted.truths)
    )


def test_the_command_tunes(tmp_path, folder, served):
    rows = [{"text": each.text, "label": each.label} for each in documents(100, 0)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = "--encoder", folder, "--encoder-passes", 3, "--workers", 1
    wenyuan("corpus", "train", tmp_path / "a.jsonl", "--out", tmp_path / "m", *options, env=served)
    encoder, _ = TextModel.load(tmp_path / "m").encoder
    assert encoder.passes == 3
    assert encoder.adapters

import itertools

import numpy as np
import pytest
from conftest import TRUTH

from wenyuan.language import ngrams
from wenyuan.language.adapting import adapted
from wenyuan.language.beam import SKIP, best_path
from wenyuan.language.chain import Chain
from wenyuan.language.variants import fold, fold_for_search
from wenyuan.models.reading import load_model
from wenyuan.reading.prose import as_prose

TEXTS = ["子曰學而時習之 子曰溫故而知新 三人行必有我師 日出而作日入而息"] * 3 + ["不亦說乎 不亦説乎 二人同心"]


@pytest.mark.parametrize("least", [1, 2])
def test_every_context_gives_a_distribution(least):
    model = ngrams.LanguageModel.from_arrays(ngrams.fit(TEXTS, min_trigram_count=least).arrays())
    tokens = range(len(model.tables.unigram_costs))
    for context in ("子曰", "二人", "乎子", "??"):
        first, second = model.encode(context)[0]
        total = sum(np.exp(-ngrams.cost(model.tables, first, second, token)) for token in tokens)
        assert total == pytest.approx(1, abs=0.08)


def test_the_third_character_back_matters():
    model = ngrams.fit(["甲中乙 丙中丁"] * 5)
    assert model.cost("甲中乙") < model.cost("甲中丁") - 2


def test_variants_share_their_statistics_and_keep_their_code_points():
    model = ngrams.fit(TEXTS, ["說説悅"])
    assert len(set(model.encode("說説悅")[0])) == 1
    assert fold("爲説𤣥") == "為說玄"
    assert fold_for_search("學説爲") == fold_for_search("学说为")


def test_context_settles_a_doubtful_glyph():
    model = ngrams.fit(TEXTS)
    tokens = np.array([model.encode(pair)[0] for pair in ("子三", "日曰", "學行")])
    probabilities = Chain(tokens, np.array([1, 2, 1]), model.tables).posteriors(np.array([[0, -0.5]] * 3), 1.0)
    assert probabilities[1, 1] > 0.9
    assert np.allclose(probabilities.sum(1), 1)


def test_posteriors_are_the_shares_of_all_readings():
    model, pairs = ngrams.fit(TEXTS), ("子三", "日曰", "學行", "而人")
    scores, expected = np.random.default_rng(0).normal(size=(4, 2)), np.zeros((4, 2))
    for choice in itertools.product(range(2), repeat=4):
        text = "".join(pair[place] for pair, place in zip(pairs, choice, strict=True))
        expected[range(4), choice] += np.exp(scores[range(4), choice].sum() - 0.7 * model.cost(text))
    chain = Chain(np.array([model.encode(pair)[0] for pair in pairs]), np.full(4, 2), model.tables)
    assert chain.posteriors(scores, 0.7) == pytest.approx(expected / expected[0].sum(), rel=1e-4)


def test_a_phrase_is_supported_by_its_repetitions_but_not_by_itself():
    model = ngrams.fit(["甲 乙 丙"])
    a, b, c = model.encode("甲乙丙")[0]

    def chance_of_b(book):
        tokens, scores = np.array([[token, c] for token in book]), np.array([[0.0, -50]] * (len(book) - 1) + [[0, 0]])
        return Chain(tokens, np.full(len(book), 2), model.tables).posteriors(scores, 1.0, np.array(book))[-1, 0]

    assert chance_of_b([a, b]) == pytest.approx(0.5, abs=0.03)
    assert chance_of_b([a, b] * 6) > 0.75


def test_sense_chooses_between_two_cuts():
    model = ngrams.fit(TEXTS)
    one, two, person = model.encode("一二人")[0]
    nodes, tokens = (
        np.array([[0, 1], [0, 2], [1, 2], [2, 3], [2, 3]]),
        np.array([[one], [two], [one], [person], [SKIP]]),
    )
    costs = np.array([[0.1], [1.0], [0.1], [0.0], [30.0]])
    assert best_path(nodes, tokens, costs, model.tables, 0.0).tolist() == [0, 2, 3]
    assert best_path(nodes, tokens, costs, model.tables, 1.0).tolist() == [1, 3]


def test_the_context_network_is_trusted_in_prose_and_not_in_a_list():
    network = load_model("classical").context
    prose = network.encode(TRUTH)
    for read, is_prose in ((prose, True), (np.random.default_rng(0).permutation(prose), False)):
        tokens = np.column_stack([read, np.roll(read, 17)])
        probabilities = np.where(np.arange(len(read))[:, None] % 9, (1.0, 0.0), (0.6, 0.4))
        gains, trust = as_prose(tokens, probabilities, np.zeros(len(read), int), network)
        assert trust[0] > 0.6 if is_prose else trust[0] < 0.2
        assert not gains[1::9].any()
        assert not is_prose or (gains[::9, 0] > gains[::9, 1]).mean() > 0.7


def test_a_form_that_a_book_repeats_becomes_likelier_but_not_the_word_of_one_passage():
    language = load_model("classical").language
    own = adapted(language, "東𣈆" * 300 + "燕" * 20)
    assert own.cost("西𣈆") < language.cost("西𣈆") - 5
    assert own.cost("燕") == pytest.approx(language.cost("燕"))

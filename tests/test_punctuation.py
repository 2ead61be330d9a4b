import re

import pytest
from conftest import shared
from hypothesis import given
from hypothesis import strategies as st

from wenyuan import punctuate
from wenyuan.edition.punctuation import added_marks
from wenyuan.edition.punctuator import MARKS

ADDED = MARKS + "《》"


def bare(text):
    return re.sub(f"[{ADDED}]", "", text)


def test_either_script():
    traditional, simplified = punctuate("太祖聞之大怒遣將軍擊之\n太祖闻之大怒遣将军击之").split()
    assert [each in MARKS for each in traditional] == [each in MARKS for each in simplified]
    assert traditional.startswith("太祖聞之") and "怒，" in traditional


@given(st.text(st.sampled_from("子曰學而時習之詩云𠀀⿰木\ufe00a1①[] ，「」\r\n"), max_size=40) | st.text(max_size=20))
def test_no_character_changes(text):
    remaining = iter(punctuate(text))
    assert all(each in remaining for each in text)
    assert bare(punctuate(text)) == bare(text)


def test_only_what_is_bare_is_filled_in():
    paragraphs = [
        each for each in shared("text/punctuated/test/陈书.txt").read_text("utf-8").split() if len(each) > 80
    ][:30]
    unchanged = [punctuate(each) == each for each in paragraphs]
    assert sum(unchanged) >= 28
    for paragraph in paragraphs:
        half = paragraph.index("，", len(paragraph) // 3) + 1
        filled = punctuate(paragraph[:half] + bare(paragraph[half:]) + "。")
        assert len(filled) - len(bare(filled)) > sum(each in ADDED for each in paragraph[:half]) + 2


def test_modern_prose_gets_no_marks():
    text = (
        "几千年来，我国劳动人民在烹饪方面创造积累了丰富的经验，形成了具有民族特色的烹饪技术，是祖国文化遗产的组成部分。"
    )
    assert punctuate(text) == text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("是書成於二〇〇三年其後屢有增補", "二〇〇三年"),
        ("太祖聞之大怒遣將軍擊之①其後遂不敢復犯邊", "擊之①[，。]其後"),
        ("太祖聞之大怒遣將軍擊之[12]其後遂不敢復犯邊", r"擊之\[12\][，。]其後"),
        ("事見漢書藝文志及史記太史公自序", "《漢書"),
        ("詩云如切如磋如琢如磨其斯之謂與", "《詩》云："),
        ("行戶郎反謂道路也", "行，戶郎反[。，]"),
        ("孰不可忍也註馬融曰孰誰也佾列也", "馬融曰："),
    ],
)
def test_numbers_note_signs_titles_and_commentary(text, wanted):
    assert re.search(wanted, punctuate(text)), punctuate(text)


def test_a_readers_few_dots_are_kept_and_filled_around():
    text = "或取或守罔匪仁術討者弗戮執者弗劉仁融義安歷數彌永"
    marked = [place for place, added in enumerate(added_marks(text, {11, 23})) if added.mark]
    assert {3, 7, 11, 15, 23} <= set(marked)
    commentary = "孔子謂季氏八佾舞於庭是可忍也孰不可忍也註馬融曰孰誰也佾列也天子八佾諸侯六"
    assert not added_marks(commentary, {commentary.index("馬")})[commentary.index("馬")].mark

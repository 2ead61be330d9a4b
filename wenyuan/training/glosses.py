"""Commentary, of which the punctuated texts have little, made from their sentences and the formulas of glossing."""

import re
from collections.abc import Sequence

import numpy as np

# The first character of a fanqie gives the initial, and is nearly always one of these.
_INITIALS = (
    "古居於力之徒都苦胡戶烏呼他莫奴盧子七息疾徐所側楚士昌式時如以羊于許渠去魚五陟丑直女方敷符武博普蒲匹毗彼皮甫芳扶"
    "亡丁吐大乃郎魯來落作則倉千才昨在蘇先私相似章職尺充食神書失市常而人余與餘弋王火虛香下何侯乎公工九紀舉口丘起其"
    "巨求吾牛語一乙伊竹張知敕丈治尼必卑補布步薄彌名初仕山色良呂里"
)
_COMMENTATORS = (
    "馬融 鄭玄 孔安國 包咸 苞氏 王肅 何晏 周生烈 皇侃 邢昺 王弼 韓康伯 孔穎達 杜預 服虔 賈逵 韋昭 高誘 王逸 郭璞 "
    "郭象 趙岐 范甯 何休 應劭 如淳 晉灼 孟康 蘇林 文穎 張晏 臣瓚 師古 李奇 徐廣 裴駰 李善 毛萇 薛綜 陸德明 程子 "
    "朱子 正義 索隱 集解 箋"
)
_SENTENCE = re.compile("[^。？！：\n]{3,24}[。？！]")


def glosses(paragraphs: Sequence[str], count: int, rng: np.random.Generator) -> list[str]:
    """So many notes, each a few real sentences with readings, definitions and authorities between them."""
    sentences = [each for paragraph in paragraphs for each in _SENTENCE.findall(paragraph)]
    characters = sorted(set(re.sub(r"\W", "", "".join(sentences[:3000]))))

    def pick(choices: Sequence[str]) -> str:
        return choices[int(rng.integers(len(choices)))]

    def part(context: str) -> str:
        glossed = pick(re.sub(r"\W", "", context) or characters)
        fanqie = pick(_INITIALS) + pick(characters) + pick("反反切")
        layer = pick(["", "", "", "注：", "疏："])
        return pick(
            [
                f"{glossed}，{fanqie}。",
                f"{glossed}，{fanqie}。",
                f"{glossed}{pick(['音', '，叶', '，又'])}{fanqie}。",
                f"{fanqie}。",
                f"{glossed}音{pick(characters)}。",
                f"{layer}{glossed}，{pick(['', '', '猶'])}{pick(characters)}也。",
                *[f"{layer}{pick(_COMMENTATORS.split())}{pick('曰曰曰云')}：{pick(sentences)}"] * 3,
                *[pick(sentences)] * 3,
            ]
        )

    def note() -> str:
        context = pick(sentences)
        return context * int(rng.random() < 0.5) + "".join(part(context) for _ in range(rng.integers(1, 5)))

    return [note() for _ in range(count if sentences else 0)]

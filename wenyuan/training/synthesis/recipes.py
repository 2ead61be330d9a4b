"""What each shipped model learns from: its characters, and the hands in which they are drawn."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_letters, digits

from wenyuan.glyphs.cutting import CUT_SIDE, FINE_SIDE
from wenyuan.language.variants import is_traditional
from wenyuan.records.errors import InputError
from wenyuan.records.han import is_han
from wenyuan.training.synthesis.shapes import Font

Range = tuple[float, float]


@dataclass(frozen=True)
class Hand:
    """A source of shapes (strokes, where it has no fonts), how often it is used, and how its glyphs vary."""

    fonts: tuple[Font, ...]
    share: float
    looseness: Range = (0, 0)
    weight: Range = (0, 0)
    hurry: Range = (0, 0)
    rise: Range = (0, 0)
    running: bool = False  # strokes written by a pen in running script, which only `hurry` varies


@dataclass(frozen=True)
class Recipe:
    hands: tuple[Hand, ...]
    em: Range  # pixels
    wear: Range
    brush: Range
    torn: float  # the share of glyphs that have lost a side
    badly_cut: float = 0  # the share that are given a fault of cutting, which rescanned glyphs get by themselves
    small_scans: Range = (12, 32)  # pixels
    # Whether glyphs are put on a page, worn, and cut out again. A running hand is then too often illegible to teach.
    is_rescanned: bool = True
    real_share: float = 0.28  # of the glyphs that are shown, where there are real books

    @property
    def cut_side(self) -> int:
        """The size in pixels at which glyphs are cut for a recognizer that has learned from this recipe."""
        return CUT_SIDE if self.is_rescanned else FINE_SIDE


def _web(name: str, subset: str = "chinese-simplified", pen: bool = False) -> tuple[Font, ...]:
    return (Font(f"{name}-{subset}-400-normal.woff", pen=pen),)


_TW_KAI = (Font("TW-Kai-98_1.ttf"), Font("TW-Kai-Ext-B-98_1.ttf"))
_UKAI = (Font("ukai.ttc"),)
_WENKAI = (Font("LXGWWenKai-Regular.ttf"),)
_BABELSTONE = (Font("BabelStoneHan.ttf"),)
_HANAZONO = (Font("HanaMinA.ttf"), Font("HanaMinB.ttf"))
_SANS = (Font("NotoSansCJK-Regular.ttc", 2),)
_SCRIBE = (0.5, 1.6)
_CARVER = (0.1, 1.2)
_TYPE = (0.0, 0.4)
_WRITER = (0.6, 1.6)

CLASSICAL = Recipe(
    hands=(
        Hand(_TW_KAI, 17, _SCRIBE, (0.1, 1.1)),
        Hand(_UKAI, 12, _SCRIBE, (0.1, 1.1)),
        Hand(_WENKAI, 5, _SCRIBE, (-0.2, 0.8)),
        Hand((), 18, (0.4, 1.3), (-0.1, 0.7), hurry=(0, 0.35)),
        Hand((Font("kouzan-mouhitsu.ttf"),), 9, _SCRIBE, (-0.2, 0.7)),
        Hand((Font("kouzan-mouhitsu-gyosho.ttf"),), 3, _CARVER, (-0.2, 0.5)),
        Hand(_web("ma-shan-zheng"), 9, _SCRIBE, (-0.6, 0.3)),
        Hand(_web("yuji-syuku", "japanese"), 6, _SCRIBE, (-0.4, 0.4)),
        Hand(_web("yuji-boku", "japanese"), 2, _CARVER, (-0.4, 0.4)),
        Hand(_web("klee-one", "japanese"), 4, _SCRIBE, (0.1, 1.0)),
        Hand((Font("NotoSerifCJK-Regular.ttc", 1, pen=True),), 4, _SCRIBE, (-0.2, 0.7)),
        Hand((Font("NotoSerifCJK-Bold.ttc", 1),), 4, _CARVER, (-0.1, 0.5)),
        Hand((Font("TW-Sung-98_1.ttf"), Font("TW-Sung-Ext-B-98_1.ttf")), 3, _CARVER, (0.2, 1.0)),
        Hand(_BABELSTONE, 4, _CARVER, (0.1, 1.0)),
        Hand(_HANAZONO, 3, _CARVER, (0.2, 1.0)),
        Hand(_SANS, 1.5, _CARVER, (-0.4, 0.4)),
        Hand((Font("cwkai.ttf"),), 4, _SCRIBE, (0.1, 1.1)),
        Hand((Font("cwfs.ttf"),), 5, _SCRIBE, (0.2, 1.1)),
        Hand((Font("aoyagi-soseki.ttf"),), 4, _CARVER, (0.1, 0.9)),
        Hand((Font("dejima-mincho-r227.ttf"),), 2, _CARVER, (-0.2, 0.5)),
        Hand((Font("OradanoGSRR.ttf"),), 2, _CARVER, (-0.4, 0.3)),
        Hand(_web("zen-antique", "japanese"), 2, _CARVER, (-0.2, 0.5)),
        Hand(_web("cactus-classical-serif", "chinese-traditional"), 2, _CARVER, (0.1, 1.0)),
    ),
    em=(34, 52),
    wear=(-0.3, 1.0),
    brush=(0.4, 1.2),
    torn=0.07,
)

MODERN = Recipe(
    hands=(
        Hand((), 80, hurry=(0.25, 1.4), running=True),
        Hand(_web("long-cang", pen=True), 9, _WRITER, (-0.55, 0.15), rise=(-0.08, 0.25)),
        Hand(_web("zhi-mang-xing", pen=True), 9, _WRITER, (-0.55, 0.15), rise=(-0.08, 0.25)),
        Hand(_web("liu-jian-mao-cao", pen=True), 4, _WRITER, (-0.55, 0.15), rise=(-0.08, 0.25)),
        Hand((Font("kouzan-mouhitsu-gyosho.ttf", pen=True),), 4, _WRITER, (-0.55, 0.15), rise=(-0.08, 0.25)),
        Hand(_web("ma-shan-zheng", pen=True), 3, _WRITER, (-0.55, 0.15), rise=(-0.08, 0.25)),
        Hand(_web("long-cang"), 3, _SCRIBE, (-0.2, 0.4)),
        Hand(_web("zhi-mang-xing"), 3, _SCRIBE, (-0.4, 0.3)),
        Hand(_UKAI, 4, (0.0, 1.5), (-0.2, 0.6)),
        Hand(_WENKAI, 3, (0.0, 1.8), (-0.4, 0.4)),
        Hand((Font("NotoSerifCJK-Regular.ttc", 2),), 4, _TYPE, (0.05, 0.7)),
        Hand(_BABELSTONE, 3, _TYPE, (0.05, 0.7)),
        Hand(_SANS, 4, _TYPE, (-0.6, 0.7)),
    ),
    em=(40, 76),
    wear=(-0.3, 0.5),
    brush=(0.0, 0.25),
    torn=0.02,
    badly_cut=0.2,
    is_rescanned=False,
    real_share=0.08,
)

_LIGHT = (-0.1, 0.75)
_HEAVY = (-0.5, 0.5)
PRINT = Recipe(
    hands=(
        Hand((Font("NotoSerifCJK-Regular.ttc", 2),), 14, _TYPE, _LIGHT),
        Hand((Font("NotoSerifCJK-Bold.ttc", 2),), 6, _TYPE, _HEAVY),
        Hand((Font("gbsn00lp.ttf"),), 16, _TYPE, _LIGHT),
        Hand(_BABELSTONE, 10, _TYPE, _LIGHT),
        Hand((Font("TW-Sung-98_1.ttf"),), 4, _TYPE, _LIGHT),
        Hand(_HANAZONO, 4, _TYPE, _LIGHT),
        Hand((Font("FandolFang-Regular.otf"),), 12, _TYPE, _LIGHT),
        Hand(_SANS, 10, _TYPE, (-0.8, 0.5)),
        Hand((Font("NotoSansCJK-Bold.ttc", 2),), 5, _TYPE, _HEAVY),
        Hand((Font("SmileySans-Oblique.ttf"),), 1, _TYPE, _HEAVY),
        Hand(_UKAI, 9, _TYPE, _LIGHT),
        Hand(_TW_KAI, 3, _TYPE, _LIGHT),
        Hand(_WENKAI, 3, _TYPE, (-0.3, 0.7)),
        Hand(_web("ma-shan-zheng"), 2, _TYPE, _HEAVY),
    ),
    em=(34, 52),
    wear=(-0.5, 0.9),
    brush=(0, 0),
    torn=0.02,
    small_scans=(6.5, 24),
)

# The fonts that have the rare characters, drawn with little variation.
RARE = Recipe(
    hands=(Hand(_TW_KAI, 1, (0.2, 0.7), (0.3, 0.8)), Hand(_HANAZONO, 1, (0.2, 0.7), (0.3, 0.8))),
    em=(38, 44),
    wear=(0, 0.2),
    brush=(0, 0),
    torn=0,
)

RECIPES = {"classical": CLASSICAL, "modern": MODERN, "modern-print": PRINT}
PUNCTUATION = "，。、；：？！「」『』（）《》○"
# A character outside GB 2312 is trained on if the texts of modern print have it so often.
_LEAST_COUNT = 4


def inventory(name: str, counts: Counter[str]) -> list[str]:
    """The characters of a shipped model, given how often each stands in its texts."""
    if name == "classical":
        han = {character for character in counts if is_han(character)}
        han |= set(_encoded("big5", range(0xA4, 0xFA)))
        return sorted(han | set(PUNCTUATION + digits))
    if name == "modern":
        han = set(_encoded("gb2312", range(0xB0, 0xF8)))
        return sorted(han | set(PUNCTUATION + "“”…·.%-/+=〇" + digits + ascii_letters) - {"○"})
    if name == "modern-print":
        # The line reader reads all that is not Han.
        return sorted({*_encoded("gb2312", range(0xB0, 0xF8)), *(each for each in counts if _is_in_use(each, counts))})
    raise InputError(f"no recipe is named {name!r}: choose from {', '.join(RECIPES)}")


def _is_in_use(character: str, counts: Counter[str]) -> bool:
    return is_han(character) and not is_traditional(character) and counts[character] >= _LEAST_COUNT


def _encoded(encoding: str, lead_bytes: range) -> Iterator[str]:
    for lead in lead_bytes:
        for trail in range(0x40, 0xFF):
            character = bytes([lead, trail]).decode(encoding, "ignore")
            if len(character) == 1 and is_han(character):
                yield character

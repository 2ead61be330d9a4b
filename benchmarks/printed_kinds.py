"""A page of each kind that readers of print stumble on, filled with texts that no model has learned from."""

import json
import re
from collections.abc import Callable
from functools import cache

import numpy as np

from benchmarks.common import SHARED
from benchmarks.printing import Printed
from wenyuan.records.han import HAN

_WORDS = "Second Edition", "rare books", "Lloyd Miller", "PDF", "H5N1", "Journal of Oriental Studies", "field notes"
_RUBY = "zhōng", "shuǐ", "de", "xué", "lái", "guó", "ㄅㄨ", "ㄓㄨㄥ", "ㄧ", "ㄒㄧㄠ"


@cache
def _clauses(is_traditional: bool) -> list[str]:
    if is_traditional:
        text = "".join(path.read_text("utf-8") for path in sorted((SHARED / "text/punctuated/test").glob("*.txt")))
        text = text.replace("爲", "為")
    else:
        lines = (SHARED / "text/sogou/test.jsonl").read_text("utf-8").split("\n")
        text = "".join(json.loads(line)["text"] for line in lines if line)
    encoding = "big5" if is_traditional else "gb2312"
    clauses = re.findall(f"(?<=[，。])[{HAN}、]{{4,16}}[，。]", text)
    return [clause for clause in clauses if len(clause.encode(encoding, "ignore")) == 2 * len(clause)]


class Copy:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)

    def prose(self, count: int, traditional: bool = False, dress: Callable[[str], str] = str) -> str:
        """So many clauses that follow each other. The words of every other one are dressed."""
        clauses = _clauses(traditional)
        start = self.rng.integers(len(clauses) - count)
        own = clauses[start : start + count]
        return "".join((dress(each[:-1]) if n % 2 else each[:-1]) + each[-1] for n, each in enumerate(own))[:-1] + "。"

    def title(self, length: int, traditional: bool = False) -> str:
        return re.sub("[，。、]", "", self.prose(4, traditional))[:length]

    def one_of(self, *choices: str) -> str:
        return choices[self.rng.integers(len(choices))]

    def number(self, digits: int = 3) -> int:
        return int(self.rng.integers(1, 10**digits))

    def figure(self) -> str:
        first, second = self.number(), self.number(2)
        return self.one_of(
            f"{second}.{first % 10}%", f"第{second}-{first}页", f"20世纪{second}年代", f"{first}.{second}元"
        )

    def ruby(self, text: str, alphabet: tuple[str, ...]) -> str:
        return re.sub(f"[{HAN}]", lambda glyph: f"<ruby>{glyph[0]}<rt>{self.one_of(*alphabet)}</rt></ruby>", text)

    def table(self, kind: str) -> str:
        cells = (
            (self.title(3), self.title(7), f"{self.number()}.{self.number(1)}", f"{self.number(2)}%") for _ in range(6)
        )
        rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) for row in cells)
        return f'<table class="{kind}">{rows}</table>'


def _footnotes(copy: Copy) -> Printed:
    text = "".join(f"{copy.prose(4)[:-1]}<sup>{mark}</sup>。" for mark in "①②③④⑤")
    notes = "".join(f'<p class="foot">{mark}{copy.prose(2)}</p>' for mark in "①②③④⑤")
    return Printed(f'<p>{text}</p><hr style="width: 30%; margin-left: 0; border: 0; border-top: 1px solid">{notes}')


def _contents(copy: Copy) -> Printed:
    leader = '<span style="flex: 1; margin: 0 0.5em 0.8em; border-bottom: 0.1em dotted"></span>'
    entries = (
        f"第{numeral}章　{copy.title(3 + copy.number(1))}{leader}{copy.number()}" for numeral in "一二三四五六七八九十"
    )
    return Printed("".join(f'<div style="display: flex">{entry}</div>' for entry in entries))


def _furnished(copy: Copy, traditional: bool) -> str:
    head = f'<aside style="top: 1.8em; left: 4em">第三章　{copy.title(6, traditional)}</aside>'
    return f'{head}<aside style="bottom: 1.5em; left: 50%">{copy.number()}</aside><p>{copy.prose(24, traditional)}</p>'


def _columns(copy: Copy, count: int, gap: float, traditional: bool = False) -> str:
    paragraphs = "".join(f"<p>{copy.prose(9, traditional)}</p>" for _ in range(4))
    return f'<h2>{copy.title(8, traditional)}</h2><div style="columns: {count}; gap: {gap}em">{paragraphs}</div>'


def _years(copy: Copy) -> Printed:
    def dated(clause: str) -> str:
        return f"{clause}一{copy.one_of(*'〇二八九')}〇{copy.one_of(*'〇一二三')}年"

    return Printed(f"<p>{copy.prose(20, True, dated)}</p>", is_vertical=True)


def _quoted(copy: Copy, pairs: tuple[str, ...], traditional: bool) -> str:
    # A column's brackets are turned. The Ming font has no forms of its own for that.
    turned = '<span style="text-orientation: sideways">{}</span>'.format
    return f"<p>{copy.prose(24, traditional, lambda clause: clause.join(map(turned, copy.one_of(*pairs))))}</p>"


def _side_lined(copy: Copy) -> Printed:
    def lined(clause: str) -> str:
        style = f"text-decoration: underline {copy.one_of('solid', 'wavy')} 1px; text-underline-position: left"
        return f'<span style="{style}; text-decoration-skip-ink: none">{clause[:3]}</span>{clause[3:]}'

    return Printed(f"<p>{copy.prose(24, True, lined)}</p>", is_vertical=True)


KINDS: dict[str, Callable[[Copy], Printed]] = {
    "figures": lambda copy: Printed(f"<p>{copy.prose(24, dress=lambda clause: clause + copy.figure())}</p>"),
    "latin words": lambda copy: Printed(
        f"<p>{copy.prose(18, dress=lambda each: f'{each}（{copy.one_of(*_WORDS)}）')}</p>"
    ),
    "dashes": lambda copy: Printed(
        f"<p>{copy.prose(24, dress=lambda each: each[:3] + copy.one_of('——', '……') + each[3:])}</p>"
    ),
    "quotes": lambda copy: Printed(_quoted(copy, ("“”", "‘’", "《》", "（）", "〔〕", "【】"), False)),
    "vertical quotes": lambda copy: Printed(_quoted(copy, ("「」", "『』", "《》", "（）", "〔〕"), True), True),
    "years": _years,
    "footnotes": _footnotes,
    "contents": _contents,
    "two columns": lambda copy: Printed(_columns(copy, 2, 2)),
    "three columns": lambda copy: Printed(_columns(copy, 3, 1)),
    "tiers": lambda copy: Printed(_columns(copy, 2, 2, True), is_vertical=True),
    "running head": lambda copy: Printed(_furnished(copy, False)),
    "head over columns": lambda copy: Printed(_furnished(copy, True), is_vertical=True),
    "red heading": lambda copy: Printed(
        f'<h2 style="color: #c22; font-size: 2.6em">{copy.title(8)}</h2><p>{copy.prose(20)}</p>'
    ),
    "band": lambda copy: Printed(
        f'<h2 style="color: white; background: #246">{copy.title(8)}</h2><p>{copy.prose(20)}</p>'
    ),
    "boxed": lambda copy: Printed(
        f'<p>{copy.prose(10)}</p><p style="border: 2px solid; margin: 1em; padding: 0.6em">{copy.prose(10)}</p>'
    ),
    "pinyin": lambda copy: Printed(f'<p style="line-height: 2.6">{copy.ruby(copy.prose(14), _RUBY[:6])}</p>'),
    "zhuyin": lambda copy: Printed(
        f'<p style="line-height: 2.4">{copy.ruby(copy.prose(16, True), _RUBY[6:])}</p>', True
    ),
    "side-lines": _side_lined,
    "ruled table": lambda copy: Printed(f"<p>{copy.prose(6)}</p>{copy.table('ruled')}<p>{copy.prose(6)}</p>"),
    "aligned table": lambda copy: Printed(f"<p>{copy.prose(6)}</p>{copy.table('')}<p>{copy.prose(6)}</p>"),
}

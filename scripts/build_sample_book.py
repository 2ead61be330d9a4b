"""Draw data/sample-book. Usage: python scripts/build_sample_book.py SOURCES (as scripts/fetch-sources fills it)"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from wenyuan.training.synthesis.inking import inked
from wenyuan.training.synthesis.pages import plain, vertical_page
from wenyuan.training.synthesis.shapes import Font, draw_fields, find_file

# A short essay on copying books, written for this project.
PAGES = """\
鈔書小記卷一
  論紙墨第一
古之學者得書甚難故必手自鈔寫而後
能讀(家貧者借於/人限日而還)一字未安則終夜不寢
紙欲其白而堅墨欲其黑而光(紙薄則/易破也)
筆不必貴惟其得心應手而已(善書者不擇筆/此言未可盡信)
每日清晨先洗其硯然後正坐而書之
日三千字十年可成一家之藏

  論行款第二
每半葉八行行二十一字大字居中小字
分為兩行(先讀其右後讀其左右/行既盡乃轉而之左也)以別正文
天頭宜寬地腳宜窄(寬則可以/記其異同)版心之上
題其書名下記卷數使觀者一望而知
凡遇闕文則空其處不可以意補之(疑者傳/疑可也)
前人有誤亦當仍舊而別為說於後
此鈔書之大法也

  論校讎第三
書成之後必使二人相對一人持本一人
讀之(讀者宜緩/聽者宜專)有不同者以朱點其旁
形近之字最易相亂(如日之與曰人之與入今之/與令皆當以上下文義定之)
校至三過而誤猶不能盡(譬如掃葉/隨掃隨生)是以
君子慎之不敢自以為是也
夫天下之書無窮而一人之力有限
故願與四方同志之士共成其事焉

  論收藏第四
藏書之室宜高而明南北有窗以通風氣
水火二者最為大患(近水則生蟲/近火則可危)不可不防
每歲秋日天氣晴和則出而曬之(夏日太/烈不宜)
有來求觀者當欣然與之不可深閉固拒
蓋書以傳而存以秘而亡(自古藏書之家子孫能/守者少惟流布可以久)
後之得此書者幸念其成之不易
而又鈔之以遺後人"""


def main(sources: Path) -> None:
    font = Font("TW-Kai-98_1.ttf")
    rng = np.random.default_rng(1)
    fields = draw_fields(font, find_file(font.file, sources), sorted(set(PAGES)))
    folder = Path(__file__).parents[1] / "data" / "sample-book"
    folder.mkdir(exist_ok=True)
    for number, page in enumerate(PAGES.split("\n\n"), 1):
        columns = page.splitlines()
        image = vertical_page(columns, lambda char, em: inked(fields[char], round(1.1 * em), 0.5, 0.45, 0.15, rng), 56)
        Image.fromarray(image > 127).save(folder / f"page-{number}.png", optimize=True)
        (folder / f"page-{number}.gt.txt").write_text(plain(columns), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

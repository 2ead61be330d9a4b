"""Write data/rare-forms.txt from the tables of Yitizi and Unihan. Usage: build_rare_forms.py SOURCES"""

import bz2
import json
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from wenyuan.language.variants import fold_for_search, search_folding

DATA = Path(__file__).parents[1] / "data"
HEADER = (
    "# Rare forms that a search takes for the first character of their line, beside those of search-forms.txt.\n"
    "# From Yitizi (nk2028, CC0) and Unihan (Unicode License), by scripts/build_rare_forms.py.\n"
)


def pairs(sources: Path) -> Iterator[tuple[str, str]]:
    with zipfile.ZipFile(next(sources.glob("yitizi-*.whl"))) as wheel:
        table = json.loads(wheel.read("yitizi/yitizi.json"))
    yield from ((form, other) for form, others in table.items() for other in others)
    unihan = bz2.decompress(next(sources.rglob("Unihan_Variants.txt.bz2")).read_bytes()).decode()
    for line in re.findall(r"(?m)^U\+\w+\tk(?:Semantic|Z)Variant\t.*", unihan):
        form, *others = (chr(int(point, 16)) for point in re.findall(r"U\+(\w+)", line))
        yield from ((form, other) for other in others)


def is_common(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))


def main(sources: Path) -> None:
    """Two common characters stay apart, whatever form they share. A rare one joins the commonest of its own."""
    linked = defaultdict(set)
    for first, second in pairs(sources):
        linked[fold_for_search(first)].add(fold_for_search(second))
        linked[fold_for_search(second)].add(fold_for_search(first))
    heads: dict[str, str] = {}
    for form in sorted(linked, key=lambda each: (not any(map(is_common, linked[each])), each)):
        known = [heads.get(each, each) for each in linked[form] if is_common(each) or each in heads]
        if not is_common(form):
            heads[form] = min(known, key=lambda each: (each.encode("gb2312", "ignore") or b"\xff", each), default=form)
    heads |= {chr(point): heads[head] for point, head in search_folding().items() if head in heads}
    groups = defaultdict(list)
    for form, head in sorted(heads.items()):
        if head != fold_for_search(form):
            groups[head].append(form)
    lines = sorted(head + "".join(forms) for head, forms in groups.items())
    (DATA / "rare-forms.txt").write_text(HEADER + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

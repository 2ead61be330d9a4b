"""Write data/variants.txt and data/simplified.txt. Usage: python scripts/build_variants.py Unihan_Variants.txt.bz2"""

import bz2
import re
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
CREDIT = "From the Unihan database (Unicode licence), by scripts/build_variants.py."


def in_big5(character: str) -> bool:
    return bool(character.encode("big5", "ignore"))


def links(unihan: Path, *fields: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for line in bz2.decompress(unihan.read_bytes()).decode().splitlines():
        if line.startswith("U+") and line.split("\t")[1] in fields:
            source, *targets = (chr(int(point, 16)) for point in re.findall(r"U\+(\w+)", line))
            found[source] += targets
    return found


def write(name: str, comment: str, heads: dict[str, str]) -> None:
    groups: dict[str, str] = defaultdict(str)
    for form, head in sorted(heads.items()):
        groups[head] += form
    lines = [f"# {comment}", f"# {CREDIT}", *(head + forms for head, forms in sorted(groups.items()))]
    (HERE.parent / "data" / name).write_text("\n".join(lines) + "\n", "utf-8")


def main(unihan: Path) -> None:
    # Two forms that Big5 keeps apart are taken to differ in use.
    heads = {}
    for form, others in links(unihan, "kZVariant", "kSemanticVariant").items():
        standard = {other for other in others if in_big5(other)}
        if not in_big5(form) and len(standard) == 1:
            heads[form] = standard.pop()
    listed = [
        group for line in (HERE / "variant-pairs.txt").read_text("utf-8").splitlines()[1:] for group in line.split()
    ]
    heads |= {form: group[0] for group in listed for form in group[1:]}
    heads = {form: heads.get(head, head) for form, head in heads.items() if form not in {group[0] for group in listed}}
    write("variants.txt", "Forms of one character on each line, the standard one first.", heads)
    simplified = {form: others[0] for form, others in links(unihan, "kSimplifiedVariant").items() if others[0] != form}
    write("simplified.txt", "A simplified character, then those that it stands for.", simplified)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

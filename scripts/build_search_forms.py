"""Write data/search-forms.txt from OpenCC's tables and those beside it. Needs the `train` extra."""

import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import opencc

DATA = Path(__file__).parents[1] / "data"
TABLES = ("TSCharacters", "STCharacters", "TWVariants", "HKVariants")
HEADER = (
    "# Characters that a search takes for one, on each line.\n"
    "# From OpenCC (Apache-2.0), variants.txt and simplified.txt, by scripts/build_search_forms.py.\n"
)


def opencc_groups() -> Iterator[str]:
    library = Path(opencc.__file__).parent / "clib"
    with TemporaryDirectory() as folder:
        for table in TABLES:
            source = library / "share" / "opencc" / f"{table}.ocd2"
            text = Path(folder) / table
            command = [library / "bin" / "opencc_dict", "-i", source, "-o", text, "-f", "ocd2", "-t", "text"]
            subprocess.run(list(map(str, command)), check=True)
            yield from ("".join(line.split()) for line in text.read_text("utf-8").splitlines())


def main() -> None:
    own = [line for name in ("simplified.txt", "variants.txt") for line in (DATA / name).read_text("utf-8").split("\n")]
    listed = (Path(__file__).parent / "search-pairs.txt").read_text("utf-8").splitlines()[1:]
    heads: dict[str, str] = {}

    def head(form: str) -> str:
        while heads.setdefault(form, form) != form:
            form = heads[form]
        return form

    for group in (*own, *opencc_groups(), *" ".join(listed).split()):
        for form in "" if group.startswith("#") else group[1:]:
            heads[head(form)] = head(group[0])
    groups = defaultdict(set)
    for form in heads:
        groups[head(form)].add(form)
    # The form that comes first in GB2312, where there is one, stands for the others.
    ordered = (
        sorted(forms, key=lambda form: (form.encode("gb2312", "ignore") or b"\xff", form)) for forms in groups.values()
    )
    lines = sorted("".join(forms) for forms in ordered if len(forms) > 1)
    (DATA / "search-forms.txt").write_text(HEADER + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()

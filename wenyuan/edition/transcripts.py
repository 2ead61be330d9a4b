"""An existing e-text of a book, reduced to the characters that stand on its pages."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from wenyuan.io.files import decode
from wenyuan.records.errors import InputError
from wenyuan.records.han import CLOSING_MARKS, HAN, OPENING_MARKS, UNENCODED
from wenyuan.records.naming import natural_key

_LARGEST_FILE = 200 << 20
_PAGE_MARK = re.compile(r"<pb:([^<>]*)>")
_KANRIPO_MARKUP = re.compile(r"^#.*$|<md:[^<>]*>", re.MULTILINE)
_PART = r"[^\[\]［］{}｛｝〔〕\n]"
# A character that cannot be typed: an entity, a blank sign, or a description such as [木*目], {左木右目} or ⿰木目.
_GAP = re.compile(
    rf"&[A-Za-z][\w-]*\d\w*;|[□■〇○]|[\[［{{｛〔](?=[^\]］}}｝〕\n]*(?:[*+/@×＊＋⿰-⿻-]|左.+右|上.+下|外.+[內内]|[旁頭头])){_PART}{{1,16}}[\]］}}｝〕]"
)
_DESCRIPTION = re.compile("[⿰⿱⿴-⿻][^⿰-⿻\n]{2}|[⿲⿳][^⿰-⿻\n]{3}")
_NOT_ON_THE_PAGE = re.compile(f"[^{HAN}{UNENCODED}]")
_NEITHER = re.compile(f"[^{HAN}{UNENCODED}{OPENING_MARKS}{CLOSING_MARKS}]")
_PUNCTUATED = re.compile(f"([{OPENING_MARKS}]*)[{HAN}{UNENCODED}]([{CLOSING_MARKS}]*)")


class Transcript(NamedTuple):
    text: str
    marks: list[tuple[int, str]]  # where in the text each `<pb:…>` stands, and its label
    punctuation: dict[int, tuple[str, str]]  # what stands before and after a character, by its place


def read_transcript(path: Path) -> Transcript:
    """One text, one PAGE or ALTO file, or a folder or ZIP of them, such as eScriptorium exports."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as packed:
                sizes = {each.filename: each.file_size for each in packed.infolist()}
                texts = [_text(name, packed.read(name)) for name in _chosen(sizes, packed.read)]
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise InputError(f"{path} cannot be unpacked: {error}") from None
    else:
        folder = path if path.is_dir() else path.parent
        files = folder.rglob("*") if path.is_dir() or path.name.lower() == "mets.xml" else [path]
        sizes = {each.relative_to(folder).as_posix(): each.stat().st_size for each in files if each.is_file()}
        names = _chosen(sizes, lambda name: (folder / name).read_bytes()) if files != [path] else _within_limit(sizes)
        texts = [_text(str(folder / name), (folder / name).read_bytes()) for name in names]
    transcript = _reduced("\n".join(texts))
    if not transcript.text:
        raise InputError(f"{path} holds no Chinese text")
    return transcript


def _within_limit(sizes: dict[str, int]) -> list[str]:
    for name, size in sizes.items():
        if size > _LARGEST_FILE:
            raise InputError(f"{name} is past the limit of {_LARGEST_FILE >> 20} MB")
    return list(sizes)


def _chosen(sizes: dict[str, int], read: Callable[[str], bytes]) -> list[str]:
    """The files that hold the text: in the order of a METS file if there is one, else in natural order."""
    visible = (name for name in sizes if not re.search(r"(^|/)(\.|__MACOSX)", name))
    names = _within_limit({name: sizes[name] for name in visible if name.lower().endswith((".txt", ".xml"))})
    names.sort(key=natural_key)
    for mets in (name for name in names if name.lower().rpartition("/")[2] == "mets.xml"):
        root = _parsed(mets, read(mets))
        within = mets[: -len("mets.xml")]
        files = {each.get("ID"): "".join(each.xpath("*/@*[local-name()='href']")) for each in root.iter("{*}file")}
        listed = [within + files.get(each.get("FILEID"), "") for each in root.iter("{*}fptr")]
        return [name for name in dict.fromkeys(listed) if name in names] or [each for each in names if each != mets]
    return [name for name in names if name.endswith(".gt.txt")] or names


def _reduced(marked: str) -> Transcript:
    text = ""
    marks = []
    punctuation = {}
    for number, part in enumerate(_PAGE_MARK.split(_KANRIPO_MARKUP.sub("", marked))):
        if number % 2:
            marks.append((len(text), part))
            continue
        part = _GAP.sub(UNENCODED, part)
        described = 1
        while described:
            part, described = _DESCRIPTION.subn(UNENCODED, part)
        for place, found in enumerate(
            _PUNCTUATED.finditer(_NEITHER.sub("", re.sub("[（）〔〕]", "", part))), len(text)
        ):
            if found[1] or found[2]:
                punctuation[place] = found[1], found[2]
        text += _NOT_ON_THE_PAGE.sub("", part)
    return Transcript(text, marks, punctuation)


def _text(name: str, content: bytes) -> str:
    if not name.lower().endswith(".xml"):
        try:
            return decode(content)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    root = _parsed(name, content)
    if etree.QName(root).localname == "alto":
        return "".join(each.get("CONTENT", "") for each in root.iter("{*}String"))
    if etree.QName(root).localname != "PcGts":
        raise InputError(f"{name} is neither PAGE nor ALTO")
    regions = {region.get("id"): region for region in root.iter("{*}TextRegion")}
    order = [identity for group in root.iter("{*}ReadingOrder") for identity in _in_order(group)]
    ordered = [regions[identity] for identity in dict.fromkeys(order) if identity in regions] or regions.values()
    return "".join(_reading(part) for region in ordered for part in region.findall("{*}TextLine") or [region])


def _parsed(name: str, content: bytes) -> etree._Element:
    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name} is not valid XML: {error}") from None


def _in_order(group: etree._Element) -> Iterator[str]:
    """The regions of a reading-order group. Each group within it counts its own members."""
    for member in sorted(group.iterfind("{*}*"), key=_index):
        yield member.get("regionRef", "")
        yield from _in_order(member)


def _reading(element: etree._Element) -> str:
    """Of several readings, that with the lowest index is the text."""
    best = min(element.findall("{*}TextEquiv"), key=_index, default=None)
    return "" if best is None else best.findtext("{*}Unicode") or ""


def _index(element: etree._Element) -> int:
    index = element.get("index", "").strip()
    return int(index) if index.isdecimal() else 0

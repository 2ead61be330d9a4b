"""An existing e-text of a book, reduced to the characters that stand on its pages."""

import re
from pathlib import Path

from lxml import etree

from wenyuan.errors import InputError
from wenyuan.files import read_text
from wenyuan.language.script import HAN, UNENCODED
from wenyuan.scans.order import natural_key

_KANRIPO_MARKUP = re.compile(r"^#.*$|<(?:pb|md):[^<>]*>", re.MULTILINE)
# Kanripo writes an unencoded character as an entity, or describes it in brackets as in [木*目].
_KANRIPO_GAP = re.compile(r"&KR\d+;|\[[^\[\]\n]{0,12}[*+/@-][^\[\]\n]{0,12}\]")
_NOT_ON_THE_PAGE = re.compile(f"[^{HAN}{UNENCODED}]")


def read_transcript(path: Path) -> str:
    """One text, one PAGE file, or a folder of either in natural order."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    files = [path]
    if path.is_dir():
        files = [each for each in path.rglob("[!.]*") if each.suffix.lower() in (".txt", ".xml")]
        files = [each for each in files if each.name.endswith(".gt.txt")] or files
    texts = map(_text, sorted(files, key=lambda each: natural_key(str(each))))
    text = _NOT_ON_THE_PAGE.sub("", "".join(texts))
    if not text:
        raise InputError(f"{path} holds no Chinese text")
    return text


def _text(path: Path) -> str:
    if path.suffix.lower() != ".xml":
        return _KANRIPO_GAP.sub(UNENCODED, _KANRIPO_MARKUP.sub("", read_text(path)))
    try:
        root = etree.fromstring(path.read_bytes(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} is not valid XML: {error}") from None
    if etree.QName(root).localname != "PcGts":
        raise InputError(f"{path} is not PAGE XML")
    listed = sorted(root.iter("{*}RegionRefIndexed"), key=lambda each: int(each.get("index", 0)))
    regions = {region.get("id"): region for region in root.iter("{*}TextRegion")}
    ordered = [
        regions[each.get("regionRef")] for each in listed if each.get("regionRef") in regions
    ] or regions.values()
    parts = (part for region in ordered for part in region.findall("{*}TextLine") or [region])
    return "".join(part.findtext("{*}TextEquiv/{*}Unicode") or "" for part in parts)

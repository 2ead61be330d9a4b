import io
import struct
import zipfile
import zlib

import numpy as np
import pikepdf
import pillow_heif
import pypdfium2 as pdfium
import pytest
from conftest import digitize_here, sample, shared
from PIL import Image

from wenyuan.records.errors import InputError
from wenyuan.records.naming import natural_key
from wenyuan.scans import zips
from wenyuan.scans.images import decode, load_scan
from wenyuan.scans.sources import find_books, loose_pages, page_name

PIXELS = sample(1)[0][80:500, 600:960]
IMAGE = Image.fromarray(PIXELS)


def oriented(value):
    exif = Image.Exif()
    exif[0x0112] = value
    return exif


def transparent():
    return Image.merge("RGBA", [Image.new("L", IMAGE.size)] * 3 + [Image.fromarray(255 - PIXELS)])


def turned_pdf(path):
    IMAGE.rotate(90, expand=True).save(path.with_name("plain.pdf"), resolution=217, quality=95)
    pdf = pdfium.PdfDocument(path.with_name("plain.pdf"))
    pdf[0].set_rotation(90)
    pdf.save(path)


def drawn_pdf(path, *layers, text=b""):
    """Each layer is an image, its mask or None, and the share of the page's height at which it begins and ends."""
    with pikepdf.new() as pdf:

        def embedded(image):
            sizes = {"Width": image.width, "Height": image.height, "BitsPerComponent": 8}
            return pdf.make_stream(
                image.tobytes(), Subtype=pikepdf.Name.Image, ColorSpace=pikepdf.Name.DeviceGray, **sizes
            )

        page, content = pdf.add_blank_page(page_size=(180, 210)), b""
        for image, mask, (left, top, right, bottom) in layers:
            stream = embedded(image)
            if mask:
                stream.SMask = embedded(mask)
            place = 180 * (right - left), 210 * (bottom - top), 180 * left, 210 * (1 - bottom)
            name = page.add_resource(stream, "/XObject")
            content += f"q {place[0]} 0 0 {place[1]} {place[2]} {place[3]} cm {name} Do Q ".encode()
        page.add_resource(
            pikepdf.Dictionary(Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica), "/Font", "/F"
        )
        page.Contents = pdf.make_stream(content + text)
        pdf.save(path)


WHOLE = (0, 0, 1, 1)
STRIPS = [(IMAGE.crop((0, top, 360, top + 10)), None, (0, top / 420, 1, (top + 10) / 420)) for top in range(0, 420, 10)]
LAYERS = (
    (Image.new("L", (90, 105), 255), None, WHOLE),
    (Image.new("L", (90, 105)), Image.fromarray(255 - PIXELS), WHOLE),
)
STAMP = Image.new("L", (1500, 1500), 255), Image.new("L", (1500, 1500)), (0, 0, 0.3, 0.3)


def packed(path, name):
    FORMS[name](path.with_name(name))
    with zipfile.ZipFile(path, "w") as file:
        file.write(path.with_name(name), name)


FORMS = {
    "a.gif": IMAGE.save,
    "a.heic": lambda path: pillow_heif.from_pillow(IMAGE.convert("RGB")).save(path, quality=95),
    "pyramid.tif": lambda path: IMAGE.save(path, save_all=True, append_images=[IMAGE.reduce(2), IMAGE.reduce(4)]),
    "layered.pdf": lambda path: drawn_pdf(path, *LAYERS),
    "strips.pdf": lambda path: drawn_pdf(path, *STRIPS),
    "stamped.pdf": lambda path: drawn_pdf(path, (IMAGE, None, WHOLE), STAMP),
    "pdf.zip": lambda path: packed(path, "a.pdf"),
    "tiff.zip": lambda path: packed(path, "g4.tif"),
    "卷 一.PNG": lambda path: IMAGE.convert("P").save(path),
    "a.jpg": lambda path: IMAGE.convert("RGB").save(path, quality=95, exif=oriented(0)),
    "turned.jpg": lambda path: IMAGE.rotate(90, expand=True).save(path, quality=95, exif=oriented(6)),
    "turned.tif": lambda path: IMAGE.rotate(90, expand=True).save(path, exif=oriented(6)),
    "cmyk.jpg": lambda path: IMAGE.convert("CMYK").save(path, quality=95),
    "a.jp2": IMAGE.save,
    "a.webp": lambda path: IMAGE.save(path, lossless=True),
    "a.bmp": lambda path: IMAGE.convert("1").save(path),
    "g4.tif": lambda path: IMAGE.convert("1").save(path, compression="group4"),
    "min-is-white.tif": lambda path: IMAGE.convert("1").save(path, compression="group4", tiffinfo={262: 0}),
    "deep.png": lambda path: Image.fromarray(PIXELS.astype(np.uint16) * 257).save(path),
    "12-bit.tif": lambda path: Image.fromarray(PIXELS.astype(np.uint16) * 16).save(path),
    "clear.png": lambda path: transparent().save(path),
    "a.pdf": lambda path: IMAGE.convert("1").save(path, resolution=400),
    "turned.pdf": turned_pdf,
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_decodes_to_the_clean_page(tmp_path, name):
    FORMS[name](tmp_path / name)
    (scan,) = loose_pages([tmp_path / name])
    pixels = load_scan(scan)
    assert pixels.shape[:2] == PIXELS.shape
    assert np.abs(pixels.reshape(*PIXELS.shape, -1).mean(2) - PIXELS).mean() < 1.5


def test_the_scan_under_a_watermark_is_at_hand_without_it(tmp_path):
    drawn_pdf(tmp_path / "a.pdf", (IMAGE, None, WHOLE), text=b"BT /F 60 Tf 5 90 Td (COPY) Tj ET")
    (scan,) = loose_pages([tmp_path / "a.pdf"])
    text = decode(scan, 1).text
    assert text.characters.startswith("COP")
    assert np.abs(text.beneath.reshape(*PIXELS.shape, -1).mean(2) - PIXELS).mean() < 1.5


def encoded(image=IMAGE, format="PNG"):
    file = io.BytesIO()
    image.save(file, format)
    return file.getvalue()


def test_books_pages_and_clutter(tmp_path):
    (tmp_path / "甲" / "卷二").mkdir(parents=True)
    for name in ("v1.010.jpg", "v1.002.jpg", "v1.002.png", "Thumbs.db", ".DS_Store", "._v1.002.jpg", "卷二/1.JPG"):
        (tmp_path / "甲" / name).write_bytes(encoded())
    IMAGE.save(tmp_path / "bound.tiff", save_all=True, append_images=[IMAGE.rotate(180)])
    with zipfile.ZipFile(tmp_path / "packed.CBZ", "w") as packed:
        for name in ("b/10.png", "b/9.png", "a/9.png", "__MACOSX/a/._9.png", "notes.txt", "../../up.png"):
            packed.writestr(name, encoded())
    books = {book.name: book.scans for book in find_books([tmp_path])}
    names = {book: [page_name(scan, taken) for taken in [set()] for scan in scans] for book, scans in books.items()}
    assert names == {
        "bound": ["0001", "0002"],
        "packed": ["up", "9", "b-9.png", "10"],
        "甲": ["v1.002", "v1.002.png", "v1.010"],
        "甲/卷二": ["1"],
    }
    assert np.array_equal(load_scan(books["bound"][1]), PIXELS[::-1, ::-1])
    assert np.array_equal(load_scan(books["packed"][3]), PIXELS)


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_chinese_names_in_a_zip_that_does_not_declare_them(tmp_path, encoding):
    names = [f"论语卷{number}.png".encode(encoding) for number in "二一"]
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        for number, name in enumerate(names):
            packed.writestr(str(number).ljust(len(name), "x"), encoded())
    content = (tmp_path / "a.zip").read_bytes()
    for number, name in enumerate(names):
        content = content.replace(str(number).ljust(len(name), "x").encode(), name)
    (tmp_path / "a.zip").write_bytes(content)
    assert [scan.stem for scan in loose_pages([tmp_path / "a.zip"])] == ["论语卷一", "论语卷二"]


def test_a_name_that_is_not_text_fails_alone(tmp_path):
    (tmp_path / "book").mkdir()
    for name in ("1.png", "\udcc2\udcdb.png"):
        IMAGE.save(tmp_path / "book" / name)
    outcome = digitize_here(tmp_path / "out", tmp_path / "book")
    assert (outcome.pages_read, ["rename" in cause for _, cause in outcome.left]) == (1, [True])


def test_djvu():
    folder = shared("pages/as-scanned")
    wavelet, clean = (load_scan(*loose_pages([folder / name])).astype(float) for name in ("wavelet.djvu", "clean.png"))
    assert np.corrcoef(wavelet.reshape(*clean.shape[:2], -1).mean(2).ravel(), clean.ravel())[0, 1] > 0.9


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_nothing_that_looks_like_a_source_is_passed_over(tmp_path):
    shelf = tmp_path / "shelf"
    (shelf / "/".join("d" * 200)).mkdir(parents=True)
    IMAGE.save(shelf / "/".join("d" * 200) / "1.png")
    (shelf / "loop.png").symlink_to("loop.png")
    (shelf / "a.rar").write_bytes(b"Rar!")
    with zipfile.ZipFile(shelf / "twins.zip", "w") as twins:
        twins.writestr("1.png", encoded())
        twins.writestr("1.png", encoded(IMAGE.rotate(180)))
    outcome = digitize_here(tmp_path / "out", shelf)
    assert (outcome.pages_read, sorted(name.rpartition("/")[2] for name, _ in outcome.failures)) == (
        3,
        ["a.rar", "loop.png"],
    )
    assert np.array_equal(load_scan(loose_pages([shelf / "twins.zip"])[1]), PIXELS[::-1, ::-1])


def test_natural_order():
    for names in (
        ["p2", "P9", "p10"],
        ["卷一", "卷二", "卷九", "卷十", "卷十一", "卷二十", "卷一百"],
        ["卷上", "卷中", "卷下"],
    ):
        assert sorted(names[1:] + names[:1], key=natural_key) == names


def huge_png():
    header = b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 1, 0, 0, 0, 0)
    return encoded()[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded()[33:]


def locked_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("1.png", encoded())
        packed.filelist[0].flag_bits |= 1
    return file.getvalue()


def locked_pdf():
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/Root" % (b"00" * 32, b"00" * 32)
    return encoded(format="PDF").replace(b"/Root", lock)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"", "empty"),
        ("a.jpg", encoded(format="JPEG")[:4000], "truncated"),
        ("a.tif", b"hello", "not an image"),
        ("a.pdf", b"%PDF-1.4 torn", "damaged"),
        ("a.zip", b"PK torn", "damaged"),
        ("a.png", huge_png(), "limit"),
        ("a.zip", locked_zip(), "encrypted"),
        ("a.pdf", locked_pdf(), "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_fails_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_scan(*loose_pages([tmp_path / name]))


def test_a_zip_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(zips, "MAX_UNPACKED_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("1.png", encoded())
    with pytest.raises(InputError, match="limit"):
        load_scan(*loose_pages([tmp_path / "a.zip"]))


def test_a_pdf_that_is_mended_replaces_its_failure(tmp_path):
    from wenyuan.archive.reader import Archive

    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4 torn")
    assert len(digitize_here(tmp_path / "out", tmp_path / "a.pdf").failures) == 1
    IMAGE.save(tmp_path / "a.pdf", save_all=True, append_images=[IMAGE])
    digitize_here(tmp_path / "out", tmp_path / "a.pdf")
    assert Archive(tmp_path / "out").table("pages")[["page", "status"]].values.tolist() == [
        ["0001", "done"],
        ["0002", "done"],
    ]
